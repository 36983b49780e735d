"""Lays one surface on another, by iterated closest points from a few good guesses.

Each step is the linearised point-to-plane fit of Chen and Medioni (1992), with scale added.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from shapeseek.arrays import Floats
from shapeseek_encoder.points import along, dot, minus, row_of, squared
from shapeseek_encoder.shape.nearest import NearestPoints

_GLANCE_POINTS = 16
_SCORING_POINTS = 48
_FITTING_POINTS = 250
_GUESSES_KEPT = 128
_ATTEMPTS = 3
_MOST_STEPS = 8
# Distances, as shares of the surfaces' radius.
_HOPELESS = 0.12
_SETTLED = 1e-4
# This holds still what the surface leaves free, such as a turn about its own axis.
_DAMPING = 0.1 * np.eye(7)


@dataclass(frozen=True)
class Similarity:
    """x → scale × turn x + shift, where `turn` is a (3, 3) rotation or reflection."""

    turn: Floats
    scale: float = 1.0
    shift: Floats | float = 0.0

    def apply(self, points: Floats) -> Floats:
        return self.scale * points @ self.turn.T + self.shift

    def undo(self, points: Floats) -> Floats:
        return (points - self.shift) @ self.turn / self.scale


def align(points: Floats, target: NearestPoints, guesses: Floats) -> Iterator[Similarity]:
    """Refine the most promising of (G, 3, 3) guesses at how to lay (N, 3) points on the target.

    A gear with a keyway fits almost as well at every tooth. So each further guess is chosen by the
    points that the last fit left furthest out.
    """
    if len(guesses) > _GUESSES_KEPT:
        errors = _errors(_some(points, _GLANCE_POINTS), target, guesses)
        guesses = guesses[np.argsort(errors)[:_GUESSES_KEPT]]
    errors = _errors(_some(points, _SCORING_POINTS), target, guesses)
    promising = errors < np.minimum(_HOPELESS, 2 * errors.min(initial=np.inf) + 0.01)
    guesses, errors = guesses[promising], errors[promising]
    for attempts_left in reversed(range(min(_ATTEMPTS, len(guesses)))):
        best = errors.argmin()
        fit = _refine(points, target, Similarity(guesses[best]))
        yield fit
        guesses, errors = np.delete(guesses, best, axis=0), np.delete(errors, best)
        if attempts_left and len(guesses) > 1:
            distances = target.distances(fit.apply(points))
            errors += _errors(points[np.argsort(distances)[-_GLANCE_POINTS:]], target, guesses)


def _refine(points: Floats, target: NearestPoints, fit: Similarity) -> Similarity:
    """Improve a fit that is nearly right."""
    points = _some(points, _FITTING_POINTS)
    for _ in range(_MOST_STEPS):
        moved = fit.apply(points)
        weighted, jacobian, lengths = _linearised(moved, target.to(moved))
        step = np.linalg.solve(weighted.T @ jacobian + _DAMPING, lengths @ weighted)
        turn, scale = cv2.Rodrigues(step[:3])[0], float(np.exp(step[6]))
        shift = scale * turn @ np.broadcast_to(fit.shift, 3) + step[3:6]
        fit = Similarity(turn @ fit.turn, scale * fit.scale, shift)
        if np.linalg.norm(step) < _SETTLED:
            break
    return fit


@njit(cache=True, nogil=True)
def _linearised(points: Floats, nearest: Floats) -> tuple[Floats, Floats, Floats]:
    """How each gap changes with a turn, shift and scale (N, 7), weighted and not, and the gaps."""
    jacobian, lengths = np.empty((len(points), 7)), np.empty(len(points))
    for i in range(len(points)):
        x, y, z = point = row_of(points, i)
        gap = minus(row_of(nearest, i), point)
        lengths[i] = np.sqrt(squared(gap))
        u, v, w = normal = along((0.0, 0.0, 0.0), gap, 1 / max(lengths[i], 1e-12))
        jacobian[i] = y * w - z * v, z * u - x * w, x * v - y * u, u, v, w, dot(point, normal)
    # Cauchy weights, so that a part which only one surface has does not pull the rest away.
    weights = 1 / (1 + (lengths / (3 * np.median(lengths) + _SETTLED)) ** 2)
    return jacobian * weights.reshape(-1, 1), jacobian, lengths


def _errors(points: Floats, target: NearestPoints, turns: Floats) -> Floats:
    turned = (points @ turns.swapaxes(1, 2)).reshape(-1, 3)
    return target.distances(turned).reshape(len(turns), len(points)).mean(axis=1)


def _some(points: Floats, count: int) -> Floats:
    return points[:: max(1, len(points) // count)]
