"""Relevance feedback. The marks come with each search, so the ranker remembers nothing."""

import numpy as np

from shapeseek.arrays import Floats

_SHARPNESS = 3.0
_RIDGE = 0.3


def likeness_to_marks(likeness: Floats, marks: Floats) -> Floats:
    """Give (N,), near 1 for models like the good ones, −1 like the bad ones, 0 like neither.

    This is kernel ridge regression on the marked models, given all cosines (N, N). `marks` (N,)
    is 1 for good, −1 for bad and 0 for the rest.
    """
    marked = np.flatnonzero(marks)
    kernel = np.exp(_SHARPNESS * (likeness[:, marked] - 1))
    return kernel @ np.linalg.solve(kernel[marked] + _RIDGE * np.eye(len(marked)), marks[marked])
