"""A library's own classes, and what they make of a query and of models.

A labelled model has its label for certain; a linear discriminant guesses at every other model.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapeseek.arrays import Floats, Integers, unit_rows
from shapeseek.features import Features, ViewVectors
from shapeseek.presets import Channel
from shapeseek.vocabulary import load_arrays, save_arrays
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.models import Candidates

_CONTOUR_WEIGHT = 1.5
_LEAST_AGREEMENT = 1e-4
# A query is less sure of its class than a model is.
_QUERY_TEMPERATURE = 2.0
_KNOWN_POWER = 4


@dataclass(frozen=True)
class Classes:
    """C classes in a space of D dimensions.

    Attributes:
        channel: The channel whose space it is.
        names: (C,).
        weights: (D, C) and `biases` (C,) give the logits of a vector.
        prototypes: (C, D), the direction of each class's models, which finds them in the store.
        centres: (2C, D), those and the direction of each class's sketches, which may lie far off.
        usual_fit: The cosine to the nearest centre that nine examples in ten reach.
        contents: (M,), the labelled models, and `labels` (M,) the class of each.
        drawn_weights: (E, C) and `drawn_biases` (C,) add to the logits of a sketch's `drawing`.
    """

    channel: Channel
    names: NDArray[np.str_]
    weights: Floats
    biases: Floats
    prototypes: Floats
    centres: Floats
    usual_fit: float
    contents: NDArray[np.str_]
    labels: Integers
    drawn_weights: Floats | None = None
    drawn_biases: Floats | None = None

    def to_artifact(self) -> bytes:
        return save_arrays({name: each for name, each in asdict(self).items() if each is not None})

    @classmethod
    def from_artifact(cls, artifact: bytes) -> Self:
        arrays = load_arrays(artifact).items()
        fields: dict[str, Any] = {name: each if each.ndim else each.item() for name, each in arrays}
        return cls(**fields)

    def believe(self, clues: Sequence[Clue]) -> Belief | None:
        """Classify the query, unless it lacks the channel."""
        vector = clues[0].vector(self.channel)
        if vector is None:
            return None
        logits = vector @ self.weights + self.biases
        if self.drawn_weights is not None and (rows := drawing(clues[0])) is not None:
            logits = logits + rows[0] @ self.drawn_weights + self.drawn_biases
        return Belief(self, _softmax(logits / _QUERY_TEMPERATURE), float(self.familiarity(vector)))

    def familiarity(self, vectors: Floats) -> Floats:
        """Give 1 for vectors (..., D) as near a class as the examples were, 0 at half of that."""
        return np.clip(2 * (vectors @ self.centres.T).max(axis=-1) / self.usual_fit - 1, 0, 1)

    def of_models(self, contents: Sequence[str], vectors: Floats) -> Floats:
        """Give the probabilities (N, C) of models, with vectors (N, D)."""
        probabilities = _softmax(vectors @ self.weights + self.biases)
        probabilities *= self.familiarity(vectors)[:, None]
        for row, content in enumerate(contents):
            if (label := self._label_of.get(content)) is not None:
                probabilities[row] = 0
                probabilities[row, label] = 1
        return probabilities

    @cached_property
    def _label_of(self) -> dict[str, int]:
        return dict(zip(self.contents.tolist(), self.labels.tolist(), strict=True))


@dataclass(frozen=True)
class Belief:
    """The probabilities (C,) of a query's classes, and how far it resembles any."""

    classes: Classes
    probabilities: Floats
    familiarity: float

    def lead(self) -> Clue:
        """Give a clue that finds the models of the likely classes."""
        keys = unit_rows(self.probabilities @ self.classes.prototypes)[None]
        channels: dict[str, Any] = {self.classes.channel: ViewVectors(keys, keys)}
        return Clue("mesh", Features(**channels))

    def agreement(self, candidates: Candidates, scores: Floats) -> Floats:
        """Give (N,), from 0 up: the log of the chance that a model is of the query's class.

        The query may be of a kind that was never taught. So this counts as far as the query
        resembles a class, and as far as the models with the best `scores` (N,) belong to any.
        """
        nodes = candidates.nodes[self.classes.channel]
        if not nodes.size:
            return np.zeros(len(nodes))
        memberships = self.classes.of_models(candidates.contents, nodes)
        known = _softmax(scores) @ memberships.sum(axis=1)
        trust = (self.familiarity + known**_KNOWN_POWER) / 2
        return trust * np.log1p(memberships @ self.probabilities / _LEAST_AGREEMENT)


def drawing(clue: Clue) -> Floats | None:
    """Give a sketch's two channels side by side, (2, E): as it was drawn, and mirrored."""
    semantic, contour = clue.features.semantic, clue.features.contour
    if clue.kind != "sketch" or not (semantic and contour):
        return None
    return np.hstack([semantic.keys.repeat(len(contour.keys), 0), _CONTOUR_WEIGHT * contour.keys])


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
