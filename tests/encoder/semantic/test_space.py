import numpy as np
from scipy.linalg import fractional_matrix_power
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from shapeseek_encoder.semantic.space import Space, whitening, within_covariance


def groups():
    """Three kinds that differ a little along Y, and vary widely along X."""
    random = np.random.default_rng(0)
    return [random.normal((9, y, 0), (5, 0.05, 0.05), (40, 3)) for y in (-1, 1, 3)]


def test_within_covariance_is_that_of_discriminant_analysis():
    analysis = LinearDiscriminantAnalysis(store_covariance=True)
    expected = analysis.fit(np.concatenate(groups()), np.repeat([0, 1, 2], 40)).covariance_
    np.testing.assert_allclose(within_covariance(groups()), expected / expected.trace())


def test_whitening_is_the_regularised_inverse_square_root():
    covariance = within_covariance(groups())
    expected = fractional_matrix_power(np.eye(3) + covariance / 0.01, -0.5)
    np.testing.assert_allclose(whitening(covariance, floor=0.01), expected, atol=1e-9)


def test_kinds_match_across_domains_whatever_the_nuisance():
    matrix = whitening(within_covariance(groups()), floor=1e-3)
    means = {"view_mean": np.array([9, 0, 0]), "sketch_mean": np.array([0, 0, 50])}
    space = Space({"whitening": matrix, **means})
    views = space.place(np.array([[4, 1, 0], [14, -1, 0]]), "view")
    sketch = space.place(np.array([[5, 1, 50]]), "sketch")
    np.testing.assert_allclose(sketch @ views.T, [[0.95, -0.95]], atol=0.01)
