"""The two codebooks of the views paper's section 3.2, and quantisation by them.

Departures: the approximate k-means is mini-batch k-means (Sculley 2010). Quantisation is exact,
because at this size a matrix product is faster than an approximate index.
"""

import numpy as np

from shapeseek.arrays import Arrays, Floats, Integers, unit_rows

_WHITENING_POWER = 0.4  # Full whitening, 0.5, also raises the noise of the last dimensions.
_EPOCHS = 4
_BATCH = 4096
_BLOCK = 128  # descriptors at a time, so that their distances stay in the cache


class Quantiser:
    """Finds each descriptor's nearest word in both codebooks."""

    def __init__(self, vocabulary: Arrays) -> None:
        self._whitening = vocabulary.get("whitening")
        words = vocabulary["codebooks"].astype(np.float32)
        words = words.reshape(-1, words.shape[-1])
        # The nearest word c has the largest x·c − |c|² / 2, which is one product with (x, 1).
        self._planes = np.vstack([words.T, -0.5 * np.square(words).sum(axis=1)])

    def __call__(self, descriptors: Floats) -> Integers:
        """(N, 128) to (N, 2)."""
        points = whiten(descriptors, self._whitening)
        points = np.column_stack([points, np.ones(len(points), np.float32)])
        pairs = np.empty((len(points), 2), np.intp)
        for start in range(0, len(points), _BLOCK):
            nearness = points[start : start + _BLOCK] @ self._planes
            pairs[start : start + _BLOCK] = nearness.reshape(len(nearness), 2, -1).argmax(axis=2)
        return pairs


def whiten(descriptors: Floats, whitening: Floats | None) -> Floats:
    """Project RootSIFT (Arandjelović and Zisserman 2012) by (128, D). None changes nothing."""
    return descriptors if whitening is None else _root(descriptors) @ whitening


def fit_whitening(descriptors: Floats, *, dimensions: int) -> Floats:
    """(128, D): the principal axes of RootSIFT, scaled towards equal variance."""
    variances, axes = np.linalg.eigh(np.cov(_root(descriptors).T))
    scales = np.maximum(variances[-dimensions:] / variances[-1], 1e-6) ** -_WHITENING_POWER
    return (axes[:, -dimensions:] * scales).astype(np.float32)


def fit_codebook(points: Floats, *, size: int, random: np.random.Generator) -> Floats:
    """Cluster (N, D) points into (size, D) words."""
    from sklearn.cluster import MiniBatchKMeans

    clustering = MiniBatchKMeans(
        size,
        init=points[random.choice(len(points), size, replace=False)],
        n_init=1,
        max_iter=_EPOCHS,
        batch_size=_BATCH,
        max_no_improvement=None,
        compute_labels=False,
        random_state=random.integers(2**31),
    )
    return clustering.fit(points).cluster_centers_


def _root(descriptors: Floats) -> Floats:
    return unit_rows(np.sqrt(descriptors))
