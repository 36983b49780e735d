import cv2
import numpy as np
import pytest
import trimesh

from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.lines import draw_lines
from shapeseek_encoder.subjects import Mesh
from tests.support.shapes import prepared


def draw(mesh, azimuth=0, elevation=0, crease_angle=50):
    cameras = camera(azimuth, elevation)[None]
    return draw_lines(mesh, cameras, size=128, crease_angle=crease_angle)[0] > 0


def regions(drawing):
    """How many areas of paper the lines enclose."""
    _, _, stats, _ = cv2.connectedComponentsWithStats((~drawing).view(np.uint8), connectivity=4)
    return int((stats[1:, cv2.CC_STAT_AREA] > 10).sum()) - 1


def furthest_apart(one, other):
    return max(
        cv2.distanceTransform((~a).view(np.uint8), cv2.DIST_L2, 3)[b].max()
        for a, b in ((one, other), (other, one))
    )


def test_a_ball_is_a_circle():
    rows, columns = np.nonzero(draw(prepared(trimesh.creation.icosphere(3))))
    np.testing.assert_allclose(np.hypot(rows - 63, columns - 63), 57, atol=1.5)


@pytest.mark.parametrize(("crease_angle", "faces"), [(50, 3), (120, 1)])
def test_a_cube_has_creases_only_above_the_crease_angle(crease_angle, faces):
    assert regions(draw(prepared(trimesh.creation.box()), 35, 25, crease_angle)) == faces


def test_a_parallel_face_in_front_has_an_occluding_contour():
    knob = trimesh.creation.box((0.4, 0.4, 0.4)).apply_translation((0, 0, 0.6))
    assert regions(draw(prepared(trimesh.creation.box() + knob))) == 2


def test_a_soup_with_mixed_winding_draws_like_the_clean_mesh():
    mesh = prepared(trimesh.creation.torus(1, 0.4))
    corners = mesh.vertices[mesh.faces]
    corners[::2] = corners[::2, ::-1]
    soup = Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners), dtype=np.int32).reshape(-1, 3))
    assert np.sum(draw(soup, 20, 50) != draw(mesh, 20, 50)) <= 4


@pytest.mark.parametrize(
    ("coarse", "fine"),
    [
        (trimesh.creation.cylinder(1, 3, 20), trimesh.creation.cylinder(1, 3, 400)),
        (trimesh.creation.icosphere(2), trimesh.creation.icosphere(6)),
    ],
    ids=["cylinder", "ball"],
)
def test_coarse_and_fine_versions_draw_alike(coarse, fine):
    assert furthest_apart(draw(prepared(coarse), 40, 20), draw(prepared(fine), 40, 20)) < 3


def test_a_flat_plate_seen_edge_on_is_a_line():
    square = np.float32([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1]])
    rows, columns = np.nonzero(draw(Mesh(square, np.int32([[0, 1, 2], [0, 2, 3]]))))
    assert np.ptp(rows) <= 2
    assert np.ptp(columns) == pytest.approx(115, abs=2)


def test_a_wire_thinner_than_a_pixel_is_unbroken():
    wire = draw(prepared(trimesh.creation.cylinder(0.0005, 1)), 60, 30)
    assert cv2.connectedComponents(wire.view(np.uint8))[0] == 2
    assert np.ptp(np.nonzero(wire)[1]) > 110
