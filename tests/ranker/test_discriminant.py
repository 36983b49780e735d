import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from shapeseek_ranker.discriminant import discriminant


@pytest.mark.parametrize("seed", range(3))
def test_without_a_prior_the_logits_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels = np.arange(60) % 4
    vectors = random.normal(size=(4, 5))[labels] + random.normal(size=(60, 5))
    weights, biases = discriminant(vectors, labels, prior_examples=0, temperature=2)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(vectors, labels)
    assert pytest.approx(expected.coef_) == 2 * weights.T
    assert 2 * biases + np.log(1 / 4) == pytest.approx(expected.intercept_)
