"""COLLADA, through pycollada. trimesh's wrapper copies out instances before they can be counted."""

import io
from collections.abc import Callable
from functools import cache
from typing import Any

import collada
import numpy as np
from lxml import etree
from PIL import Image

from shapeseek_encoder.reading.colours import Paint, as_fractions
from shapeseek_encoder.reading.polygons import unfold_polygons
from shapeseek_encoder.reading.scenes import Node, Surface
from shapeseek_encoder.reading.source import Source
from shapeseek_encoder.reading.untrusted_xml import parse_xml

# Exporters often get these wrong, and the shape does not depend on them.
_UNUSED = ("asset", "extra", "library_animations", "library_cameras", "library_lights")
_UNUSED_INSTANCES = ("instance_camera", "instance_light")
_MATERIALS = ("library_images", "library_effects", "library_materials", "bind_material")


def load_dae(source: Source) -> Node:
    root = parse_xml(source.data)
    try:
        document = _document(root, without=_UNUSED + _UNUSED_INSTANCES)
    except collada.DaeError:
        document = _document(root, without=_MATERIALS)
    scene = document.scene or next(iter(document.scenes), None)
    if scene is None:
        raise ValueError("it has no scene")
    open_texture = cache(lambda path: _open_texture(source, path))

    @cache
    def convert(element: Any) -> Node:
        if isinstance(element, collada.scene.GeometryNode):
            return _geometry(element.geometry, element.materials, open_texture)
        if isinstance(element, collada.scene.ControllerNode):
            skin = element.controller
            geometry = _geometry(skin.geometry, element.materials, open_texture)
            return Node(children=[(skin.bind_shape_matrix, geometry)])
        return Node(children=[(element.matrix, convert(child)) for child in element.children])

    return Node(children=[(np.eye(4), convert(element)) for element in scene.nodes])


def _document(root: Any, *, without: tuple[str, ...]) -> Any:
    etree.strip_elements(root, *(f"{{*}}{tag}" for tag in without))
    return collada.Collada(io.BytesIO(etree.tostring(root)))


def _geometry(
    geometry: Any, bindings: list[Any], open_texture: Callable[[str], Image.Image | None]
) -> Node:
    diffuse = {binding.symbol: binding.target.effect.diffuse for binding in bindings}
    surfaces = []
    for primitive in geometry.primitives:
        if isinstance(primitive, collada.lineset.LineSet) or not len(primitive):
            continue
        surfaces.append(_surface(primitive, diffuse.get(primitive.material), open_texture))
    return Node(surfaces)


def _surface(
    primitive: Any, diffuse: Any, open_texture: Callable[[str], Image.Image | None]
) -> Surface:
    is_polygons = isinstance(primitive, collada.polylist.Polylist)
    triangles = primitive.triangleset() if is_polygons else primitive
    # A corner indexes its position, colour and texture coordinate separately.
    indices = triangles.index.reshape(-1, triangles.index.shape[-1])
    corners, faces = np.unique(indices, axis=0, return_inverse=True)

    def per_corner(semantic: str) -> Any:
        inputs = triangles.sources.get(semantic)
        return inputs[0][4].data[corners[:, inputs[0][0]]] if inputs else None

    vertices, faces = per_corner("VERTEX"), faces.reshape(-1, 3)
    if isinstance(diffuse, collada.material.Map):
        texture = open_texture(diffuse.sampler.surface.image.path)
        paint = Paint(texture=texture, uv=per_corner("TEXCOORD"))
    elif (colours := per_corner("COLOR")) is not None:
        paint = Paint(per_vertex=as_fractions(colours))
    else:
        paint = Paint(tint=as_fractions(diffuse))
    return Surface(vertices, unfold_polygons(vertices, faces) if is_polygons else faces, paint)


def _open_texture(source: Source, path: str) -> Image.Image | None:
    try:
        return Image.open(io.BytesIO(source.side_files.get(path)))
    except OSError, Image.DecompressionBombError:
        return None
