import numpy as np
import pytest
import trimesh

from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.semantic.pictures import (
    photo_picture,
    sketch_picture,
    typical_pictures,
    view_picture,
)
from shapeseek_encoder.subjects import Mesh, Photo

RED = (255, 0, 0)


def extent(picture):
    """Height and width of all that is not white."""
    return tuple(np.ptp(np.nonzero((picture < 128).any(axis=2)), axis=1) + 1)


def test_a_view_keeps_the_colours_of_the_mesh():
    box = trimesh.creation.box()
    mesh = prepare(Mesh(box.vertices, box.faces, np.full((12, 3), RED, np.uint8)))
    picture = view_picture(mesh, camera(30, 20))
    assert picture[0, 0].tolist() == [255, 255, 255]
    assert (picture[112, 112] > 64).tolist() == [True, False, False]


@pytest.mark.parametrize("pen", [1, 3, 9])
def test_strokes_get_one_width_whatever_the_pen(pen):
    ink = np.zeros((400, 400), np.float32)
    ink[50:350, 100 : 100 + pen] = 1
    darkness = 1 - sketch_picture(ink, stroke_width=3)[112, :, 0] / 255
    assert darkness.sum() == pytest.approx(3, abs=0.6)


def test_a_photo_keeps_its_proportions():
    assert extent(photo_picture(Photo("wide", np.zeros((100, 400, 3), np.uint8)))) == (56, 224)
    assert extent(photo_picture(Photo("thin", np.zeros((2000, 1, 3), np.uint8)))) == (224, 1)


def test_a_mask_cuts_the_object_out():
    mask = np.zeros((300, 300), bool)
    mask[10:110, 200:250] = True
    assert extent(photo_picture(Photo("dark", np.zeros((300, 300, 3), np.uint8), mask))) == (
        202,
        101,
    )


def test_repeated_photos_are_encoded_once_and_the_commonest_comes_first():
    left, right = np.full((2, 224, 224, 3), 255, np.uint8)
    left[:, :112] = right[:, 112:] = 0
    assert typical_pictures([left, right, right, left, right], count=5).tolist() == [1, 0]
