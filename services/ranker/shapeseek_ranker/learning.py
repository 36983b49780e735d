"""Learns a library's classes from labelled models and example sketches.

One linear discriminant serves both, since a channel puts models and sketches in one space. Where
sketches have two channels, a second one learns from them alone how each class is drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Floats, Integers, unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.presets import Channel
from shapeseek_ranker.classes import Classes
from shapeseek_ranker.discriminant import class_means, discriminant

_PRIOR_EXAMPLES = 2.0
_DRAWN_PRIOR_EXAMPLES = 32.0
_TEMPERATURE = 24.0
_DRAWN_TEMPERATURE = 11.0
# With this many sketches of each class, drawings have half of their say.
_FAIR_SKETCHES = 12


@dataclass(frozen=True)
class Example:
    """A labelled vector (D,). A sketch has no content, and may have a `drawing`."""

    label: str
    vector: Floats
    content: str = ""
    drawing: Floats | None = None


def learn(examples: Sequence[Example], channel: Channel) -> Classes:
    names, labels = np.unique([example.label for example in examples], return_inverse=True)
    if len(names) < 2:
        raise InvalidInputError("training needs examples of at least two classes")
    vectors = np.array([example.vector for example in examples], np.float32)
    contents = np.array([example.content for example in examples])
    is_model = contents != ""
    members = np.eye(len(names), dtype=np.float32)[labels].T
    weights, biases = discriminant(
        vectors, labels, prior_examples=_PRIOR_EXAMPLES, temperature=_TEMPERATURE
    )
    # The mean stands in for a class that has sketches alone.
    prototypes = unit_rows(
        members[:, is_model] @ vectors[is_model] + 0.01 * class_means(vectors, labels)
    )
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
        *_learn_drawings(examples, labels, len(names)),
    )


def _learn_drawings(
    examples: Sequence[Example], labels: Integers, count: int
) -> tuple[Floats, Floats] | tuple[None, None]:
    """A class with few sketches would lose to the others, so the rarest sets how much this says."""
    drawn = {n: each.drawing for n, each in enumerate(examples) if each.drawing is not None}
    labels = labels[list(drawn)]
    if not (fewest := np.bincount(labels, minlength=count).min()):
        return None, None
    labels = labels.repeat([len(rows) for rows in drawn.values()])
    vectors = np.vstack(list(drawn.values()))
    temperature = _DRAWN_TEMPERATURE * (1 + (_FAIR_SKETCHES / int(fewest)) ** 2)
    return discriminant(
        vectors, labels, prior_examples=_DRAWN_PRIOR_EXAMPLES, temperature=temperature
    )
