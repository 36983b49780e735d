"""glTF and GLB, and STEP, which OpenCASCADE tessellates into a GLB."""

import io
import json
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from trimesh.exchange import gltf

from shapeseek.limits import MAX_TRIANGLES, check_limit
from shapeseek_encoder.reading.scenes import Node, Surface, surface_of
from shapeseek_encoder.reading.source import Source, as_text
from shapeseek_encoder.srgb import to_srgb

_DRACO = "KHR_draco_mesh_compression"
# trimesh would ignore these, and give another shape.
_UNSUPPORTED = {"EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing"}
_TRIANGLE_FAN = 6
_MILLIMETRES_FROM_METRES = np.diag([1000.0, 1000.0, 1000.0, 1.0])


def load_gltf(source: Source) -> Node:
    is_binary = source.data.startswith(b"glTF")
    json_end = 20 + int.from_bytes(source.data[12:16], "little")
    text = as_text(source.data[20:json_end] if is_binary else source.data)
    header = json.loads(text)
    _check_header(source.name, header)
    if is_binary:
        loaded = gltf.load_glb(io.BytesIO(source.data), resolver=source.side_files)
    else:
        loaded = gltf.load_gltf(io.StringIO(text), resolver=source.side_files)
    surfaces = {name: _surface(mesh) for name, mesh in loaded["geometry"].items()}
    # Draco data that fails to decode leaves zeros in place of the vertices.
    uses_draco = _DRACO in header.get("extensionsUsed", [])
    if uses_draco and not all(surface.vertices.any() for surface in surfaces.values()):
        raise ValueError("its Draco data cannot be decoded")
    return _scene(loaded, surfaces)


def load_step(source: Source) -> Node:
    """Tessellate a STEP file in millimetres, finely in proportion to each face's own size."""
    import cascadio

    # OpenCASCADE would look for the parts of such an assembly on this machine's disk.
    if re.search(rb"(?i)\b(DOCUMENT_FILE|DCMFL)\s*(\(|/\*)", source.data.translate(None, b"\r\n")):
        raise ValueError("it refers to other files; export the assembly as one file")
    glb = cascadio.load(
        source.data,
        tol_linear=0.01,
        tol_angular=0.3,
        tol_relative=True,
        merge_primitives=False,
        use_parallel=False,
    )
    if not glb:
        raise ValueError("OpenCASCADE found no shape in it")
    return Node(children=[(_MILLIMETRES_FROM_METRES, load_gltf(replace(source, data=glb)))])


def _check_header(name: str, header: dict[str, Any]) -> None:
    if unsupported := _UNSUPPORTED.intersection(header.get("extensionsUsed", [])):
        raise ValueError(f"{min(unsupported)} is not supported; export it without")
    accessors = header.get("accessors", [])
    triangles = 0
    for primitive in (each for mesh in header.get("meshes", []) for each in mesh["primitives"]):
        positions = primitive["attributes"]["POSITION"]
        if "sparse" in accessors[positions] or accessors[positions].get("normalized"):
            raise ValueError("sparse and normalised positions are not supported; export it without")
        if primitive.get("mode") == _TRIANGLE_FAN:
            raise ValueError("triangle fans are not supported; export it as triangles")
        counts = (
            accessors[index]["count"] for index in (positions, primitive.get("indices", positions))
        )
        triangles += max(counts) // 3
    # A few bytes can promise any number, and the reader would make room for them.
    check_limit(name, triangles, MAX_TRIANGLES, "triangles")


def _surface(mesh: dict[str, Any]) -> Surface:
    """Take a surface, whose plain colours glTF gives in linear light."""
    surface = surface_of(mesh)
    tint, per_vertex = (
        None if linear is None else to_srgb(linear)
        for linear in (surface.paint.tint, surface.paint.per_vertex)
    )
    return replace(surface, paint=replace(surface.paint, tint=tint, per_vertex=per_vertex))


def _scene(loaded: dict[str, Any], surfaces: dict[str, Surface]) -> Node:
    if not loaded["graph"]:
        return Node(list(surfaces.values()))
    nodes: defaultdict[str, Node] = defaultdict(Node)
    for edge in loaded["graph"]:
        node = nodes[edge["frame_to"]]
        nodes[edge["frame_from"]].children.append((edge["matrix"], node))
        if "geometry" in edge:
            node.surfaces = [surfaces[edge["geometry"]]]
    return nodes[loaded["base_frame"]]
