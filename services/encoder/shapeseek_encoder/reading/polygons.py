"""Splits polygons into triangles, and triangles into smaller ones.

The libraries' readers cut a polygon into a fan, which spills outside a polygon that is concave.
Such a fan shows by its folds: flat neighbours that face opposite ways.
"""

import mapbox_earcut
import numpy as np

from shapeseek.arrays import Booleans, Floats, Integers, unit_rows

# Larger meshes are scans and sculpts, which have no concave polygons to be worth the memory.
_MOST_FACES_TO_UNFOLD = 1_000_000
_FOLDED_COSINE = -0.9999


def split_polygons(polygons: Integers) -> Integers:
    """Cut (F, N) polygons into (F × (N − 2), 3) fans."""
    if polygons.shape[1] == 3:
        return polygons
    fan = [(0, corner, corner + 1) for corner in range(1, polygons.shape[1] - 1)]
    return polygons[:, fan].reshape(-1, 3)


def subdivide(corners: Floats, times: int) -> Floats:
    """Split (F, 3, D) triangles into (F × 4^times, 3, D). Those of one face stay together."""
    quarters = [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)]
    corners = corners.astype(np.float64)
    for _ in range(times):
        points = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
        corners = points[:, quarters].reshape(-1, *corners.shape[1:])
    return corners


def unfold_polygons(vertices: Floats, faces: Integers) -> Integers:
    """Cut anew the concave polygons among (F, 3) faces. Each face stays within its polygon."""
    if len(faces) > _MOST_FACES_TO_UNFOLD:
        return faces
    faces = faces.astype(np.int64)
    with np.errstate(invalid="ignore"):  # NaN vertices are dropped later
        a, b, c = vertices[faces.T].astype(np.float64)
        normals = unit_rows(np.cross(b - a, c - a) / np.nanmax(np.abs(b - a)) ** 2)
        for group, outline in [*_folded_fans(faces, normals), *_folded_quads(faces, normals)]:
            triangles = _clip_ears(vertices[outline].astype(np.float64))
            if triangles is not None:
                faces[group] = outline[triangles]
    return faces


def _folded_fans(faces: Integers, normals: Floats) -> list[tuple[Integers, Integers]]:
    """Find runs of (a, b, c), (a, c, d), ... that fold. Return the faces and outline of each."""
    continues = (faces[1:, 0] == faces[:-1, 0]) & (faces[1:, 1] == faces[:-1, 2])
    bounds = np.flatnonzero(np.concatenate([[True], ~continues, [True]]))
    fan_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    solid = np.flatnonzero(np.linalg.norm(normals, axis=1) > 0.5)
    before, after = solid[:-1], solid[1:]
    folds = (fan_of[before] == fan_of[after]) & _face_apart(normals[before], normals[after])
    groups = [np.arange(*bounds[fan : fan + 2]) for fan in np.unique(fan_of[after[folds]])]
    return [(group, np.concatenate([faces[group[0], :2], faces[group, 2]])) for group in groups]


def _folded_quads(faces: Integers, normals: Floats) -> list[tuple[Integers, Integers]]:
    """The same for pairs (a, b, c) and (c, d, a), which trimesh makes of quads and sets apart."""
    a, _, c = faces.T
    span = faces.max() + 1
    _, first, second = np.intersect1d(a * span + c, c * span + a, return_indices=True)
    folds = (first < second) & _face_apart(normals[first], normals[second])
    pairs = np.column_stack([first[folds], second[folds]])
    return [(pair, np.append(faces[pair[0]], faces[pair[1], 1])) for pair in pairs]


def _face_apart(first: Floats, second: Floats) -> Booleans:
    return np.einsum("ij,ij->i", first, second) < _FOLDED_COSINE


def _clip_ears(outline: Floats) -> Integers | None:
    """Cut an (N, 3) outline into N − 2 triangles, or return None if it is no flat polygon."""
    outline = outline - outline.mean(axis=0)
    if not np.isfinite(outline).all():
        return None
    _, spread, axes = np.linalg.svd(outline, full_matrices=False)
    flat = outline @ axes[:2].T
    ends = np.array([len(flat)], np.uint32)
    ears = mapbox_earcut.triangulate_float64(flat, ends).reshape(-1, 3)
    enclosed = abs(_cross(flat, np.roll(flat, -1, axis=0)).sum())
    a, b, c = flat[ears.T]
    covered = np.abs(_cross(b - a, c - a)).sum()
    is_simple = enclosed > 1e-6 * spread[0] ** 2 and np.isclose(covered, enclosed, atol=0)
    if spread[2] > 0.01 * spread[0] or not is_simple:
        return None
    # Corners on a straight edge give no triangle, so empty ones keep the count.
    return np.pad(ears, ((0, len(flat) - 2 - len(ears)), (0, 0)))


def _cross(first: Floats, second: Floats) -> Floats:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
