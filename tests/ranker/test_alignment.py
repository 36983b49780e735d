import numpy as np
import pytest
from sklearn.linear_model import Ridge

from shapeseek.arrays import unit_rows
from shapeseek.features import ViewVectors
from shapeseek.wire import pack_vectors
from shapeseek_ranker.alignment import StoredViews, align, best_views, blended_fits


def stored(rows):
    return StoredViews.from_message(pack_vectors(np.asarray(rows)))


def sketch(rows):
    return ViewVectors(np.asarray(rows), keys=np.asarray(rows)[:1])


def at_cosines(*cosines):
    return np.column_stack([cosines, np.sqrt(1 - np.square(cosines))])


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_a_plain_reading(seed):
    random = np.random.default_rng(seed)
    variants = unit_rows(random.normal(size=(8, 50)))
    models = [unit_rows(random.normal(size=(views, 50))) for views in (1, 2, 10, 162, 33)]
    scores = align(sketch(variants), [stored(model) for model in models], keep=0.2)
    for score, model, kept in zip(scores, models, (1, 1, 2, 32, 7), strict=True):
        best = np.sort((model @ variants.T).max(axis=1))[-kept:]
        assert score == pytest.approx(np.average(best, weights=np.exp(12 * best)), abs=3e-3)


def test_views_outside_the_best_share_do_not_count():
    models = [stored(at_cosines(*[rest] * 4, 0.8)) for rest in (0.75, -0.5)]
    scores = align(sketch([[1.0, 0]]), models, keep=0.2)
    assert scores == pytest.approx([0.8, 0.8], abs=5e-3)
    assert best_views(sketch([[1.0, 0]]), models) == [4, 4]


def test_the_view_shown_faces_as_drawn_unless_the_mirror_image_fits_far_better():
    models = [stored(at_cosines(-0.95, as_drawn)) for as_drawn in (0.9, 0.5)]
    query = sketch([[1.0, 0], [-1, 0]])
    scores = align(query, models, keep=0.2)
    assert scores == pytest.approx([0.95, 0.95], abs=5e-3)
    assert best_views(query, models) == [1, 0]


def test_each_key_of_a_model_query_finds_its_own_view():
    query = ViewVectors(np.eye(3), keys=np.eye(3)[:2], node=np.ones(3))
    scores = align(query, [stored(np.eye(3)[rows]) for rows in ([1, 0], [0], [2])], keep=0.2)
    assert scores == pytest.approx([1, 0.5, 0])


def test_the_largest_products_do_not_overflow():
    rows = unit_rows(np.ones((1, 4096)))
    assert align(sketch(rows), [stored(rows)], keep=0.2) == pytest.approx([1])


def test_no_models_give_no_scores():
    assert align(sketch([[1.0, 0]]), [], keep=0.2).size == 0
    assert best_views(sketch([[1.0, 0]]), []) == []


def test_a_drawing_between_two_views_fits_their_blend_as_least_squares_says():
    rows = unit_rows(np.random.default_rng(3).normal(size=(5, 64))).astype(np.float32)
    drawing = unit_rows(rows[0] + rows[1])[None]
    model = StoredViews.from_message(pack_vectors(rows))
    weights = Ridge(0.05, fit_intercept=False).fit(rows.T, drawing[0]).coef_

    (fit,) = blended_fits(ViewVectors(drawing, drawing), [model])

    assert fit == pytest.approx(np.sqrt(weights @ rows @ drawing[0]), abs=0.005)
    assert fit > 0.95 > 0.8 > (rows @ drawing[0]).max()
