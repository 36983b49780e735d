"""Compares one clue with the candidates, channel by channel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Floats, Integers
from shapeseek.parameters.words import Merging
from shapeseek.presets import Channel, QueryKind
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.alignment import align
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.models import Model, Viewed
from shapeseek_ranker.voting import WeighedWords, vote, weigh

_WHOLE_SHARE = 0.8


@dataclass(frozen=True)
class Evidence:
    """What one channel says of N candidates.

    Attributes:
        similarities: (N,), NaN for a model that lacks the channel.
        views: (N,), the row of each model's view that fits best. Words have none.
    """

    kind: QueryKind
    channel: Channel
    similarities: Floats
    views: Integers | None


def gather(
    clue: Clue, models: Sequence[Model], vocabulary: Vocabulary, *, keep: float, merging: Merging
) -> list[Evidence]:
    evidence = []
    for channel in clue.channels:
        having = [index for index, model in enumerate(models) if channel in model]
        parts = [models[index][channel] for index in having]
        query = getattr(clue.features, channel)
        similarities, views = np.full(len(models), np.nan), None
        if channel == "words":
            arrays = vocabulary.arrays["words"]
            words = [part for part in parts if isinstance(part, WeighedWords)]
            similarities[having] = vote(weigh(query, arrays), words, arrays, merging=merging)
        else:
            stored = [part.views for part in parts if isinstance(part, Viewed)]
            views = np.zeros(len(models), int)
            similarities[having], views[having] = align(query, stored, keep=keep)
            if channel == "semantic" and parts and (vector := clue.vector(channel)) is not None:
                # All views together tell the kind of object better than the best ones do.
                whole = np.array([part.node for part in parts]) @ vector
                similarities[having] += _WHOLE_SHARE * (whole - similarities[having])
        evidence.append(Evidence(clue.kind, channel, similarities, views))
    return evidence
