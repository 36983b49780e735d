import numpy as np

from shapeseek.parameters.contour import CLASSIC, PAPER
from shapeseek_encoder.contour.views import view_cameras
from shapeseek_encoder.rendering.cameras import camera


def largest_gap(cameras, wanted):
    """The furthest, in degrees, that any wanted camera must turn to become one of `cameras`."""
    traces = np.einsum("wij,cij->wc", wanted, cameras).max(axis=1)
    return np.degrees(np.arccos(np.clip((traces.min() - 1) / 2, -1, 1)))


USUAL = np.array(
    [camera(*angles) for angles in np.random.default_rng(0).random((200, 2)) * (360, 30)]
)


def test_the_paper_has_nine_rings_of_eighteen():
    elevations = np.degrees(np.arcsin(view_cameras(PAPER)[:, 2, 1])).round()
    assert elevations.tolist() == np.repeat(np.arange(-80, 81, 20), 18).tolist()


def test_the_files_up_and_the_guessed_up_are_both_covered_closely():
    pose = camera(70, 50)
    cameras = view_cameras(CLASSIC, pose)
    assert largest_gap(cameras, USUAL) < 13
    assert largest_gap(cameras, USUAL @ pose) < 13


def test_z_up_is_covered_without_a_guess():
    assert largest_gap(view_cameras(CLASSIC), USUAL @ camera(0, -90)) < 19


def test_a_guess_that_agrees_with_the_file_costs_no_views():
    assert len(view_cameras(CLASSIC, camera(90, 0))) == len(view_cameras(CLASSIC))
