"""Compares one clue with the candidates, channel by channel."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.parameters.words import Merging
from shapeseek.presets import Channel, QueryKind
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.models import Candidates
from shapeseek_ranker.voting import vote, weigh

# All views together tell the kind of object better than the best ones do.
WHOLE_SHARE = 0.8


@dataclass(frozen=True)
class Evidence:
    """What one channel says of N candidates: similarities (N,), NaN for a model that lacks it."""

    kind: QueryKind
    channel: Channel
    similarities: Floats


def gather(
    clue: Clue,
    candidates: Candidates,
    vocabulary: Vocabulary,
    *,
    contour_fits: Mapping[str, float],
    keep: float,
    merging: Merging,
) -> list[Evidence]:
    """`contour_fits` are those that the first stage has found already."""
    evidence = []
    for channel in clue.channels:
        if not candidates.nodes[channel].size:
            similarities = np.full(len(candidates.contents), np.nan)
        elif channel == "words":
            similarities = _by_words(clue, candidates, vocabulary, merging)
        elif channel == "contour":
            similarities = _by_views(clue, channel, candidates, contour_fits, keep)
        else:
            whole = candidates.nodes[channel] @ np.asarray(clue.vector(channel))
            similarities = _by_views(clue, channel, candidates, {}, keep)
            similarities += WHOLE_SHARE * (whole - similarities)
        evidence.append(Evidence(clue.kind, channel, similarities))
    return evidence


def complete(exact: Floats, rough: Floats) -> Floats:
    """Fill the NaNs of `exact` (N,) from `rough` (N,), by a least-squares line that never falls."""
    known = ~np.isnan(exact)
    if not known.any():
        return rough.astype(float)
    x, y = rough - rough[known].mean(), exact[known]
    slope = np.maximum(x[known] @ y, 0) / np.maximum(x[known] @ x[known], 1e-9)
    return np.where(known, exact, y.mean() + slope * x)


def _by_words(
    clue: Clue, candidates: Candidates, vocabulary: Vocabulary, merging: Merging
) -> Floats:
    """Only the first are voted on. The others carry the graph, and a line gives their scores."""
    assert clue.features.words
    arrays, words = vocabulary.arrays["words"], candidates.words
    query, nodes = weigh(clue.features.words, arrays), candidates.nodes["words"]
    votes = np.full(len(candidates.contents), np.nan)
    voted = [content in words for content in candidates.contents]
    votes[voted] = vote(query, list(words.values()), arrays, merging=merging)
    return np.where(nodes.any(axis=1), complete(votes, nodes @ query.node), np.nan)


def _by_views(
    clue: Clue, channel: Channel, candidates: Candidates, known: Mapping[str, float], keep: float
) -> Floats:
    fits = np.array([known.get(content, np.nan) for content in candidates.contents])
    unknown = np.isnan(fits)
    if others := list(compress(candidates.contents, unknown.tolist())):
        query = getattr(clue.features, channel)
        fits[unknown] = candidates.source.align(others, channel, query, keep=keep)
    return fits
