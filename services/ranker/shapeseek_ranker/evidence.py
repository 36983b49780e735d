"""Compares one clue with the candidates, channel by channel.

Only the first candidates have their views aligned and their words voted on. The others need a score
as well, since they carry the graph, and a line through the first ones gives it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.parameters.words import Merging
from shapeseek.presets import Channel, QueryKind
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.alignment import align
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.models import Candidates
from shapeseek_ranker.voting import vote, weigh

_WHOLE_SHARE = 0.8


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
    key_scores: Mapping[str, float],
    keep: float,
    merging: Merging,
) -> list[Evidence]:
    """`key_scores` are the first stage's, in the contour channel."""
    evidence = []
    for channel in clue.channels:
        if not candidates.nodes[channel].size:
            similarities = np.full(len(candidates.contents), np.nan)
        elif channel == "words":
            similarities = _by_words(clue, candidates, vocabulary, merging)
        elif channel == "contour":
            least = min(key_scores.values(), default=0.0)
            rough = np.array([key_scores.get(content, least) for content in candidates.contents])
            similarities = _by_views(clue, channel, candidates, rough, keep)
        else:
            # All views together tell the kind of object better than the best ones do.
            whole = candidates.nodes[channel] @ np.asarray(clue.vector(channel))
            similarities = _by_views(clue, channel, candidates, whole, keep)
            similarities += _WHOLE_SHARE * (whole - similarities)
        evidence.append(Evidence(clue.kind, channel, similarities))
    return evidence


def complete(exact: Floats, rough: Floats) -> Floats:
    """Fill the NaNs of `exact` (N,) from `rough` (N,), by a least-squares line that never falls."""
    known = ~np.isnan(exact)
    if not known.any():
        return rough.astype(float)
    x, y = rough - rough[known].mean(), exact[known]
    slope = max(x[known] @ y, 0) / max(x[known] @ x[known], 1e-9)
    return np.where(known, exact, y.mean() + slope * x)


def _by_words(
    clue: Clue, candidates: Candidates, vocabulary: Vocabulary, merging: Merging
) -> Floats:
    assert clue.features.words
    arrays, words = vocabulary.arrays["words"], candidates.words
    query, nodes = weigh(clue.features.words, arrays), candidates.nodes["words"]
    votes = vote(query, list(words.values()), arrays, merging=merging)
    similarities = complete(_per_candidate(words, votes, candidates), nodes @ query.node)
    return np.where(nodes.any(axis=1), similarities, np.nan)


def _by_views(
    clue: Clue, channel: Channel, candidates: Candidates, rough: Floats, keep: float
) -> Floats:
    aligned = candidates.views[channel]
    stored = [model.views for model in aligned.values()]
    scores = align(getattr(clue.features, channel), stored, keep=keep)
    similarities = complete(_per_candidate(aligned, scores, candidates), rough)
    return np.where(candidates.nodes[channel].any(axis=1), similarities, np.nan)


def _per_candidate(scored: Mapping[str, object], scores: Floats, candidates: Candidates) -> Floats:
    values = np.full(len(candidates.contents), np.nan)
    values[[content in scored for content in candidates.contents]] = scores
    return values
