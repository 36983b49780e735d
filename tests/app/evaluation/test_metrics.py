from dataclasses import asdict

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from shapeseek_app.evaluation.metrics import Metrics, mean_metrics, measure, precision_curve


def ranking(*ranks, length=40):
    return np.isin(np.arange(1, length + 1), ranks)


def test_a_ranking_worked_by_hand():
    assert asdict(measure(ranking(2, 4, 8, 32), 4)) == pytest.approx(
        {
            "nn": 0,
            "ft": 2 / 4,
            "st": 3 / 4,
            "e": 8 / 36,
            "f": 6 / 24,
            "dcg": (1 + 1 / 2 + 1 / 3 + 1 / 5) / (1 + 1 + 0.630930 + 1 / 2),
            "ap": (1 / 2 + 2 / 4 + 3 / 8 + 4 / 32) / 4,
        }
    )


def test_models_left_unranked_count_against_the_ranking():
    metrics = measure(ranking(1), 2)
    assert (metrics.nn, metrics.ft, metrics.dcg, metrics.ap) == (1, 0.5, 0.5, 0.5)
    assert precision_curve(ranking(1), 2).tolist() == [1] * 10 + [0] * 10


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_agrees_with_scikit_learn(seed):
    relevant = np.random.default_rng(seed).random(100) < 0.2
    expected = average_precision_score(relevant, -np.arange(100))
    assert measure(relevant, relevant.sum()).ap == pytest.approx(expected)


def test_the_curve_takes_the_best_precision_further_on():
    curve = precision_curve(ranking(3, 4), 2)
    assert curve.tolist() == [0.5] * 20


def test_the_mean_is_taken_metric_by_metric():
    assert mean_metrics([Metrics(*range(7)), Metrics(*range(2, 9))]) == Metrics(*range(1, 8))
