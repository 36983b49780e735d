"""Find the three axes that a model was built along, whatever its file's axes are."""

import numpy as np

from shapeseek.arrays import Floats, unit_rows
from shapeseek_encoder.pose.surface import Surface

_SPINS = np.radians(np.arange(0, 90, 1.5))
_FLAT_COSINE = np.cos(np.radians(3))
# Most files are built along their own axes, so another frame must be clearly better.
_FILE_BONUS = 0.25


def natural_frame(surface: Surface) -> Floats:
    """A rotation (3, 3) whose rows are the model's own axes, in no particular order or sense."""
    principal = np.linalg.eigh(surface.points.T @ surface.points)[1].T
    frames = [_best_spin(surface, axis) for axis in (*principal, *_common_normals(surface))]
    merits = [_merit(surface, frame) for frame in frames]
    own = np.eye(3)
    return own if _merit(surface, own) + _FILE_BONUS >= max(merits) else frames[np.argmax(merits)]


def _merit(surface: Surface, frame: Floats) -> float:
    symmetries = [surface.symmetry(axis) for axis in frame]
    return float(_squareness(surface, frame)) + (max(symmetries) + sum(symmetries)) / 2


def _common_normals(surface: Surface, count: int = 3) -> list[Floats]:
    """The directions that most flat faces share."""
    normals = surface.normals[:400]
    alike = np.abs(normals @ normals.T) > _FLAT_COSINE
    found = []
    while len(found) < count and alike.any():
        best = alike.sum(axis=1).argmax()
        found.append(normals[best])
        alike[:, alike[best]] = False
    return found


def _best_spin(surface: Surface, axis: Floats) -> Floats:
    """The squarest frame that has `axis` as its first row."""
    offsets = surface.points[:100] - np.outer(surface.points[:100] @ axis, axis)
    across = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    farthest = offsets[np.linalg.norm(offsets, axis=1).argmax()]
    first = unit_rows(farthest + 1e-6 * across)
    seconds = np.outer(np.cos(_SPINS), first) + np.outer(np.sin(_SPINS), np.cross(axis, first))
    frames = np.stack([np.broadcast_to(axis, seconds.shape), seconds, np.cross(axis, seconds)], 1)
    return frames[_squareness(surface, frames).argmax()]


def _squareness(surface: Surface, frames: Floats) -> Floats:
    """High (...) for frames (..., 3, 3) with a small bounding box and faces along their axes."""
    axes = frames.reshape(-1, 3).astype(np.float32)
    extents = np.ptp(axes @ surface.points[:1500].T.astype(np.float32), axis=1)
    covariance = surface.points.T @ surface.points / len(surface.points)
    spreads = np.sqrt(np.sum(axes @ covariance * axes, axis=1) + 0.003)
    cosines = axes @ surface.normals[:600].T.astype(np.float32)
    facing = np.exp(np.maximum(100 * (cosines**2 - 1), -20)).mean(axis=1)
    return (
        (2 * facing - np.log(extents + 0.2) / 2 - np.log(spreads))
        .reshape(frames.shape[:-1])
        .sum(axis=-1)
    )
