"""Sum up a drawing's descriptors in one vector: a Fisher vector or a bag of features.

Each step is one compiled call. Every short call of NumPy's would hand the GIL to another search,
which costs more than the call.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from shapeseek.arrays import Arrays, Floats
from shapeseek.parameters.contour import ContourParameters
from shapeseek_encoder.contour.descriptors import Shortener, drawing_maps

# A floor keeps denormal numbers, which are very slow, out of the product with the posteriors.
_LEAST_LOG = np.float32(-30)


def encode_drawings(
    drawings: Iterable[Floats], parameters: ContourParameters, vocabulary: Arrays
) -> Floats:
    """Codes (N, C) of ink images (S, S)."""
    return Coder(parameters, vocabulary)(drawing_maps(ink, parameters) for ink in drawings)


class Coder:
    """Gives codes that are square-rooted and of length 1 (Perronnin et al. 2010)."""

    def __init__(self, parameters: ContourParameters, vocabulary: Arrays) -> None:
        self._shorten = Shortener(parameters, vocabulary["pca_basis"], vocabulary["pca_mean"])
        self._sum_up: Callable[[Floats], Floats]
        if parameters.coding == "fisher":
            mixture = Mixture(vocabulary["weights"], vocabulary["means"], vocabulary["variances"])
            self._sum_up = mixture.fisher_vector
        else:
            self._sum_up = partial(bag_of_features, centres=vocabulary["centres"])

    def __call__(self, drawings: Iterable[Floats]) -> Floats:
        """From the `drawing_maps` of N drawings to (N, C)."""
        return _root_normalise(np.array([self._sum_up(self._shorten(maps)) for maps in drawings]))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _root_normalise(codes: Floats) -> Floats:
    """Take signed square roots and scale each row to length 1, in place."""
    for code in codes:
        total = np.float32(1e-24)
        for i in range(len(code)):
            total += abs(code[i])
        for i in range(len(code)):
            code[i] = np.copysign(np.sqrt(abs(code[i]) / total), code[i])
    return codes


class Mixture:
    """K Gaussians with diagonal covariances over L dimensions (sketch paper, equations 17, 18)."""

    def __init__(self, weights: Floats, means: Floats, variances: Floats) -> None:
        # The log density is linear in (x, x², 1), so that all of them are one matrix product.
        constant = np.log(weights) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1)
        self._log_density = np.column_stack([means / variances, -0.5 / variances, constant])
        mean_scale = 1 / np.sqrt(weights[:, None] * variances)
        deviation_scale = 1 / (np.sqrt(2 * weights[:, None]) * variances)
        self._gaussians = np.array([means, variances, mean_scale, deviation_scale])

    def fisher_vector(self, descriptors: Floats) -> Floats:
        """Equations 19 to 21: the gradients (2KL,) by mean and deviation for descriptors (T, L)."""
        return _fisher_vector(descriptors, self._log_density, self._gaussians)


@njit(cache=True, nogil=True)
def _fisher_vector(descriptors: Floats, log_density: Floats, gaussians: Floats) -> Floats:
    powers = _powers(descriptors)
    moments = _posteriors(_odds(log_density @ powers.T)) @ powers
    return _gradients(moments, gaussians[0], gaussians[1], gaussians[2], gaussians[3])


@njit(cache=True, nogil=True, fastmath=True)
def _powers(descriptors: Floats) -> Floats:
    """(x, x², 1) for each row x."""
    count, size = descriptors.shape
    powers = np.empty((count, 2 * size + 1), descriptors.dtype)
    for row in range(count):
        for i in range(size):
            powers[row, i] = descriptors[row, i]
        for i in range(size):
            powers[row, np.uint32(size + i)] = descriptors[row, i] * descriptors[row, i]
        powers[row, 2 * size] = 1
    return powers


@njit(cache=True, nogil=True, fastmath=True)
def _odds(logs: Floats) -> Floats:
    """Turn logs (K, T) into likelihoods over each column's largest, in place."""
    largest = logs[0].copy()
    for k in range(len(logs)):
        for i in range(len(largest)):
            largest[i] = max(largest[i], logs[k, i])
    for k in range(len(logs)):
        for i in range(len(largest)):
            logs[k, i] = _exp(max(logs[k, i] - largest[i], _LEAST_LOG))
    return logs


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _exp(log: Any) -> Any:
    """(e^(x / 32))³² by Taylor's series, for x from −30 to 0. numba's own is not vectorised."""
    part, power = log * np.float32(1 / 32), np.float32(1)
    for order in (6, 5, 4, 3, 2, 1):
        power = np.float32(1) + power * part * np.float32(1 / order)
    for _ in range(5):
        power *= power
    return power


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _posteriors(odds: Floats) -> Floats:
    """Scale each column of odds (K, T) to the sum 1 / T, in place."""
    totals = np.zeros_like(odds[0])
    for k in range(len(odds)):
        for i in range(len(totals)):
            totals[i] += odds[k, i]
    scales = np.float32(1 / len(totals)) / totals
    for k in range(len(odds)):
        for i in range(len(totals)):
            odds[k, i] *= scales[i]
    return odds


@njit(cache=True, nogil=True, fastmath=True)
def _gradients(
    moments: Floats, means: Floats, variances: Floats, mean_scale: Floats, deviation_scale: Floats
) -> Floats:
    """Turn each Gaussian's weighted sums of (x, x², 1) into its gradients."""
    count, size = means.shape
    gradients = np.empty((2, count, size), moments.dtype)
    for k in range(count):
        first, second, mass = moments[k, :size], moments[k, size:], moments[k, -1]
        for i in range(size):
            by_mean = first[i] - mass * means[k, i]
            by_deviation = second[i] - means[k, i] * (first[i] + by_mean) - mass * variances[k, i]
            gradients[0, k, i] = by_mean * mean_scale[k, i]
            gradients[1, k, i] = by_deviation * deviation_scale[k, i]
    return gradients.ravel()


def bag_of_features(descriptors: Floats, centres: Floats) -> Floats:
    """The share (K,) of descriptors (T, L) that is nearest to each of the centres (K, L)."""
    nearest = (descriptors @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)
    return (np.bincount(nearest, minlength=len(centres)) / len(descriptors)).astype(np.float32)
