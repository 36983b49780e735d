import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import daisy

from shapeseek.arrays import unit_rows
from shapeseek_encoder.contour.daisy import (
    daisy_layout,
    orientation_maps,
    sample_daisy,
    variant_maps,
)


def scribble():
    """Lines far enough from the border that it does not matter how the border is treated."""
    corners = np.random.default_rng(0).integers(44, 116, (8, 2), dtype=np.int32)
    return cv2.polylines(np.zeros((160, 160), np.float32), [corners], False, 1)


def von_mises_maps(image, bins):
    """The orientation maps that scikit-image starts from, in place of the paper's equation 1."""
    across, down = np.diff(image, axis=1, append=0), np.diff(image, axis=0, append=0)
    angles = np.arctan2(down, across)[..., None] - (2 * np.pi * np.arange(bins) / bins - np.pi)
    return np.float32(np.exp(bins / np.pi * np.cos(angles)) * np.hypot(across, down)[..., None])


@pytest.mark.parametrize(
    ("radius", "rings", "points", "bins"), [(15, 3, 8, 8), (10, 3, 8, 4), (15, 2, 4, 8)]
)
def test_smoothing_and_layout_match_scikit_image(radius, rings, points, bins):
    expected = daisy(scribble(), 8, radius, rings, points, bins, normalization="off")
    maps, along = von_mises_maps(scribble(), bins).swapaxes(1, 2), range(radius, 160 - radius, 8)
    found = sample_daisy(
        maps.copy(), daisy_layout(160, along, radius=radius, rings=rings, points=points)
    ).T
    np.testing.assert_allclose(found, expected.reshape(found.shape), atol=1e-3 * expected.max())


def test_whole_descriptors_on_cells_are_close_to_scikit_images():
    smooth = ndimage.gaussian_filter(scribble(), 1.2)
    expected = daisy(smooth[2:, 2:], 8, 24, 3, 8, 8, normalization="off")
    expected = np.roll(expected.reshape(-1, 25, 8), 4, axis=2).reshape(-1, 200)  # Starts at −π.
    maps = orientation_maps(scribble(), bins=8, signed=True, cell=4)
    found = sample_daisy(maps, daisy_layout(40, range(6, 34, 2), radius=6, rings=3, points=8)).T
    inked = expected.sum(axis=1) > 0.15 * expected.sum(axis=1).max()
    assert (unit_rows(found) * unit_rows(expected)).sum(axis=1)[inked].mean() > 0.97


@pytest.mark.parametrize("signed", [True, False])
def test_orientation_maps_follow_equation_1(signed):
    across, down = (
        1.2**2 * ndimage.gaussian_filter(scribble(), 1.2, order, radius=3)
        for order in ((0, 1), (1, 0))
    )
    angles = np.arctan2(down, across)[..., None] * (1 if signed else 2) - np.arange(6) * np.pi / 3
    maps = np.hypot(across, down)[..., None] * np.maximum(np.cos(angles), 0)
    expected = maps.reshape(40, 4, 40, 4, 6).sum(axis=(1, 3)).swapaxes(1, 2)
    found = orientation_maps(scribble(), bins=6, signed=signed, cell=4)
    np.testing.assert_allclose(found, expected, rtol=0.01, atol=1e-4)


@pytest.mark.parametrize(("signed", "bins"), [(True, 8), (False, 6)])
def test_variants_have_the_maps_of_the_turned_and_mirrored_drawing(signed, bins):
    inks = [np.rot90(ink, turn) for turn in range(4) for ink in (scribble(), np.fliplr(scribble()))]
    expected = [orientation_maps(ink.copy(), bins=bins, signed=signed, cell=4) for ink in inks]
    found = variant_maps(expected[0], signed=signed, turns=4, mirror=True)
    np.testing.assert_allclose(found, expected, atol=1e-5)
