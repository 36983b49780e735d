"""Verifies on the geometry that two meshes are one shape, and says how they differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeseek.arrays import Booleans, Floats
from shapeseek_encoder.shape.alignment import Similarity, align
from shapeseek_encoder.shape.meshing import Meshing
from shapeseek_encoder.shape.nearest import NearestPoints
from shapeseek_encoder.shape.poses import guess_poses
from shapeseek_encoder.shape.surface import Surface
from shapeseek_encoder.shape.verdict import Gaps, is_copy
from shapeseek_encoder.subjects import Mesh

_SAMPLES = 1500
_EXACT = 2e-4
_SLIVER = 3e-4  # a narrower face may not survive the rounding in a preview
_HOPELESS_MEAN = 0.03
_SMALLEST_TURN = np.radians(1)


@dataclass(frozen=True)
class Match:
    """What it takes, beside a shift and a scale, to make one mesh of the other.

    Attributes:
        rotated: A turn, other than what a reflection in one plane explains.
        mirrored: No turn would do. A symmetric shape is never called mirrored.
        remeshed: The triangles differ.
        box_ratio: The diagonal of the second's bounding box over the first's, at equal size.
    """

    rotated: bool
    mirrored: bool
    remeshed: bool
    box_ratio: float


class _Side:
    """One of the two meshes. Most pairs are told apart before the cached parts are needed."""

    def __init__(self, mesh: Mesh) -> None:
        self.surface = Surface.of(mesh)
        self.points = self.surface.sample(_SAMPLES)

    @cached_property
    def meshing(self) -> Meshing:
        return Meshing.of(self.surface)

    @cached_property
    def nearest(self) -> NearestPoints:
        return NearestPoints(self.surface.triangles)

    @cached_property
    def vertices(self) -> Floats:
        """A small hole has little area, but many vertices."""
        vertices = self.surface.vertices_of_faces(wider_than=_SLIVER)
        return vertices[:: len(vertices) // _SAMPLES + 1]


def compare(first: Mesh, second: Mesh) -> Match | None:
    """Compare two meshes from `geometry.prepare`. Return None if they are different shapes."""
    sides = [_Side(first), _Side(second)]
    coarse, fine = sorted(sides, key=lambda side: len(side.surface.faces))
    fit = _plainest_fit(coarse, fine)
    if fit is None:
        return None
    diagonals = [np.linalg.norm(np.ptp(side.surface.vertices, axis=0)) for side in sides]
    diagonals[sides.index(coarse)] *= fit.scale
    mirrored = bool(np.linalg.det(fit.turn) < 0)
    # The trace is 2 cos θ + 1 for a rotation by θ, and 2 cos θ − 1 for one with a reflection.
    cosine = (np.trace(fit.turn) + (1 if mirrored else -1)) / 2
    return Match(
        rotated=bool(cosine < np.cos(_SMALLEST_TURN)),
        mirrored=mirrored,
        remeshed=coarse.meshing.differs_from(fine.meshing),
        box_ratio=float(diagonals[1] / diagonals[0]),
    )


def _plainest_fit(coarse: _Side, fine: _Side) -> Similarity | None:
    """Of the fits that show a copy, take the first that is about as close as the closest."""
    passed = []
    for fit in _fits(coarse, fine):
        gaps = _gaps(coarse, fine, fit)
        if gaps is not None and is_copy(gaps, coarse.meshing, fine.meshing):
            passed.append((gaps.spread.mean(), fit))
            if passed[-1][0] < _EXACT:
                break
    closest = min((error for error, _ in passed), default=0)
    return next((fit for error, fit in passed if error < 1.5 * closest + _EXACT), None)


def _fits(coarse: _Side, fine: _Side) -> Iterator[Similarity]:
    """Yield fits with the plainest first: no turn, a turn, a flip of one axis, any reflection."""
    guesses = guess_poses(coarse.surface, fine.surface)
    is_turn = np.linalg.det(guesses) > 0
    flips = np.where(_is_diagonal(guesses), np.trace(guesses, axis1=1, axis2=2), 0)
    is_unturned, is_flip = flips == 3, flips == 1
    points = np.concatenate([coarse.points, coarse.vertices])
    for kind in (is_unturned, is_turn & ~is_unturned, is_flip, ~is_turn & ~is_flip):
        yield from align(points, fine.nearest, guesses[kind])


def _is_diagonal(turns: Floats) -> Booleans:
    return (np.abs(turns) == np.eye(3)).all(axis=(1, 2))


def _gaps(coarse: _Side, fine: _Side, fit: Similarity) -> Gaps | None:
    """Measure both ways, unless a first look shows that the fit is no good."""
    if fine.nearest.distances(fit.apply(coarse.points[::10])).mean() > _HOPELESS_MEAN:
        return None
    forth = fine.nearest.distances(fit.apply(np.concatenate([coarse.points, coarse.vertices])))
    back = coarse.nearest.distances(fit.undo(np.concatenate([fine.points, fine.vertices])))
    return Gaps(forth[:_SAMPLES], back[:_SAMPLES], np.append(forth[_SAMPLES:], back[_SAMPLES:]))
