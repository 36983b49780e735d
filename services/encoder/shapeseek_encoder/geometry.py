"""Bring any mesh to one size, place and density, so that versions of a shape draw alike."""

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers
from shapeseek_encoder.subjects import Mesh

FACE_BUDGET = 20_000
_WELDING_CELLS = 1 << 18
# Edge collapse gives the better surface but is slow, so denser meshes are first snapped to a grid.
_COLLAPSIBLE_FACES = 400_000
_SNAPPING_CELLS = (256, 128, 64, 32)
_STRAY_AREA = 0.01
_STRAY_DISTANCE = 1.5


def prepare(mesh: Mesh) -> Mesh:
    """Drop far-off specks, weld, decimate, centre and scale into the unit ball, as float32."""
    mesh = Mesh(
        np.ascontiguousarray(mesh.vertices, np.float64),
        np.ascontiguousarray(mesh.faces, np.int64),
        mesh.colours,
    )
    reach = _reach(mesh)
    if len(mesh.faces) <= _COLLAPSIBLE_FACES:
        mesh = _snap(mesh, reach, _WELDING_CELLS)
    for cells in _SNAPPING_CELLS:
        if len(mesh.faces) > _COLLAPSIBLE_FACES:
            mesh = _snap(mesh, reach, cells)
    if len(mesh.faces) > FACE_BUDGET:
        mesh = _collapse_edges(mesh)
    return _into_unit_ball(mesh)


@njit(cache=True, nogil=True)
def face_areas(vertices: Floats, faces: Integers) -> Floats:
    """The area (F,) of each face, without the (F, 3, 3) temporary that NumPy would need."""
    areas = np.empty(len(faces))
    for face in range(len(faces)):
        a, b, c = faces[face]
        total = 0.0
        for i, j in ((0, 1), (1, 2), (2, 0)):
            total += (
                (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
                - (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            ) ** 2
        areas[face] = np.sqrt(total) / 2
    return areas


def _reach(mesh: Mesh) -> Floats:
    """The corners (2, 3) of a generous box around most of the surface. Faces outside are strays."""
    area_so_far = np.cumsum(face_areas(mesh.vertices, mesh.faces))
    sample = np.searchsorted(area_so_far, (np.arange(4096) + 0.5) / 4096 * area_so_far[-1])
    corners = mesh.vertices[mesh.faces[sample]]
    low = np.quantile(corners.min(axis=1), _STRAY_AREA, axis=0)
    high = np.quantile(corners.max(axis=1), 1 - _STRAY_AREA, axis=0)
    margin = _STRAY_DISTANCE * (high - low).max()
    return np.array([low - margin, high + margin])


def _snap(mesh: Mesh, reach: Floats, cells: int) -> Mesh:
    """Merge the vertices in each cell of a grid that is `cells` across the model."""
    cell = (reach[1] - reach[0]).max() / (1 + 2 * _STRAY_DISTANCE) / cells
    vertices, faces, sources = _merge_by_cell(mesh.vertices, mesh.faces, reach, cell)
    if len(faces) == 0:
        return mesh  # Thinner than a cell all over, like a wire.
    # Double-sided models repeat every face.
    ordered = np.sort(faces, axis=1)
    distinct = np.sort(np.unique(ordered.view("V24"), return_index=True)[1])
    colours = None if mesh.colours is None else mesh.colours[sources[distinct]]
    return Mesh(vertices, faces[distinct], colours)


@njit(cache=True, nogil=True)
def _merge_by_cell(
    vertices: Floats, faces: Integers, reach: Floats, cell: float
) -> tuple[Floats, Integers, Integers]:
    """Return each cell's mean vertex, the faces that span three cells, and their old indices."""
    # Zeroed pages cost no memory until they are written, and dense meshes write few of them.
    sums = np.zeros((len(vertices), 4))
    merged = np.full(len(vertices), -1, np.int32)
    index_of_cell = {(0, 0, 0): 0}
    index_of_cell.clear()
    sources = []
    for face in range(len(faces)):
        if _is_outside(vertices, faces[face], reach):
            continue
        for vertex in faces[face]:
            if merged[vertex] < 0:
                x, y, z = vertices[vertex]
                key = (
                    round((x - reach[0, 0]) / cell),
                    round((y - reach[0, 1]) / cell),
                    round((z - reach[0, 2]) / cell),
                )
                merged[vertex] = index = index_of_cell.setdefault(key, len(index_of_cell))
                for axis, value in enumerate((x, y, z, 1.0)):
                    sums[index, axis] += value
        a, b, c = merged[faces[face, 0]], merged[faces[face, 1]], merged[faces[face, 2]]
        if a != b and b != c and c != a:
            sources.append(face)
    kept = np.array(sources)
    sums = sums[: len(index_of_cell)]
    new_faces = merged[faces[kept].ravel()].astype(np.int64).reshape(-1, 3)
    return sums[:, :3] / sums[:, 3:], new_faces, kept


@njit(cache=True, nogil=True, inline="always")
def _is_outside(vertices: Floats, face: Integers, box: Floats) -> bool:
    for axis in range(3):
        a, b, c = vertices[face[0], axis], vertices[face[1], axis], vertices[face[2], axis]
        if max(a, b, c) < box[0, axis] or min(a, b, c) > box[1, axis]:
            return True
    return False


def _collapse_edges(mesh: Mesh) -> Mesh:
    """Quadric decimation (Garland and Heckbert 1997). A new face takes the nearest old colour."""
    from fast_simplification import simplify

    # The library's error thresholds are absolute. This scale and `agg` stop it at about 1% of the
    # radius, even if that leaves the mesh over budget: going on would eat leaves and thin sheets.
    mesh = _into_unit_ball(mesh)
    vertices, faces = simplify(
        mesh.vertices * 3, mesh.faces, target_count=FACE_BUDGET, agg=3, preserve_border=True
    )
    vertices /= 3
    if len(faces) == 0:
        return mesh
    if mesh.colours is None:
        return Mesh(vertices, faces)

    from scipy.spatial import KDTree

    old_centres = KDTree(mesh.vertices[mesh.faces].mean(axis=1), balanced_tree=False)
    _, nearest = old_centres.query(vertices[faces].mean(axis=1))
    return Mesh(vertices, faces, mesh.colours[nearest])


def _into_unit_ball(mesh: Mesh) -> Mesh:
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.faces] = True
    vertices = mesh.vertices[used]
    vertices = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    vertices /= np.linalg.norm(vertices, axis=1).max()
    faces = (np.cumsum(used) - 1)[mesh.faces]
    return Mesh(vertices.astype(np.float32), faces.astype(np.int32), mesh.colours)
