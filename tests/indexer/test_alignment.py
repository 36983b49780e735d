import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek.wire import pack_vectors, unpack_vectors
from shapeseek_indexer.alignment import Query, align
from tests.support.candidates import table_of

VIEWS = (1, 2, 10, 162, 33)


def scores_of(rows, models, keep):
    table = table_of(dict(enumerate(models)))
    return align(Query(np.asarray(rows), keep), table.blocks, table.spans(np.arange(len(models))))


def at_cosines(*cosines):
    return np.column_stack([cosines, np.sqrt(1 - np.square(cosines))])


@pytest.fixture(params=[(1, 768), (2, 192), (5, 7), (8, 50), (12, 192)], ids=str)
def rows_and_models(request):
    count, size = request.param
    random = np.random.default_rng(count)
    rows, *models = (unit_rows(random.normal(size=(each, size))) for each in (count, *VIEWS))
    return rows, [unpack_vectors(pack_vectors(model)) for model in models]


def test_a_sketch_scores_as_a_plain_reading_says(rows_and_models):
    variants, models = rows_and_models
    scores = scores_of(variants, models, 0.2)
    for score, model, kept in zip(scores, models, (1, 1, 2, 32, 7), strict=True):
        best = np.sort((model @ variants.T).max(axis=1))[-kept:]
        assert score == pytest.approx(np.average(best, weights=np.exp(12 * best)), abs=5e-4)


def test_each_key_of_a_model_finds_its_own_view(rows_and_models):
    keys, models = rows_and_models
    plain = [(keys @ model.T).max(axis=1).mean() for model in models]
    assert scores_of(keys, models, None) == pytest.approx(plain, abs=5e-4)


def test_views_outside_the_best_share_do_not_count():
    models = [at_cosines(*[rest] * 8, 0.8, 0.8) for rest in (0.75, -0.5)]
    assert scores_of([[1.0, 0]], models, 0.2) == pytest.approx([0.8, 0.8], abs=5e-3)


@pytest.mark.parametrize(("keep", "tied"), [(0.5, 2), (1, 5)])
def test_views_that_tie_at_the_cut_count_as_often_as_there_is_room(keep, tied):
    best = np.array([0.8] + [0.6] * tied)
    scores = scores_of([[1.0, 0]], [at_cosines(0.6, 0.6, 0.8, 0.6, 0.6, 0.6)], keep)
    assert scores == pytest.approx([np.average(best, weights=np.exp(12 * best))], abs=2e-3)


@pytest.mark.parametrize("keep", [0.2, None])
def test_the_largest_products_do_not_overflow_and_bad_fits_stay_negative(keep):
    rows = unit_rows(np.ones((1, 4096)))
    assert scores_of(rows, [rows, -rows], keep) == pytest.approx([1, -1])
