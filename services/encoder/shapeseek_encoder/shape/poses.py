"""Guesses at the rotation or reflection that lays one surface on another."""

from itertools import permutations, product

import numpy as np

from shapeseek.arrays import Floats, unit_rows
from shapeseek_encoder.shape.surface import Surface

# The 48 ways to swap and flip the axes, with the identity first.
_AXIS_MAPS = np.array(
    [
        np.eye(3)[list(order)] * signs
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    ]
)
# Principal axes whose variances are closer than this ratio may be mixed up by remeshing.
_DISTINCT_VARIANCES = 0.8
_COVARIANCE_SLACK = 0.2
_LANDMARK_SLACK = 0.03
_MOST_LANDMARKS = 96


def guess_poses(first: Surface, second: Surface) -> Floats:
    """Return (N, 3, 3) orthogonal matrices that may take the first's points to the second's."""
    variances, first_axes = np.linalg.eigh(first.covariance)
    _, second_axes = np.linalg.eigh(second.covariance)
    guesses = [_AXIS_MAPS, second_axes @ _AXIS_MAPS @ first_axes.T]
    if (variances[:-1] > _DISTINCT_VARIANCES * variances[1:]).any():
        guesses.append(_by_landmarks(first.vertices, second.vertices))
    poses = np.concatenate(guesses)
    mismatch = poses @ first.covariance @ poses.swapaxes(1, 2) - second.covariance
    return poses[np.linalg.norm(mismatch, axis=(1, 2)) < _COVARIANCE_SLACK]


def _by_landmarks(first: Floats, second: Floats) -> Floats:
    """For gears, cubes and the like: match two outlying vertices with pairs placed alike."""
    tip = first[np.linalg.norm(first, axis=1).argmax()]
    side = first[np.linalg.norm(np.cross(first, tip), axis=1).argmax()]
    frame = _frame(tip, side)
    radii = np.linalg.norm(second, axis=1)
    side_errors = np.abs(radii - np.linalg.norm(side))
    pairs = []
    for other_tip in _best_apart(second, np.abs(radii - np.linalg.norm(tip)), _MOST_LANDMARKS):
        spans = np.linalg.norm(second - other_tip, axis=1)
        errors = side_errors + np.abs(spans - np.linalg.norm(side - tip))
        pairs += [(other_tip, other_side) for other_side in _best_apart(second, errors, 4)]
    others = _frame(*np.swapaxes(pairs, 0, 1)).swapaxes(1, 2)
    poses = np.stack([others, others * (1, 1, -1)], axis=1).reshape(-1, 3, 3) @ frame
    return poses[np.abs(np.linalg.det(poses)) > 0.5]


def _best_apart(points: Floats, errors: Floats, count: int) -> list[Floats]:
    """Take up to `count` points of small error, best first, with no two close together."""
    near = np.flatnonzero(errors < errors.min() + _LANDMARK_SLACK)
    left = points[near[np.argsort(errors[near])]]
    taken: list[Floats] = []
    while len(left) and len(taken) < count:
        taken.append(left[0])
        left = left[np.linalg.norm(left - left[0], axis=1) > 2 * _LANDMARK_SLACK]
    return taken


def _frame(tip: Floats, side: Floats) -> Floats:
    normal = np.cross(tip, side)
    return unit_rows(np.stack([tip, np.cross(normal, tip), normal], axis=-2))
