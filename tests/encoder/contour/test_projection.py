import numpy as np
from sklearn.decomposition import PCA

from shapeseek_encoder.contour.projection import differences_from_group, fit_projection

SPREADS = np.array([5, 2, 1, 0.5])
CODES = np.random.default_rng(0).normal(size=(500, 4)) * SPREADS
CODES -= CODES.mean(axis=0)


def test_without_differences_it_is_pca():
    projection = fit_projection(CODES, [], dimensions=2)
    np.testing.assert_allclose(
        np.abs(PCA(2).fit(CODES).components_ @ projection), np.eye(2), atol=1e-5
    )


def test_a_direction_that_should_not_matter_gives_way():
    nuisance = np.random.default_rng(1).normal(size=(500, 4)) * [5, 0.1, 0.1, 0.1]
    projection = fit_projection(CODES, [nuisance], dimensions=2)
    assert np.abs(projection).argmax(axis=0).tolist() == [1, 2]


def test_differences_from_group():
    differences = differences_from_group(np.array([[1.0], [10], [3]]), ["a", "b", "a"])
    assert differences.ravel().tolist() == [-1, 0, 1]
