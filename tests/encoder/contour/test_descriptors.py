import cv2
import numpy as np
import pytest
from sklearn.decomposition import PCA

from shapeseek.parameters.contour import CLASSIC, PAPER
from shapeseek_encoder.contour.descriptors import (
    choose_pca_size,
    describe,
    matching_errors,
    principal_axes,
)


@pytest.mark.parametrize(("parameters", "length"), [(PAPER, 200), (CLASSIC, 102)])
def test_descriptors_are_unit_and_only_near_ink(parameters, length):
    ink = cv2.circle(np.zeros((128, 128), np.float32), (96, 32), 12, 1)
    descriptors, inked = describe(ink, parameters)
    assert descriptors.shape == (inked.sum(), length + 2)
    np.testing.assert_allclose(np.linalg.norm(descriptors[:, :-2], axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(descriptors[:, -2:].mean(axis=0), [-0.5, 0.5], atol=0.08)


def test_principal_axes_match_scikit_learn():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 5)) @ random.normal(size=(5, 5))
    variances, axes = principal_axes(rows)
    expected = PCA().fit(rows)
    np.testing.assert_allclose(variances, expected.explained_variance_)
    np.testing.assert_allclose(np.abs(expected.components_ @ axes), np.eye(5), atol=1e-5)


def test_columns_of_signal_lower_the_error_and_columns_of_noise_raise_it():
    random = np.random.default_rng(0)
    signal = random.normal(size=(2000, 8)) * np.repeat([1, 0], 4)
    first, second = signal + random.normal(size=(2, 2000, 8)) * np.repeat([0.2, 1], 4)
    assert matching_errors(first, second).argmin() == 3


def test_the_size_is_the_best_of_those_with_enough_variance():
    variances = np.array([50, 30, 10, 5, 5])
    assert choose_pca_size(variances, np.array([0.5, 0.1, 0.3, 0.2, 0.25])) == 4
    assert choose_pca_size(variances, np.array([0.5, 0.1, 0.2, 0.3, 0.25])) == 3
