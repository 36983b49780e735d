"""The second stage: from clues and candidates to scores. It knows nothing of the services."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.parameters.words import Merging
from shapeseek.v1 import library_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.evidence import Evidence, gather
from shapeseek_ranker.fusion import fuse
from shapeseek_ranker.models import Model, Viewed
from shapeseek_ranker.reranking import graph_nodes, graph_scores
from shapeseek_ranker.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Question:
    """All that the second stage is told of a search. Models are named by content."""

    clues: Sequence[Clue]
    lean: float = 0
    merging: Merging = "bayes"
    name_scores: Mapping[str, float] = field(default_factory=dict)
    good: Sequence[str] = ()
    bad: Sequence[str] = ()


@dataclass(frozen=True)
class Ranking:
    """The candidates' scores, each the sum of its terms. Arrays are (N,)."""

    models: Sequence[Model]
    evidence: Sequence[Evidence]
    terms: Mapping[str, Floats]

    @property
    def scores(self) -> Floats:
        return np.sum(list(self.terms.values()), axis=0)

    def matched_view(self, row: int) -> library_pb2.View | None:
        """Give the view that fits best, by contours if they were compared: they have the most."""
        for each in sorted(self.evidence, key=lambda each: each.channel != "contour"):
            part = self.models[row].get(each.channel)
            if isinstance(part, Viewed) and each.views is not None:
                return part.view(each.views[row])
        return None


def rank(
    question: Question, candidates: Mapping[str, Model], vocabulary: Vocabulary, settings: Settings
) -> Ranking:
    models = list(candidates.values())
    evidence = [
        each
        for clue in question.clues
        for each in gather(clue, models, vocabulary, keep=settings.keep, merging=question.merging)
    ]
    terms = fuse(evidence, settings, lean=question.lean)
    if settings.reranking != "none":
        nodes = graph_nodes(models, settings.graph)
        terms["graph"] = graph_scores(np.sum(list(terms.values()), axis=0), nodes, settings)
    return Ranking(models, evidence, terms)
