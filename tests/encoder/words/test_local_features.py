from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh

from shapeseek.parameters.words import CLASSIC, PAPER
from shapeseek_encoder.subjects import Photo
from shapeseek_encoder.words.local_features import describe_picture, distinct_pictures
from shapeseek_encoder.words.pictures import mesh_pictures, photo_picture
from tests.support.shapes import lump, prepared

NOISE = cv2.GaussianBlur(np.random.default_rng(0).random((112, 112)), (0, 0), 3)
PIXELS = np.dstack([cv2.normalize(NOISE, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)] * 3)
MASK = np.tri(112, k=30, dtype=bool)
RING = range(12, 24)  # the views around the longest axis


def described(parameters, move=lambda image: image):
    photo = Photo("noise", move(PIXELS).copy(), move(MASK).copy())
    return describe_picture(photo_picture(photo, parameters), parameters)


def best_matches(one, other):
    return (one @ other.T).max(axis=1)


@pytest.mark.parametrize("move", [np.rot90, np.fliplr, np.flipud, lambda a: a.swapaxes(0, 1)])
def test_a_folded_grid_ignores_quarter_turns_and_mirroring(move):
    original, moved = described(CLASSIC), described(CLASSIC, move)
    assert len(moved) == len(original) > 50
    assert best_matches(moved, original).min() > 0.999


def test_an_upright_grid_does_not():
    assert np.median(best_matches(described(PAPER, np.rot90), described(PAPER))) < 0.95


def test_keypoints_turn_with_the_photo():
    keypoints = replace(PAPER, grid=None)
    assert np.median(best_matches(described(keypoints, np.rot90), described(keypoints))) > 0.99


def test_a_turned_shape_keeps_fewer_views_than_an_uneven_one():
    cone = mesh_pictures(prepared(trimesh.creation.cone(1, 4, sections=64)), CLASSIC)
    uneven = mesh_pictures(prepared(lump()), CLASSIC)
    assert len(distinct_pictures(uneven, CLASSIC)) == 36
    # The ring around the cone's axis has one view from above and one from below.
    assert [view for view in distinct_pictures(cone, CLASSIC) if view in RING] == list(RING[:2])
    assert len(distinct_pictures(cone, replace(CLASSIC, view_similarity=None))) == 36
