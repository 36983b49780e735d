"""Take out of a sketch's vector what tells of the hand that drew it, and not of the thing.

This is a Wiener filter, with the scatter of sketches about their classes as the noise. It acts on
queries alone, so it ships beside the vocabulary and not in it, and serves every library.
"""

from collections.abc import Sequence
from importlib.resources import files
from typing import Self

import numpy as np

from shapeseek.arrays import Arrays, Floats, unit_rows
from shapeseek.vocabulary import load_arrays
from shapeseek_encoder.semantic.space import whitening, within_covariance

SHIPPED_FILE = files("shapeseek_encoder") / "vocabularies" / "denoising.npz"
_SIGNAL = 0.003  # The variance of each direction, as a share of all the noise.


class Denoiser:
    """Needs `mean` (D,) and `filter` (D, D), as `fit` gives them."""

    def __init__(self, arrays: Arrays) -> None:
        self._mean, self._filter = arrays["mean"], arrays["filter"].astype(np.float32)

    @classmethod
    def shipped(cls) -> Self:
        return cls(load_arrays(SHIPPED_FILE.read_bytes()))

    def __call__(self, vectors: Floats) -> Floats:
        """Sketches (N, D) in the semantic space, to unit vectors in the same."""
        return unit_rows((vectors - self._mean) @ self._filter)


def fit(classes: Sequence[Floats]) -> Arrays:
    """Fit on the sketches (N, D) of each class."""
    root = whitening(within_covariance(classes), floor=_SIGNAL)
    return {"mean": np.vstack(classes).mean(axis=0), "filter": (root @ root).astype(np.float16)}
