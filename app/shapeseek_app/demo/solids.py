"""The closed solids that generated models are assembled from. Y is up."""

from typing import cast

import numpy as np
import trimesh
from numpy.typing import ArrayLike, NDArray
from trimesh import Trimesh

Points = NDArray[np.float64]


def circle(count: int = 32) -> Points:
    """(count, 2) points around the unit circle, anticlockwise from +X."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def curve(controls: ArrayLike, *, rounds: int = 3) -> Points:
    """A smooth curve between the ends of (N, D) control points, by Chaikin's corner cutting."""
    points = np.asarray(controls, dtype=np.float64)
    for _ in range(rounds):
        near, far = points[:-1], points[1:]
        cuts = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], axis=1)
        points = np.vstack([points[0], *cuts.reshape(-1, points.shape[1])[1:-1], points[-1]])
    return points


def join(*parts: Trimesh) -> Trimesh:
    return cast(Trimesh, trimesh.util.concatenate(parts))


def moved(part: Trimesh, offset: ArrayLike) -> Trimesh:
    return part.copy().apply_translation(offset)


def turned(part: Trimesh, degrees: float, axis: ArrayLike) -> Trimesh:
    rotation = trimesh.transformations.rotation_matrix(np.radians(degrees), axis)
    return part.copy().apply_transform(rotation)


def pair(part: Trimesh) -> Trimesh:
    """The part and its mirror image across X = 0."""
    return join(part, part.copy().apply_transform(np.diag([-1.0, 1, 1, 1])))


def around(part: Trimesh, count: int) -> Trimesh:
    """`count` copies of the part, spread evenly around the Y axis."""
    return join(*(turned(part, 360 * step / count, (0, 1, 0)) for step in range(count)))


def block(size: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Trimesh:
    return trimesh.creation.box(size).apply_translation(centre)


def ellipsoid(radii: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Trimesh:
    return trimesh.creation.icosphere(3).apply_scale(radii).apply_translation(centre)


def loft(rings: ArrayLike, *, looped: bool = False) -> Trimesh:
    """Skin (R, N, 3) cross-sections. The ends are capped, or joined to each other if looped."""
    sections = np.asarray(rings, dtype=np.float64)
    if looped:
        sections = np.concatenate([sections, sections[:1]])
    else:
        caps = np.broadcast_to(sections.mean(axis=1, keepdims=True), sections.shape)
        sections = np.concatenate([caps[:1], sections, caps[-1:]])
    here = np.arange(sections[..., 0].size).reshape(sections.shape[:2])
    beside = np.roll(here, -1, axis=1)
    quads = np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1).reshape(-1, 4)
    mesh = Trimesh(sections.reshape(-1, 3), trimesh.geometry.triangulate_quads(quads))
    # Welding collapses half of the triangles of each cap.
    mesh.update_faces((mesh.faces != np.roll(mesh.faces, 1, axis=1)).all(axis=1))
    if mesh.volume < 0:
        mesh.invert()
    return mesh


def lathe(profile: ArrayLike, *, sides: int = 40, looped: bool = False) -> Trimesh:
    """Spin (N, 2) points of (radius, height) around the Y axis."""
    x, z = circle(sides).T
    rings = [np.column_stack([r * x, np.full(sides, y), r * z]) for r, y in np.asarray(profile)]
    return loft(rings, looped=looped)


def vessel(profile: ArrayLike, wall: float) -> Trimesh:
    """A hollow `lathe`, open at the top. The profile runs up the outside."""
    outside = np.asarray(profile, dtype=np.float64)
    inside = outside[outside[:, 1] > outside[0, 1] + wall][::-1] - (wall, 0)
    return lathe(np.vstack([outside, inside]))


def sweep(path: ArrayLike, radius: ArrayLike, *, sides: int = 16) -> Points:
    """(N, sides, 3) circles across an (N, 3) path, with one radius or one for each point."""
    points = np.asarray(path, dtype=np.float64)
    tangents = trimesh.unitize(np.gradient(points, axis=0))
    normal = np.eye(3)[np.abs(tangents[0]).argmin()]
    rings = []
    for point, tangent, size in zip(
        points, tangents, np.broadcast_to(radius, len(points)), strict=True
    ):
        # Carrying the normal along the path keeps the tube from twisting.
        normal = trimesh.unitize(normal - (normal @ tangent) * tangent)
        rings.append(point + size * circle(sides) @ [normal, np.cross(tangent, normal)])
    return np.array(rings)


def tube(path: ArrayLike, radius: ArrayLike, *, sides: int = 16) -> Trimesh:
    return loft(sweep(path, radius, sides=sides))


def plate(cells: ArrayLike, hole_radius: float, thickness: float) -> Trimesh:
    """A plate on the ground made of (C, N, 2) touching outlines, each with a hole in the middle.

    Each outline must be visible in full from its own centre.
    """
    outlines = np.asarray(cells, dtype=np.float64)
    centres = outlines.mean(axis=1, keepdims=True)
    spokes = outlines - centres
    holes = centres + hole_radius * spokes / np.linalg.norm(spokes, axis=2, keepdims=True)
    corners = [outlines, np.roll(outlines, -1, axis=1), np.roll(holes, -1, axis=1), holes]
    points = np.stack(corners, axis=2).reshape(-1, 2)
    quads = np.arange(len(points)).reshape(-1, 4)
    face = Trimesh(np.pad(points, ((0, 0), (0, 1))), trimesh.geometry.triangulate_quads(quads))
    solid = trimesh.creation.extrude_triangulation(face.vertices[:, :2], face.faces, thickness)
    return turned(solid, -90, (1, 0, 0))
