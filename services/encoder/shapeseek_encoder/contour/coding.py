"""Sum up a drawing's descriptors in one vector: a Fisher vector or a bag of features."""

from collections.abc import Callable, Iterable
from functools import partial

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
        self.weights, self.means, self.variances = weights, means, variances
        # The log density is linear in (x, x², 1), so that all of them are one matrix product.
        constant = np.log(weights) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1)
        self._log_density = np.column_stack([means / variances, -0.5 / variances, constant])
        self._mean_scale = 1 / np.sqrt(weights[:, None] * variances)
        self._deviation_scale = 1 / (np.sqrt(2 * weights[:, None]) * variances)

    def fisher_vector(self, descriptors: Floats) -> Floats:
        """Equations 19 to 21: the gradients (2KL,) by mean and deviation for descriptors (T, L)."""
        powers = _powers(descriptors)
        odds = _below_likeliest(self._log_density @ powers.T)
        moments = _posteriors(np.exp(odds, out=odds)) @ powers
        return _gradients(
            moments, self.means, self.variances, self._mean_scale, self._deviation_scale
        )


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
def _below_likeliest(logs: Floats) -> Floats:
    """Subtract each column's largest from logs (K, T), in place."""
    largest = logs[0].copy()
    for k in range(len(logs)):
        for i in range(len(largest)):
            largest[i] = max(largest[i], logs[k, i])
    for k in range(len(logs)):
        for i in range(len(largest)):
            logs[k, i] = max(logs[k, i] - largest[i], _LEAST_LOG)
    return logs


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
