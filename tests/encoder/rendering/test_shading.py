from dataclasses import replace

import numpy as np
import pytest
import trimesh

from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.shading import shade
from tests.support.shapes import prepared

BALL = prepared(trimesh.creation.icosphere(2))


def picture(mesh, azimuth=0, elevation=0):
    return shade(mesh, camera(azimuth, elevation)[None], size=96)[0].astype(int)


def test_alpha_is_the_antialiased_silhouette():
    image = picture(BALL)
    assert image[..., 3].sum() / 255 == pytest.approx(np.pi * (0.45 * 96) ** 2, rel=0.04)
    assert len(np.unique(image[..., 3])) == 5
    assert image[0, 0].tolist() == [255, 255, 255, 0]


def test_a_coarse_ball_is_smooth_and_lit_from_above():
    grey = picture(BALL)[..., 0]
    assert np.abs(np.diff(grey[28:68, 28:68])).max() <= 5
    assert grey[25, 48] > grey[70, 48] + 40


def test_the_faces_of_a_cube_stay_flat_and_distinct():
    grey = picture(prepared(trimesh.creation.box()), 45, 30)[..., 0]
    top, left, right = grey[20:28, 44:52], grey[50:58, 24:32], grey[50:58, 64:72]
    assert max(np.ptp(face) for face in (top, left, right)) <= 2
    assert min(top.mean(), left.mean()) > right.mean() + 15


def test_winding_does_not_matter():
    faces = BALL.faces.copy()
    faces[::2] = faces[::2, ::-1]
    assert np.abs(picture(replace(BALL, faces=faces), 20, 10) - picture(BALL, 20, 10)).max() <= 1


def test_faces_show_their_own_colours():
    above = BALL.vertices[BALL.faces][..., 1].mean(axis=1, keepdims=True) > 0
    image = picture(replace(BALL, colours=np.where(above, (200, 0, 0), (0, 0, 200)).astype("u1")))
    assert (image[25, 48] > 80).tolist() == [True, False, False, True]
    assert (image[65, 48] > 80).tolist() == [False, False, True, True]
