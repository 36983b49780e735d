"""A scene as a file describes it, measured before its instances are copied out into one mesh."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from shapeseek.arrays import Floats, Integers
from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_INSTANCES, MAX_TRIANGLES, check_limit
from shapeseek_encoder.reading.colours import Paint, face_colours, join_colours, paint_of
from shapeseek_encoder.reading.polygons import split_polygons, subdivide, unfold_polygons
from shapeseek_encoder.subjects import Mesh

NO_SUCH_VERTEX = "a face refers to a vertex that does not exist"

# A face has one colour, so a textured model is subdivided until it has nearly this many.
_TEXTURED_TRIANGLES = 8_000
_FACES_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Surface:
    """(V, 3) vertices and (F, 3) faces of one material, unchecked. A point cloud has no faces."""

    vertices: Floats
    faces: Integers
    paint: Paint = field(default_factory=Paint)


@dataclass(eq=False)
class Node:
    """Surfaces, and other nodes placed by (4, 4) transforms. A node may have many parents."""

    surfaces: list[Surface] = field(default_factory=list)
    children: list[tuple[Floats, Node]] = field(default_factory=list)

    @cached_property
    def triangles(self) -> int:
        own = sum(len(surface.faces) for surface in self.surfaces)
        return own + sum(child.triangles for _, child in self.children)

    @cached_property
    def instances(self) -> int:
        return max(1, len(self.surfaces)) + sum(child.instances for _, child in self.children)

    def placed_surfaces(self, transform: Floats) -> Iterator[tuple[Floats, Surface]]:
        for surface in self.surfaces:
            yield transform, surface
        for placement, child in self.children:
            yield from child.placed_surfaces(transform @ placement)


def surfaces_of(loaded: Mapping[str, Any], *, polygons: int | None = None) -> Node:
    """Take every surface of a file with no scene, which lists `polygons` faces of any size."""
    meshes = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    corners = sum(np.size(mesh.get("faces", [])) for mesh in meshes)
    from_polygons = polygons is not None and corners > 3 * polygons
    return Node([surface_of(mesh, from_polygons=from_polygons) for mesh in meshes])


def surface_of(loaded: Mapping[str, Any], *, from_polygons: bool = False) -> Surface:
    """Take a surface from what one of trimesh's loaders returns for a geometry."""
    vertices, faces = loaded["vertices"], loaded.get("faces")
    if faces is None or len(faces) == 0:
        return Surface(vertices, np.empty((0, 3), np.int64))
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(NO_SUCH_VERTEX)
    if from_polygons:
        faces = unfold_polygons(vertices, split_polygons(faces))
    return Surface(vertices, faces, paint_of(loaded))


def check_size(name: str, scenes: list[Node]) -> None:
    """Refuse a file that is too large once every instance is counted."""
    check_limit(name, sum(scene.triangles for scene in scenes), MAX_TRIANGLES, "triangles")
    check_limit(name, sum(scene.instances for scene in scenes), MAX_INSTANCES, "instances")


def flatten(name: str, scene: Node) -> Mesh:
    """Copy every instance into one mesh, leaving out faces with a corner that is not finite."""
    placed = list(scene.placed_surfaces(np.eye(4)))
    if not scene.triangles and any(len(surface.vertices) for _, surface in placed):
        raise InvalidInputError(f"{name} is a point cloud or lines, with no faces; mesh it first")
    subdivisions = 0
    if scene.triangles and any(surface.paint.has_texture for _, surface in placed):
        subdivisions = max(0, int(np.log(_TEXTURED_TRIANGLES / scene.triangles) / np.log(4)))
    mesh_of = cache(lambda surface: _bake(surface, subdivisions))
    pieces = [_moved(mesh_of(surface), place) for place, surface in placed if len(surface.faces)]
    if not pieces:
        raise InvalidInputError(f"{name} has no triangles")
    mesh = _without_unusable(join_meshes(pieces))
    if not _has_area(mesh):
        raise InvalidInputError(f"{name} has no surface: all its triangles are points or lines")
    return replace(mesh, subdivisions=subdivisions)


def _bake(surface: Surface, subdivisions: int) -> Mesh:
    faces = surface.faces.astype(np.int64, copy=False)
    mesh = Mesh(surface.vertices, faces, face_colours(surface.paint, faces, subdivisions))
    if subdivisions:
        corners = subdivide(surface.vertices[faces], subdivisions).reshape(-1, 3)
        mesh = Mesh(corners, np.arange(len(corners)).reshape(-1, 3), mesh.colours)
    return _without_unusable(mesh)


def _moved(mesh: Mesh, transform: Floats) -> Mesh:
    vertices = mesh.vertices.astype(np.float64, copy=False)
    if not np.array_equal(transform, np.eye(4)):
        vertices = vertices @ transform[:3, :3].T + transform[:3, 3]
    return Mesh(vertices, mesh.faces, mesh.colours)


def join_meshes(pieces: list[Mesh]) -> Mesh:
    """Make one mesh of several."""
    colours = join_colours([(len(piece.faces), piece.colours) for piece in pieces])
    if len(pieces) == 1:
        return Mesh(pieces[0].vertices, pieces[0].faces, colours)
    starts = np.cumsum([0] + [len(piece.vertices) for piece in pieces])
    faces = [piece.faces + start for piece, start in zip(pieces, starts, strict=False)]
    return Mesh(
        np.concatenate([piece.vertices for piece in pieces]), np.concatenate(faces), colours
    )


def _without_unusable(mesh: Mesh) -> Mesh:
    """Drop vertices that are not finite with their faces, then those that no face uses."""
    vertices, faces, colours = mesh.vertices, mesh.faces, mesh.colours
    if not np.isfinite(vertices).all():
        kept = np.take(np.isfinite(vertices).all(axis=1), faces).all(axis=1)
        faces, colours = faces[kept], None if colours is None else colours[kept]
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    if not used.all():
        vertices, faces = vertices[used], (np.cumsum(used) - 1)[faces]
    return Mesh(vertices, faces, colours)


def _has_area(mesh: Mesh) -> bool:
    for start in range(0, len(mesh.faces), _FACES_AT_ONCE):
        a, b, c = mesh.vertices[mesh.faces[start : start + _FACES_AT_ONCE].T]
        if np.cross(b - a, c - a).any():
            return True
    return False
