"""Finds the models whose contours fit the query better than a mere likeness would."""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Floats
from shapeseek_ranker.alignment import blended_fits
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.evidence import Evidence
from shapeseek_ranker.models import Candidates

_SAME_MESH = 0.85
# A sketch is compared closely with this many models.
_FINALISTS = 10
# A simple outline fits things of many kinds, so the wrong kind counts against a fit.
_KIND_WEIGHT = 0.2
_MOST_DOUBT = 0.15
# It also fits many models, so a fit counts again by its lead over this rank, or over a usual fit.
_RIVAL_RANK = 5
_USUAL_FIT = 0.5


def directness(
    clue: Clue, evidence: Sequence[Evidence], candidates: Candidates, *, same_drawing: float
) -> Floats:
    """Give (N,), above 0 for a model that seems to be the very shape and not just its kind."""
    found = {each.channel: each.similarities for each in evidence if each.kind == clue.kind}
    if clue.kind == "mesh":
        return np.fmax(found["contour"] - _SAME_MESH, 0)

    excess = np.zeros(len(candidates.contents))
    kinds = np.nan_to_num(found.get("semantic", excess))
    doubts = np.minimum(_KIND_WEIGHT * (kinds.max() - kinds), _MOST_DOUBT)
    best = np.argsort(doubts - found["contour"], kind="stable")[:_FINALISTS].tolist()
    viewed = candidates.source.views([candidates.contents[row] for row in best], "contour")
    rows = [row for row in best if candidates.contents[row] in viewed]
    assert clue.features.contour
    finalists = [model.views for model in viewed.values()]
    fits = blended_fits(clue.features.contour, finalists) - doubts[rows]
    rival = np.sort(fits)[::-1][_RIVAL_RANK - 1 :].max(initial=_USUAL_FIT)
    excess[rows] = np.maximum(fits + (fits - rival) - same_drawing, 0)
    return excess
