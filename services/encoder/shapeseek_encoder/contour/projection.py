"""Learn the linear map from long codes to the short vectors that are stored.

The paper keeps whole Fisher vectors, about 1 MB a model. This is PCA, after optionally whitening
the ways in which drawings of the same thing differ (WCCN, Hatch et al. 2006).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shapeseek.arrays import Floats

_WORKING_SIZE = 640  # The principal components among which the differences are whitened.
_SHRINKAGE = 0.1


def fit_projection(codes: Floats, differences: Sequence[Floats], *, dimensions: int) -> Floats:
    """The matrix (C, D), up to a factor.

    Args:
        codes: (N, C), centred.
        differences: Sets (M, C) of differences that should not matter. The sets weigh the same.
        dimensions: D, which is smaller if N or C is.
    """
    from sklearn.utils.extmath import randomized_svd

    size = max(_WORKING_SIZE, dimensions) if differences else dimensions
    _, spreads, axes = randomized_svd(codes, size, n_iter=2, random_state=0)
    if not differences:
        return axes.T
    nuisance = np.mean([_scatter(each @ axes.T) for each in differences], axis=0)
    variances, directions = np.linalg.eigh(nuisance + _SHRINKAGE * np.eye(len(axes)))
    whitening = directions / np.sqrt(variances)
    _, _, telling = np.linalg.svd(spreads[:, None] * whitening)
    return axes.T @ (whitening @ telling[:dimensions].T).astype(np.float32)


def differences_from_group(codes: Floats, groups: ArrayLike) -> Floats:
    """Each of the codes (N, C) less the mean of those with the same one of the groups (N,)."""
    differences = codes.copy()
    for group in np.unique(groups):
        members = np.asarray(groups) == group
        differences[members] -= codes[members].mean(axis=0)
    return differences


def _scatter(rows: Floats) -> Floats:
    """The second moments (D, D) of rows (M, D), scaled so that their diagonal averages 1."""
    moments = rows.T @ rows
    return moments / max(moments.diagonal().mean(), 1e-12)
