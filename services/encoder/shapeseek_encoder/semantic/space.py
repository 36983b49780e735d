"""Map SigLIP's raw embeddings into one space where views, sketches, photos and text compare.

Each domain sits in a cone of its own (Liang et al. 2022), so its mean is taken away. Then the
directions along which one thing varies, by viewpoint or by the hand that drew it, are shrunk:
within-class covariance normalisation (Hatch et al. 2006), here regularised towards the identity.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from shapeseek.arrays import Arrays, Floats, unit_rows

type Domain = Literal["view", "sketch", "photo", "text"]


class Space:
    """Needs `whitening` (768, 768) and a `<domain>_mean` (768,) for each domain."""

    def __init__(self, vocabulary: Arrays) -> None:
        self._vocabulary = vocabulary
        self._whitening = vocabulary["whitening"].astype(np.float32)

    def place(self, embeddings: Floats, domain: Domain) -> Floats:
        """Raw embeddings (N, 768) to unit vectors (N, 768)."""
        return unit_rows((embeddings - self._vocabulary[f"{domain}_mean"]) @ self._whitening)


def within_covariance(groups: Sequence[Floats]) -> Floats:
    """The covariance (D, D) of rows about the mean of their own group (N, D), scaled to trace 1."""
    deviations = np.concatenate([group - group.mean(axis=0) for group in groups]).astype(float)
    scatter = deviations.T @ deviations
    return scatter / np.trace(scatter)


def whitening(covariance: Floats, *, floor: float) -> Floats:
    """(I + C / floor)^(−1/2), (D, D). Directions with far less variance than `floor` are kept."""
    variances, directions = np.linalg.eigh(covariance)
    return (directions * (1 + variances / floor) ** -0.5) @ directions.T
