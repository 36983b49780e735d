"""A library's own classes, learned from labelled models and example sketches.

One linear discriminant serves both, since a channel puts models and sketches in one space. A
labelled model has its label for certain; the discriminant guesses at every other model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapeseek.arrays import Floats, Integers, unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.features import Features, ViewVectors
from shapeseek.presets import Channel
from shapeseek.vocabulary import load_arrays, save_arrays
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.models import Candidates

# The covariance is taken to be spherical, as firmly as if this many examples a dimension said so.
_PRIOR_EXAMPLES = 2.0
# Gaussian classes are far too sure of themselves in this many dimensions.
_TEMPERATURE = 24.0
_LEAST_AGREEMENT = 1e-4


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

    def to_artifact(self) -> bytes:
        return save_arrays({name: getattr(self, name) for name in self.__dataclass_fields__})

    @classmethod
    def from_artifact(cls, artifact: bytes) -> Self:
        arrays = load_arrays(artifact).items()
        fields: dict[str, Any] = {name: each if each.ndim else each.item() for name, each in arrays}
        return cls(**fields)

    def believe(self, clues: Sequence[Clue]) -> Belief | None:
        """Classify the query, unless it lacks the channel or resembles no class."""
        vector = clues[0].vector(self.channel)
        if vector is None or not (familiarity := float(self.familiarity(vector))):
            return None
        return Belief(self, self.of_vectors(vector), familiarity)

    def familiarity(self, vectors: Floats) -> Floats:
        """Give 1 for vectors (..., D) as near a class as the examples were, 0 at half of that."""
        return np.clip(2 * (vectors @ self.centres.T).max(axis=-1) / self.usual_fit - 1, 0, 1)

    def of_vectors(self, vectors: Floats) -> Floats:
        """Give the probabilities (..., C) of vectors (..., D)."""
        logits = vectors @ self.weights + self.biases
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def of_models(self, contents: Sequence[str], vectors: Floats) -> Floats:
        """Give the probabilities (N, C) of models, with vectors (N, D)."""
        probabilities = self.of_vectors(vectors) * self.familiarity(vectors)[:, None]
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
    """The probabilities (C,) of a query's classes, and how far the classes apply to it at all."""

    classes: Classes
    probabilities: Floats
    familiarity: float

    def lead(self) -> Clue:
        """Give a clue that finds the models of the likely classes."""
        keys = unit_rows(self.probabilities @ self.classes.prototypes)[None]
        channels: dict[str, Any] = {self.classes.channel: ViewVectors(keys, keys)}
        return Clue("mesh", Features(**channels))

    def agreement(self, candidates: Candidates) -> Floats:
        """Give (N,), from 0 up: the log of the chance that a model is of the query's class."""
        nodes = candidates.nodes[self.classes.channel]
        if not nodes.size:
            return np.zeros(len(nodes))
        same_class = self.classes.of_models(candidates.contents, nodes) @ self.probabilities
        return self.familiarity * np.log1p(same_class / _LEAST_AGREEMENT)


@dataclass(frozen=True)
class Example:
    """A labelled vector (D,). A sketch has no content."""

    label: str
    vector: Floats
    content: str = ""


def learn(examples: Sequence[Example], channel: Channel) -> Classes:
    """Fit linear discriminant analysis with a shrunken covariance and equal priors."""
    names, labels = np.unique([example.label for example in examples], return_inverse=True)
    if len(names) < 2:
        raise InvalidInputError("training needs examples of at least two classes")
    vectors = np.array([example.vector for example in examples], np.float32)
    contents = np.array([example.content for example in examples])
    is_model = contents != ""
    members = np.eye(len(names), dtype=np.float32)[labels].T
    means = members @ vectors / members.sum(axis=1, keepdims=True)
    weights = np.linalg.solve(_covariance(vectors - means[labels]), means.T) / _TEMPERATURE
    # The mean stands in for a class that has sketches alone.
    prototypes = unit_rows(members[:, is_model] @ vectors[is_model] + 0.01 * means)
    biases = -(means * weights.T).sum(axis=1) / 2
    centres = np.vstack([prototypes, unit_rows(members[:, ~is_model] @ vectors[~is_model])])
    usual_fit = max(float(np.quantile((vectors @ centres.T).max(axis=1), 0.1)), 1e-3)
    return Classes(
        channel,
        names,
        weights,
        biases,
        prototypes,
        centres,
        usual_fit,
        contents[is_model],
        labels[is_model],
    )


def _covariance(residuals: Floats) -> Floats:
    count, dimensions = residuals.shape
    prior = _PRIOR_EXAMPLES * np.eye(dimensions, dtype=np.float32) / 2
    return (residuals.T @ residuals + prior) / (count + _PRIOR_EXAMPLES * dimensions)
