"""Sum up a drawing's descriptors in one vector: a Fisher vector or a bag of features."""

from collections.abc import Iterable

import numpy as np

from shapeseek.arrays import Arrays, Floats, unit_rows
from shapeseek.parameters.contour import ContourParameters
from shapeseek_encoder.contour.descriptors import describe


def encode_drawings(
    drawings: Iterable[Floats], parameters: ContourParameters, vocabulary: Arrays
) -> Floats:
    """Codes (N, C) of ink images (S, S), square-rooted and of length 1 (Perronnin et al. 2010)."""
    shortened = (
        describe(ink, parameters)[0] @ vocabulary["pca_basis"] - vocabulary["pca_mean"]
        for ink in drawings
    )
    if parameters.coding == "fisher":
        mixture = Mixture(vocabulary["weights"], vocabulary["means"], vocabulary["variances"])
        codes = np.array([mixture.fisher_vector(each) for each in shortened])
    else:
        codes = np.array([bag_of_features(each, vocabulary["centres"]) for each in shortened])
    return unit_rows(np.copysign(np.sqrt(np.abs(codes)), codes))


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
        count, size = descriptors.shape
        powers = np.hstack([descriptors, descriptors**2, np.ones((count, 1), descriptors.dtype)])
        logs = self._log_density @ powers.T
        # The floor keeps denormal numbers, which are very slow, out of the next product.
        posteriors = np.exp(np.maximum(logs - logs.max(axis=0), -30))
        posteriors /= count * posteriors.sum(axis=0)
        moments = posteriors @ powers
        first, second, mass = moments[:, :size], moments[:, size:-1], moments[:, -1:]
        by_mean = first - mass * self.means
        by_deviation = second - self.means * (first + by_mean) - mass * self.variances
        return np.concatenate(
            [by_mean * self._mean_scale, by_deviation * self._deviation_scale], axis=None
        )


def bag_of_features(descriptors: Floats, centres: Floats) -> Floats:
    """The share (K,) of descriptors (T, L) that is nearest to each of the centres (K, L)."""
    nearest = (descriptors @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)
    return (np.bincount(nearest, minlength=len(centres)) / len(descriptors)).astype(np.float32)
