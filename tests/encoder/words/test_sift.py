import cv2
import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek_encoder.words.sift import describe, mirror

PLAIN = np.array([1.0])
POOLED = np.linspace(0.5, 2, 5)


def texture(seed=0, blur=4):
    noise = np.random.default_rng(seed).random((192, 192), np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), blur), None, 0, 1, cv2.NORM_MINMAX)


def random_frames(count, *, turned):
    random = np.random.default_rng(1)
    return random.uniform([70, 70, 4, 0], [120, 120, 9, 2 * np.pi * turned], (count, 4))


def raw_sift(image, x, y, cell, angle):
    """Lowe's histogram before normalisation, pixel by pixel, in units of the cell."""
    down, across = np.gradient(cv2.GaussianBlur(image, (0, 0), cell / 10))
    rows, columns = np.indices(image.shape)
    position = (columns - x + 1j * (rows - y)) * np.exp(-1j * angle) / cell
    near = abs(position) < 4
    position, gradient = position[near], (across + 1j * down)[near] * np.exp(-1j * angle)
    centres = np.arange(4)[:, None] - 1.5
    in_row = np.maximum(1 - abs(position.imag - centres), 0)
    in_column = np.maximum(1 - abs(position.real - centres), 0)
    from_bin = np.angle(gradient * np.exp(-1j * np.pi / 4 * np.arange(8)[:, None]))
    in_bin = np.maximum(1 - abs(from_bin) / (np.pi / 4), 0)
    weight = abs(gradient) * np.exp(-(abs(position) ** 2) / 8) / cell
    return np.einsum("rp,cp,bp->rcb", in_row, in_column, in_bin * weight).ravel()


def likeness(one, other):
    return np.einsum("ij,ij->i", unit_rows(one), unit_rows(other))


@pytest.mark.parametrize(("turned", "least"), [(False, 0.98), (True, 0.96)])
@pytest.mark.parametrize("sizes", [PLAIN, POOLED])
def test_descriptors_match_equation_one_read_pixel_by_pixel(sizes, turned, least):
    image, frames = texture(), random_frames(8, turned=turned)
    raw = [sum(raw_sift(image, x, y, cell * s, a) for s in sizes) for x, y, cell, a in frames]
    expected = np.minimum(unit_rows(np.array(raw)), 0.2)
    assert likeness(describe(image, frames, sizes=sizes), expected).min() > least


def test_one_size_is_opencvs_sift():
    image, frames = texture(), random_frames(20, turned=True)
    keypoints = [cv2.KeyPoint(x, y, cell / 1.5, np.degrees(angle)) for x, y, cell, angle in frames]
    _, theirs = cv2.SIFT.create().compute(cv2.convertScaleAbs(image, alpha=255), keypoints)
    # OpenCV counts its bins the other way round.
    theirs = theirs.reshape(-1, 16, 8)[..., -np.arange(8)].reshape(-1, 128)
    assert likeness(describe(image, frames, sizes=PLAIN), theirs).min() > 0.95


def test_pooling_forgives_a_wrong_scale():
    image, frames = texture(), random_frames(30, turned=False)
    wrong = frames * [1, 1, 1.5, 1]
    plain, pooled = (
        likeness(describe(image, frames, sizes=sizes), describe(image, wrong, sizes=sizes)).mean()
        for sizes in (PLAIN, POOLED)
    )
    assert 1 - pooled < (1 - plain) / 2


def test_mirror_gives_the_descriptors_of_the_reflected_image():
    image, frames = texture(), random_frames(10, turned=True)
    reflected = describe(image[::-1].copy(), frames * [1, -1, 1, -1] + [0, 191, 0, 0], sizes=POOLED)
    assert mirror(describe(image, frames, sizes=POOLED)) == pytest.approx(reflected, abs=1e-3)


def test_brightness_and_contrast_do_not_matter():
    image, frames = texture(), random_frames(10, turned=True)
    dim = describe(0.3 * image + 0.2, frames, sizes=POOLED)
    assert dim == pytest.approx(describe(image, frames, sizes=POOLED), abs=1e-4)


def test_blank_domains_and_frames_outside_the_image_give_zeros():
    blank = np.full((192, 192), 0.7, np.float32)
    assert not describe(blank, random_frames(3, turned=True), sizes=POOLED).any()
    assert not describe(texture(), np.array([[-500.0, 900, 4, -1e-20]]), sizes=POOLED).any()
    assert describe(texture(), np.zeros((0, 4)), sizes=POOLED).shape == (0, 128)
