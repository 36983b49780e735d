"""Puts the channels' evidence on one scale, so that it can be added."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Floats
from shapeseek_ranker.evidence import Evidence
from shapeseek_ranker.settings import Settings


def fuse(evidence: Sequence[Evidence], settings: Settings, *, lean: float) -> dict[str, Floats]:
    """Give what each channel adds to each candidate's score, (N,)."""
    terms: dict[str, Floats] = defaultdict(float)
    for each in evidence:
        weight = settings.weights[each.kind][each.channel]
        terms[each.channel] += weight * standard_scores(each.similarities)
    return terms


def standard_scores(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values))
    return np.nan_to_num((values - known.mean()) / (known.std() + 1e-6))
