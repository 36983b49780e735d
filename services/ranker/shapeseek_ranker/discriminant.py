"""Linear discriminant analysis with equal priors, for few examples in many dimensions."""

import numpy as np

from shapeseek.arrays import Floats, Integers


def discriminant(
    vectors: Floats, labels: Integers, *, prior_examples: float, temperature: float
) -> tuple[Floats, Floats]:
    """Give the weights (D, C) and biases (C,) of the logits. Each class needs a vector (N, D).

    The covariance is taken to be spherical, as firmly as if `prior_examples` a dimension said so.
    Gaussian classes are still far too sure of themselves, so logits are divided by `temperature`.
    """
    means = class_means(vectors, labels)
    residuals = vectors - means[labels]
    count, dimensions = residuals.shape
    prior = prior_examples * np.eye(dimensions, dtype=np.float32) / 2
    covariance = (residuals.T @ residuals + prior) / (count + prior_examples * dimensions)
    weights = np.linalg.solve(covariance, means.T) / temperature
    return weights, -(means * weights.T).sum(axis=1) / 2


def class_means(vectors: Floats, labels: Integers) -> Floats:
    return np.array([vectors[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
