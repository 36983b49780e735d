"""Bakes materials, vertex colours and textures into one colour a face."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from shapeseek.arrays import Floats, Integers, Pixels
from shapeseek_encoder.reading.images import texture_pixels
from shapeseek_encoder.reading.polygons import subdivide

_UNPAINTED = 200


@dataclass(frozen=True)
class Paint:
    """The ways in which a file colours a surface. They multiply. Colours are sRGB in [0, 1].

    Attributes:
        tint: (3,) the colour of the material.
        per_vertex: (V, 3).
        per_face: (F, 3).
        texture: Not yet decoded.
        uv: (V, 2) texture coordinates, with v pointing up.
    """

    tint: Floats | None = None
    per_vertex: Floats | None = None
    per_face: Floats | None = None
    texture: Image.Image | None = None
    uv: Floats | None = None

    @property
    def has_texture(self) -> bool:
        return self.texture is not None and self.uv is not None


def paint_of(loaded: Mapping[str, Any]) -> Paint:
    """Take the colours from what one of trimesh's loaders returns for a geometry."""
    visual = loaded.get("visual")
    per_vertex = loaded.get("vertex_colors")
    per_face = as_fractions(loaded.get("face_colors"))
    if visual is None:
        return Paint(per_vertex=as_fractions(per_vertex), per_face=per_face)
    per_vertex = visual.vertex_attributes.get("color", per_vertex)
    material = visual.material
    if hasattr(material, "baseColorFactor"):
        tint, texture = material.baseColorFactor, material.baseColorTexture
    elif getattr(material.image, "format", None):
        tint, texture = None, material.image  # exporters leave any Kd beside a map_Kd
    else:  # with no Kd, the colour and the image are trimesh's stand-ins
        tint, texture = (material.diffuse if "kd" in material.kwargs else None), None
    return Paint(as_fractions(tint), as_fractions(per_vertex), per_face, texture, visual.uv)


def as_fractions(colours: Any) -> Floats | None:
    """Scale (..., 3 or 4) colours, given as bytes, 16-bit words or fractions, to RGB in [0, 1]."""
    if colours is None or np.ndim(colours) == 0 or np.shape(colours)[-1] < 3:
        return None
    rgb = np.asarray(colours)[..., :3]
    is_fraction = rgb.dtype.kind == "f" and not (rgb > 1.001).any()
    white = 1 if is_fraction else 65535 if rgb.dtype == np.uint16 else 255
    return np.nan_to_num(rgb.astype(np.float32) / white).clip(0, 1)


def face_colours(paint: Paint, faces: Integers, subdivisions: int) -> Pixels | None:
    """Return (F × 4^subdivisions, 3) colours, in the order of `polygons.subdivide`."""
    layers = [] if paint.tint is None else [paint.tint]
    if paint.per_face is not None and len(paint.per_face) == len(faces):
        layers.append(paint.per_face.repeat(4**subdivisions, axis=0))
    if paint.per_vertex is not None:
        layers.append(_at_centres(paint.per_vertex, faces, subdivisions))
    if paint.texture is not None and paint.uv is not None:
        texels = texture_pixels(paint.texture)
        if texels is not None:
            layers.append(_sample(texels, _at_centres(paint.uv, faces, subdivisions)))
    if not layers:
        return None
    colours = np.full((len(faces) * 4**subdivisions, 3), 255, np.float32)
    for layer in layers:
        colours *= layer
    return colours.round().astype(np.uint8)


def join_colours(pieces: list[tuple[int, Pixels | None]]) -> Pixels | None:
    """Join the colours of pieces, each given with its number of faces.

    One grey all over is an exporter's default, and counts as no colour.
    """
    if all(colours is None for _, colours in pieces):
        return None
    joined = np.concatenate(
        [np.full((count, 3), _UNPAINTED, np.uint8) if c is None else c for count, c in pieces]
    )
    return joined if joined.size and joined.min() != joined.max() else None


def _at_centres(values: Floats, faces: Integers, subdivisions: int) -> Floats:
    if subdivisions:
        return subdivide(values[faces], subdivisions).mean(axis=1)
    return (values[faces[:, 0]] + values[faces[:, 1]] + values[faces[:, 2]]) / 3


def _sample(texels: Pixels, uv: Floats) -> Floats:
    height, width = texels.shape[:2]
    u, v = np.nan_to_num(uv[:, :2]).T % 1
    rows = np.minimum((1 - v) * height, height - 1).astype(int)
    columns = np.minimum(u * width, width - 1).astype(int)
    return texels[rows, columns] / 255
