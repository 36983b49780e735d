import cv2
import numpy as np

from shapeseek_encoder.contour.redrawing import outline, wobble

FRAME = cv2.rectangle(np.zeros((128, 128), np.float32), (6, 20), (121, 107), 1)


def test_an_outline_loses_the_detail_inside():
    np.testing.assert_array_equal(outline(cv2.circle(FRAME.copy(), (64, 64), 20, 1)), FRAME)


def test_a_wobbly_copy_is_whole_and_near_but_not_the_same():
    copy = wobble(FRAME, np.random.default_rng(0))
    distances = cv2.distanceTransform((FRAME == 0).view(np.uint8), cv2.DIST_L2, 3)[copy > 0]
    assert 1 < distances.mean() < 8
    assert cv2.connectedComponents((copy == 0).view(np.uint8), connectivity=4)[0] == 3
