"""The second stage: from clues and candidates to scores. It knows nothing of the services."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.parameters.words import Merging
from shapeseek.presets import Channel
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.classes import Belief
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.direct_hits import directness
from shapeseek_ranker.evidence import gather
from shapeseek_ranker.feedback import correction
from shapeseek_ranker.fusion import fuse, without_crowding
from shapeseek_ranker.models import Candidates
from shapeseek_ranker.reranking import graph_gain, mutual_likeness
from shapeseek_ranker.settings import Settings

# In standard scores.
_NAME_WEIGHT = 3.0
_MARK_WEIGHT = 200.0


@dataclass(frozen=True, kw_only=True)
class Question:
    """All that the second stage is told of a search. Models are named by content.

    Attributes:
        contour_fits: How well the views of some fit, as the first stage found.
        name_scores: The share of the text's words in a model's name and tags.
        marks: 1 for a model that the user called good, −1 for a bad one.
        belief: What the library's learned classes make of the query.
    """

    clues: Sequence[Clue]
    lean: float = 0
    merging: Merging = "bayes"
    contour_fits: Mapping[str, float] = field(default_factory=dict)
    name_scores: Mapping[str, float] = field(default_factory=dict)
    marks: Mapping[str, float] = field(default_factory=dict)
    belief: Belief | None = None

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The channels that `rank` reads of each candidate."""
        return tuple(sorted({channel for clue in self.clues for channel in clue.channels}))


@dataclass(frozen=True)
class Ranking:
    """The candidates' scores, each the sum of its terms. Arrays are (N,)."""

    contents: Sequence[str]
    terms: Mapping[str, Floats]

    @property
    def scores(self) -> Floats:
        return _total(self.terms)


def rank(
    question: Question, candidates: Candidates, vocabulary: Vocabulary, settings: Settings
) -> Ranking:
    evidence = [
        each
        for clue in question.clues
        for each in gather(
            clue,
            candidates,
            vocabulary,
            contour_fits=question.contour_fits,
            keep=settings.keep,
            merging=question.merging,
        )
    ]
    likeness = mutual_likeness(candidates.nodes, settings.graph)
    marks = _per_candidate(question.marks, candidates)

    fair = [without_crowding(each, likeness, weight=settings.crowding_weight) for each in evidence]
    terms = fuse(fair, settings, lean=question.lean)
    if marks.any():
        terms["feedback"] = correction(_total(terms), likeness, marks)
    if settings.reranking != "none":
        kind = question.clues[0].kind
        gain = graph_gain(_total(terms), likeness, settings, kind=kind, muted=marks < 0)
        terms["graph"] = min(1, 1 - question.lean) * gain

    # What follows is true of one model and not of its neighbours, so it is not spread.
    if settings.direct_weight and "contour" in terms:
        excess = directness(
            question.clues[0], evidence, candidates, same_drawing=settings.same_drawing
        )
        terms["contour"] += (1 + question.lean) * settings.direct_weight * excess
    if question.name_scores:
        terms["name"] = _NAME_WEIGHT * _per_candidate(question.name_scores, candidates) ** 2
    if question.belief:
        weight = settings.class_weight * min(1, 1 - question.lean)
        terms["class"] = weight * question.belief.agreement(candidates, _total(terms))
    if marks.any():
        terms["feedback"] = terms["feedback"] + _MARK_WEIGHT * marks
    return Ranking(candidates.contents, terms)


def _per_candidate(values: Mapping[str, float], candidates: Candidates) -> Floats:
    return np.array([values.get(content, 0.0) for content in candidates.contents])


def _total(terms: Mapping[str, Floats]) -> Floats:
    return np.sum(list(terms.values()), axis=0)
