"""Puts the channels' evidence on one scale, so that it can be added."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeseek.arrays import Floats
from shapeseek_ranker.emr import most_alike
from shapeseek_ranker.evidence import Evidence
from shapeseek_ranker.settings import Settings

# Leaning all the way to the exact shape multiplies the weights of contours and words by this.
_LEAN_FACTOR = 4.0
# Keeps a few near-identical candidates from being spread over the whole scale.
_LEAST_DEVIATION = 0.005
_CROWD = 10


def fuse(evidence: Sequence[Evidence], settings: Settings, *, lean: float) -> dict[str, Floats]:
    """Give each channel's term (N,). The terms add up to a standard score over the candidates.

    The channels are scaled together, not one by one. So a channel that finds little difference
    between the candidates has little say, and one that singles a model out has much.
    """
    terms: dict[str, Floats] = {}
    for each in evidence:
        weight = settings.weights[each.kind][each.channel]
        if each.channel != "semantic":
            weight *= _LEAN_FACTOR**lean
        terms[each.channel] = terms.get(each.channel, 0.0) + weight * _centred(each.similarities)
    deviation = max(float(np.sum(list(terms.values()), axis=0).std()), _LEAST_DEVIATION)
    return {channel: term / deviation for channel, term in terms.items()}


def without_crowding(evidence: Evidence, likeness: Floats, *, weight: float) -> Evidence:
    """Discount models that resemble many others, as they also resemble meshes of other kinds.

    This is the local scaling of Conneau et al. 2018, over the candidates' cosines (N, N).
    """
    if (
        not weight
        or (evidence.kind, evidence.channel) != ("mesh", "contour")
        or len(likeness) <= _CROWD
    ):
        return evidence
    crowding = most_alike(likeness, _CROWD + 1)[1][:, 1:].mean(axis=1)
    return replace(evidence, similarities=evidence.similarities - weight * crowding)


def _centred(similarities: Floats) -> Floats:
    """Subtract the mean. A model that lacks the channel counts as average in it."""
    known = similarities[~np.isnan(similarities)]
    return np.nan_to_num(similarities - (known.mean() if len(known) else 0))
