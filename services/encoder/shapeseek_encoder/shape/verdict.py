"""Decides from the gaps between two aligned surfaces whether one is a copy of the other.

Distances are shares of the root-mean-square radius. The thresholds were set on copies planted in
SHREC'13 with other seeds than the one that docs/duplicates.md reports.
"""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Floats
from shapeseek_encoder.shape.meshing import Meshing

_ROUNDING = 0.004
# What `geometry.prepare` may have moved, when it decimated a mesh to its budget.
_PREPARATION = 0.02
_MOST_FOR_FACETS = 0.04
# With far fewer faces, lying close proves little: a plain slab lies close to any door.
_REDUCTIONS = (0.3, 0.6)


@dataclass(frozen=True)
class Gaps:
    """Distances to the other surface: from (N,) points spread over each, and from vertices."""

    from_coarse: Floats
    from_fine: Floats
    from_vertices: Floats

    @property
    def spread(self) -> Floats:
        return np.concatenate([self.from_coarse, self.from_fine])

    @property
    def largest(self) -> float:
        return float(np.append(self.spread, self.from_vertices).max())


def is_copy(gaps: Gaps, coarse: Meshing, fine: Meshing) -> bool:
    """`coarse` has no more faces than `fine`."""
    return _coincide(gaps, coarse, fine) or _is_rough_reduction(gaps, coarse, fine)


def _coincide(gaps: Gaps, coarse: Meshing, fine: Meshing) -> bool:
    """The surfaces are nowhere further apart than their meshing explains."""
    tolerance = _ROUNDING
    if coarse.faces < 0.98 * fine.faces:
        tolerance += min(4 * max(coarse.sag, fine.sag), _MOST_FOR_FACETS)
    if fine.is_at_budget:
        tolerance += _PREPARATION
    return bool(np.quantile(gaps.spread, 0.99) < tolerance and gaps.largest < 4 * tolerance)


def _is_rough_reduction(gaps: Gaps, coarse: Meshing, fine: Meshing) -> bool:
    """Decimation eats the sheets and thin parts of an open mesh, and leaves the rest in place.

    Two closed solids are never judged this way: there, a missing feature makes another part.
    """
    fewest, most = _REDUCTIONS
    if fine.is_at_budget:
        most = 0.98  # its file had more faces
    if (coarse.is_closed and fine.is_closed) or not fewest < coarse.faces / fine.faces < most:
        return False
    mean = gaps.spread.mean()
    is_worn = mean < min(0.006 + min(coarse.sag, fine.sag), 0.02)
    lost_parts = (
        np.median(gaps.spread) < 0.0015 and gaps.from_coarse.mean() < 0.012 and mean < 0.045
    )
    return bool(is_worn or lost_parts)
