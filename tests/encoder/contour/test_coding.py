import numpy as np
import pytest
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from shapeseek_encoder.contour.coding import Mixture, bag_of_features


@pytest.mark.parametrize("seed", range(3))
def test_fisher_vector_matches_scikit_image(seed):
    random = np.random.default_rng(seed)
    fitted = GaussianMixture(5, covariance_type="diag", random_state=0)
    fitted.fit(random.normal(size=(400, 7)) * random.uniform(0.2, 3, 7))
    descriptors = random.normal(0.3, 1, (60, 7))
    # scikit-image starts with the weights' gradients, and negates those of the deviations.
    expected = fisher_vector(descriptors, fitted)[5:] * np.repeat([1, -1], 35)
    mixture = Mixture(*map(np.float32, (fitted.weights_, fitted.means_, fitted.covariances_)))
    np.testing.assert_allclose(mixture.fisher_vector(np.float32(descriptors)), expected, atol=1e-4)


def test_a_descriptor_far_from_every_gaussian_goes_to_the_nearest():
    mixture = Mixture(np.array([0.25, 0.75]), np.array([[1.0], [-1.0]]), np.full((2, 1), 1e-4))
    assert mixture.fisher_vector(np.array([[11.0]]))[:2] == pytest.approx([2000, 0], abs=1e-6)


def test_bag_of_features_counts_nearest_centres():
    descriptors = np.array([[0.1, 0], [0.9, 0], [1.2, 0], [5, 0]])
    centres = np.array([[0.0, 0], [2, 0], [0, 9]])
    assert bag_of_features(descriptors, centres).tolist() == [0.5, 0.5, 0]
