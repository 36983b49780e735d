import numpy as np

from shapeseek.arrays import unit_rows
from shapeseek_encoder.distinct import distinct_views, key_means, key_views


def at_angles(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_only_a_kept_view_can_drop_a_later_one():
    kept = distinct_views(at_angles(0, 8, 16, 90, 1), similarity=np.cos(np.radians(10)))
    assert kept.tolist() == [0, 2, 3]


def test_kept_views_differ_and_stand_for_all():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(200, 3)))
    kept = vectors[distinct_views(vectors, similarity=0.9)]
    assert np.triu(kept @ kept.T, 1).max() < 0.9
    assert (vectors @ kept.T).max(axis=1).min() >= 0.9


def test_keys_come_from_each_cluster():
    keys = key_views(at_angles(-10, 0, 0, 10, 170, 180, 190), count=2)
    assert keys.tolist() == [1, 5]


def test_key_means_are_the_middles_of_the_clusters():
    means = key_means(at_angles(-10, 10, 170, 190), count=2)
    np.testing.assert_allclose(np.sort(means, axis=0), [[-1, 0], [1, 0]], atol=1e-9)


def test_identical_views_give_one_key():
    assert key_views(at_angles(30, 30, 30), count=12).tolist() == [0]
