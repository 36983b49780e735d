"""Find the three axes that a model was built along, whatever its file's axes are.

A first axis is a principal axis or the normal of many faces. The other two are spun around it. The
best frame holds the model tightly, has many faces along its axes, and mirrors it onto itself.
"""

import numpy as np

from shapeseek.arrays import Floats, unit_rows
from shapeseek_encoder.pose.cloud import Cloud

_SPINS = np.radians(np.arange(0, 90, 1.5))
_FLAT_COSINE = np.cos(np.radians(3))
_BOXED_POINTS = 1500
_COMPARED_NORMALS = 500
# Most files are built along their own axes, so another frame must be clearly better.
_FILE_BONUS = 0.25


def natural_frame(cloud: Cloud) -> Floats:
    """A rotation (3, 3) whose rows are the model's own axes, in no particular order or sense."""
    principal = np.linalg.eigh(cloud.surface.covariance).eigenvectors.T
    frames = [_best_spin(cloud, axis) for axis in (*principal, *_common_normals(cloud))]
    best: Floats = np.eye(3)
    highest = _merit(cloud, best) + _FILE_BONUS
    for frame in frames:
        if (merit := _merit(cloud, frame, to_beat=highest)) > highest:
            best, highest = frame, merit
    return best


def _merit(cloud: Cloud, frame: Floats, to_beat: float = -np.inf) -> float:
    """Symmetry is slow to measure, so each counts as perfect until the frame needs it measured."""
    squareness, symmetries = float(_squareness(cloud, frame)), [1.0, 1.0, 1.0]

    def at_most() -> float:
        return squareness + (max(symmetries) + sum(symmetries)) / 2

    for number, axis in enumerate(frame):
        if at_most() > to_beat:
            symmetries[number] = cloud.symmetry(axis)
    return at_most()


def _common_normals(cloud: Cloud, count: int = 3) -> list[Floats]:
    """The directions that most flat faces share."""
    normals = cloud.normals[:_COMPARED_NORMALS]
    alike = np.abs(normals @ normals.T) > _FLAT_COSINE
    found: list[Floats] = []
    while len(found) < count and alike.any():
        best = alike.sum(axis=1).argmax()
        found.append(normals[best])
        alike[:, alike[best]] = False
    return found


def _best_spin(cloud: Cloud, axis: Floats) -> Floats:
    """The squarest frame that has `axis` as its first row."""
    # Spins start from a point of the model, so that they turn with it.
    offsets = cloud.points[:100] - np.outer(cloud.points[:100] @ axis, axis)
    across = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    farthest = offsets[np.linalg.norm(offsets, axis=1).argmax()]
    first = unit_rows(farthest + 1e-6 * across)
    seconds = np.outer(np.cos(_SPINS), first) + np.outer(np.sin(_SPINS), np.cross(axis, first))
    frames = np.stack([np.broadcast_to(axis, seconds.shape), seconds, np.cross(axis, seconds)], 1)
    return frames[_squareness(cloud, frames).argmax()]


def _squareness(cloud: Cloud, frames: Floats) -> Floats:
    """High (...) for frames (..., 3, 3) with a small bounding box and faces along their axes."""
    axes = frames.reshape(-1, 3).astype(np.float32)
    extents = np.ptp(axes @ cloud.points[:_BOXED_POINTS].T.astype(np.float32), axis=1)
    spreads = np.sqrt(np.sum(axes @ cloud.surface.covariance * axes, axis=1) + 0.003)
    cosines = axes @ cloud.normals[:_COMPARED_NORMALS].T.astype(np.float32)
    facing = np.exp(np.maximum(100 * (cosines**2 - 1), -20)).mean(axis=1)
    # The constants added to spreads and extents keep their logarithms finite for plates and wires.
    by_axis = 2 * facing - np.log(extents + 0.2) / 2 - np.log(spreads)
    return by_axis.reshape(frames.shape[:-1]).sum(axis=-1)
