import numpy as np
import pytest
from sklearn.linear_model import Ridge

from shapeseek.arrays import unit_rows
from shapeseek.features import ViewVectors
from shapeseek.wire import pack_vectors
from shapeseek_ranker.alignment import StoredViews, best_views, blended_fits


def stored(rows):
    return StoredViews.from_message(pack_vectors(np.asarray(rows)))


def sketch(rows):
    return ViewVectors(np.asarray(rows), keys=np.asarray(rows)[:1])


def at_cosines(*cosines):
    return np.column_stack([cosines, np.sqrt(1 - np.square(cosines))])


def test_the_view_shown_faces_as_drawn_unless_the_mirror_image_fits_far_better():
    models = [stored(at_cosines(-0.95, as_drawn)) for as_drawn in (0.9, 0.5)]
    query = sketch([[1.0, 0], [-1, 0]])
    assert best_views(query, models) == [1, 0]


def test_no_models_give_no_views_and_no_fits():
    assert best_views(sketch([[1.0, 0]]), []) == []
    assert blended_fits(sketch([[1.0, 0]]), []).size == 0


def test_a_model_of_one_view_fits_by_its_best_two_variants():
    (fit,) = blended_fits(sketch(at_cosines(0.1, 0.9, 0.4)), [stored([[1.0, 0]])])
    assert fit == pytest.approx((0.8 * 0.9 + 0.2 * 0.4) / np.sqrt(1.05))


def test_a_drawing_between_two_views_fits_their_blend_as_least_squares_says():
    rows = unit_rows(np.random.default_rng(3).normal(size=(5, 64))).astype(np.float32)
    drawing = unit_rows(rows[0] + rows[1])[None]
    model = StoredViews.from_message(pack_vectors(rows))
    weights = Ridge(0.05, fit_intercept=False).fit(rows.T, drawing[0]).coef_

    (fit,) = blended_fits(ViewVectors(drawing, drawing), [model])

    assert fit == pytest.approx(np.sqrt(weights @ rows @ drawing[0]), abs=0.005)
    assert fit > 0.95 > 0.8 > (rows @ drawing[0]).max()
