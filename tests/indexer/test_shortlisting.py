import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek_indexer import shortlisting
from shapeseek_indexer.serials import best_places
from shapeseek_indexer.shortlisting import CoarseKeys, mean_keys, quantise, shortlist

CONTENTS = 500


def library(size):
    """Give the keys of each content, alike as the views of a model are, and their coarse form."""
    random = np.random.default_rng(size)
    centres = random.normal(size=(CONTENTS, size))
    keys = [unit_rows(c + random.normal(size=(random.integers(1, 6), size))) for c in centres]
    starts = np.cumsum([0, *map(len, keys)])
    values, scales = quantise(np.vstack(keys).astype(np.float32))
    return keys, CoarseKeys(starts, values, scales, mean_keys(starts, values, scales))


def unpacked(coarse, size):
    levels = np.hstack([coarse.values & 15, coarse.values >> 4])[:, :size] - 8.0
    return levels * coarse.scales[:, None]


def plain_scores(keys, query):
    return np.array([(query @ each.T).max(axis=2).sum(axis=1).max() for each in keys])


@pytest.mark.parametrize("size", [1, 7, 192])
def test_a_coarse_number_is_within_half_a_level(size):
    keys, coarse = library(size)

    errors = np.abs(unpacked(coarse, size) - np.vstack(keys))

    assert (errors <= 0.501 * coarse.scales[:, None]).all()


def test_a_mean_is_the_direction_of_a_contents_keys():
    _, coarse = library(64)

    sums = np.add.reduceat(unpacked(coarse, 64), coarse.starts[:-1])

    np.testing.assert_allclose(coarse.means, 127 * unit_rows(sums), atol=0.51)


@pytest.mark.parametrize("size", [63, 768])
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (3, 1), (1, 5), (2, 2)])
def test_the_shortlist_is_the_best_by_plain_max_sim_over_the_coarse_keys(size, shape):
    _, coarse = library(size)
    query = unit_rows(np.random.default_rng(0).normal(size=(*shape, size))).astype(np.float32)
    slots = np.arange(1, CONTENTS, 2)
    scores = plain_scores(np.split(unpacked(coarse, size), coarse.starts[1:-1]), query)[slots]

    places = shortlist(coarse, slots, query, 20)

    assert len(set(places)) == 20
    # The query is rounded too, so a near tie may go either way.
    assert scores[places].min() > np.delete(scores, places).max() - 0.005


def test_the_longest_key_and_a_parallel_query_do_not_overflow():
    keys = np.float32([[1] * 768, [-1] * 768, [1, -1] * 384])
    starts, (values, scales) = np.arange(4), quantise(keys)
    coarse = CoarseKeys(starts, values, scales, mean_keys(starts, values, scales))

    for place, key in enumerate(keys):
        assert shortlist(coarse, np.arange(3), 1e6 * key[None, None], 1).tolist() == [place]


def test_the_means_pass_on_the_model_behind_each_alternative(monkeypatch):
    monkeypatch.setattr(shortlisting, "_LEAST_FINALISTS", 1)
    keys, coarse = library(192)
    query = np.float32([keys[3][:1], keys[400][-1:]])

    assert shortlist(coarse, np.arange(CONTENTS), query, 2).tolist() == [3, 400]


def test_among_equal_scores_the_first_places_win():
    assert best_places(np.array([1, 3, 2, 2, 5, 2]), 3).tolist() == [1, 2, 4]
    assert best_places(np.array([1, 3]), 3).tolist() == [0, 1]
