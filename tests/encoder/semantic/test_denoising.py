import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek_encoder.semantic.denoising import Denoiser, fit

DIMENSIONS = 24


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def test_the_filter_is_wieners(random):
    classes = [random.normal(size=(9, DIMENSIONS)) * np.arange(DIMENSIONS) for _ in range(6)]
    noise = sum(np.cov(each.T) for each in classes)
    signal = 0.003 * np.trace(noise) * np.eye(DIMENSIONS)
    assert fit(classes)["filter"] == pytest.approx(signal @ np.linalg.inv(signal + noise), abs=1e-3)


def test_a_habit_of_the_hand_stops_misleading_in_classes_never_seen(random):
    habit = unit_rows(random.normal(size=DIMENSIONS))
    seen, unseen = unit_rows(random.normal(size=(2, 40, DIMENSIONS)))

    def drawn(things):
        slips = 0.03 * random.normal(size=things.shape)
        return things + 2 * random.normal(size=(len(things), 1)) * habit + slips

    def share_right(sketches):
        return np.mean((sketches @ unseen.T).argmax(axis=1) == np.arange(len(unseen)))

    denoise = Denoiser(fit([drawn(np.tile(thing, (10, 1))) for thing in seen]))
    sketches = drawn(unseen)
    assert share_right(sketches) < 0.9
    assert share_right(denoise(sketches)) == 1
