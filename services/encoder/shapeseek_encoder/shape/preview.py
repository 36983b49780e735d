"""The small GLB of a model that the page rotates and that duplicates are verified on.

It has 16-bit positions (KHR_mesh_quantization) and indices, which trimesh's writer does not offer.
"""

import json
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeseek.arrays import Floats, Integers, Pixels
from shapeseek_encoder.srgb import to_linear
from shapeseek_encoder.subjects import Mesh

_COMPONENT_TYPES = {"uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_STEPS = 32767
_GREY = [0.55, 0.55, 0.55, 1.0]


def preview(mesh: Mesh) -> bytes:
    """Write a mesh from `geometry.prepare`, in its frame and with its colours."""
    vertices, faces, colours = _coloured_vertices(mesh)
    positions = np.rint(vertices * _STEPS).astype(np.int16)
    indices = faces.ravel().astype(np.uint16 if len(vertices) < 0xFFFF else np.uint32)
    arrays = [indices, positions] if colours is None else [indices, positions, colours]
    header, buffer = _accessors(arrays)
    header["accessors"][1] |= {"min": positions.min(0).tolist(), "max": positions.max(0).tolist()}
    attributes = {"POSITION": 1} if colours is None else {"POSITION": 1, "COLOR_0": 2}
    surface = {"baseColorFactor": _GREY if colours is None else [1] * 4, "metallicFactor": 0}
    header |= {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_mesh_quantization"],
        "extensionsRequired": ["KHR_mesh_quantization"],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "scale": [1 / _STEPS] * 3}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 0, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": surface, "doubleSided": True}],
    }
    text = json.dumps(header, separators=(",", ":")).encode()
    chunks = _chunk(b"JSON", text + b" " * (-len(text) % 4)) + _chunk(b"BIN\0", buffer)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _coloured_vertices(mesh: Mesh) -> tuple[Floats, Integers, Pixels | None]:
    """Move colours from faces to vertices, in linear light.

    Vertices are split where colours meet, unless that is nearly everywhere, as on a scan.
    """
    if mesh.colours is None:
        return mesh.vertices, mesh.faces, None
    corners = np.column_stack([mesh.faces.ravel(), mesh.colours.repeat(3, axis=0)])
    split, split_faces = np.unique(corners, axis=0, return_inverse=True)
    vertices, faces = mesh.vertices, mesh.faces
    if len(split) <= max(2 * len(mesh.vertices), 5000):
        vertices, faces, colours = mesh.vertices[split[:, 0]], split_faces, split[:, 1:]
    else:
        sums = [np.bincount(corners[:, 0], channel) for channel in corners[:, 1:].T]
        colours = np.column_stack(sums) / np.bincount(corners[:, 0])[:, None]
    return vertices, faces, np.rint(to_linear(colours / 255) * 255).astype(np.uint8)


def _accessors(arrays: list[NDArray[Any]]) -> tuple[dict[str, Any], bytes]:
    """Lay out (N,) indices and (V, 3) attributes in one buffer. glTF aligns rows to 4 bytes."""
    accessors: list[dict[str, Any]] = []
    views: list[dict[str, int]] = []
    buffer = b""
    for array in arrays:
        view = {"buffer": 0, "byteOffset": len(buffer), "target": _INDEX_BUFFER}
        accessor = {
            "bufferView": len(views),
            "componentType": _COMPONENT_TYPES[array.dtype.name],
            "count": len(array),
            "type": "SCALAR" if array.ndim == 1 else "VEC3",
            "normalized": array.dtype == np.uint8,
        }
        if array.ndim == 2:
            array = np.pad(array, ((0, 0), (0, 1)))
            view |= {"target": _VERTEX_BUFFER, "byteStride": 4 * array.itemsize}
        accessors.append(accessor)
        views.append(view | {"byteLength": array.nbytes})
        buffer += array.tobytes() + bytes(-array.nbytes % 4)
    header = {
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(buffer)}],
    }
    return header, buffer


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack("<I4s", len(data), kind) + data
