import cv2
import numpy as np
import pytest

from shapeseek.errors import InvalidInputError
from shapeseek_encoder.strokes import normalise_strokes

HOUSE = np.array([[0, 1], [0, 0.4], [0.4, 0], [0.8, 0.4], [0.8, 1]])


def house(side=400, pen=2, corner=(40, 40), darkness=1.0):
    ink = np.zeros((side + 300, side + 500), np.float32)
    cv2.polylines(ink, [np.int32(HOUSE * side + corner)], True, darkness, pen)
    return ink


def distance_to(strokes):
    return cv2.distanceTransform((strokes == 0).view(np.uint8), cv2.DIST_L2, 3)


def test_the_drawing_is_centred_and_fills_the_frame():
    rows, columns = np.nonzero(normalise_strokes(house(), size=128, width=1))
    np.testing.assert_allclose([rows.min(), rows.max()], [6, 121], atol=1)
    np.testing.assert_allclose([columns.min(), columns.max()], [18, 109], atol=1)


@pytest.mark.parametrize(
    "changes",
    [
        {"corner": (400, 250)},
        {"side": 3000, "pen": 1},
        {"side": 50, "pen": 1},
        {"pen": 16},
        {"darkness": 0.2},
    ],
    ids=["moved", "huge", "tiny", "marker", "faint"],
)
def test_place_size_and_pen_do_not_matter(changes):
    usual = normalise_strokes(house(), size=128, width=1)
    changed = normalise_strokes(house(**changes), size=128, width=1)
    assert distance_to(usual)[changed > 0].max() < 4
    assert distance_to(changed)[usual > 0].max() < 4
    assert changed.sum() == pytest.approx(usual.sum(), rel=0.25)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_strokes_get_the_width_asked_for(width):
    assert normalise_strokes(house(pen=12), size=128, width=width)[90].sum() == 2 * width


def test_a_filled_area_stays_filled():
    disc = cv2.circle(np.zeros((200, 200), np.float32), (100, 100), 80, 1, -1)
    assert normalise_strokes(disc, size=128, width=1)[35:93, 35:93].all()


def test_a_single_straight_line_survives():
    ink = np.zeros((50, 2000), np.float32)
    ink[20] = 1
    assert normalise_strokes(ink, size=128, width=1).sum() == 115


def test_blank_paper_is_refused():
    with pytest.raises(InvalidInputError, match="blank"):
        normalise_strokes(np.zeros((64, 64), np.float32), size=128, width=1)
