"""Relevance feedback. The marks come with each search, so the ranker remembers nothing."""

import numpy as np

from shapeseek.arrays import Floats

# The standard scores that a good and a bad model should have had.
_GOOD, _BAD = 9.0, -3.0
_SHARPNESS = 0.5
_RIDGE = 0.1


def correction(scores: Floats, likeness: Floats, marks: Floats) -> Floats:
    """Give (N,), which raises the scores of models like the good ones and lowers the bad ones'.

    This is kernel ridge regression on the errors of the marked models' scores, given all cosines
    (N, N). `marks` (N,) is 1 for good, −1 for bad and 0 for the rest.
    """
    marked = np.flatnonzero(marks)
    given = scores[marked]
    errors = np.where(marks[marked] > 0, given.clip(min=_GOOD), given.clip(max=_BAD)) - given
    kernel = np.exp(_SHARPNESS * (likeness[:, marked] - 1))
    return kernel @ np.linalg.solve(kernel[marked] + _RIDGE * np.eye(len(marked)), errors)
