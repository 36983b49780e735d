"""A drawing's local descriptors, and the PCA that shortens them (sketch paper, section 2.2.2).

Departure: the paper's equations 6 to 13 weigh the histograms of one descriptor. This is ordinary
PCA over many descriptors, which is what its experiments describe.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numba import njit

from shapeseek.arrays import Booleans, Floats
from shapeseek.parameters.contour import ContourParameters
from shapeseek_encoder.contour.daisy import Layout, daisy_layout, orientation_maps, sample_daisy

_FAINT = 0.15  # Of the strongest descriptor's gradient. Fainter ones describe blank paper.
_TINY = np.float32(1e-12)
_ENOUGH_VARIANCE = 0.85
_MATCHES_FOUND = 0.95


def drawing_maps(ink: Floats, parameters: ContourParameters) -> Floats:
    """The orientation maps (C, H, C) that the descriptors of ink (S, S) are sampled from."""
    maps = orientation_maps(
        ink, bins=parameters.bins, signed=parameters.signed, cell=parameters.cell
    )
    if parameters.saturation:
        maps /= maps.sum(axis=1, keepdims=True) + np.float32(parameters.saturation)
    return maps


def describe(ink: Floats, parameters: ContourParameters) -> tuple[Floats, Booleans]:
    """The descriptors of the grid points near ink, and which of all the points (G,) those are.

    They are (N, S·H + 2), ending in y and x.
    """
    maps = drawing_maps(ink, parameters)
    daisies = sample_daisy(maps, _layout(len(maps), parameters))
    inked = _normalise(daisies, parameters.square_root)
    return np.hstack([daisies.T, _positions(_grid(len(maps), parameters))])[inked], inked


class Shortener:
    """Describes a drawing as `describe` does, in the L dimensions of a PCA."""

    def __init__(self, parameters: ContourParameters, basis: Floats, mean: Floats) -> None:
        cells = parameters.size // parameters.cell
        self._layout = _layout(cells, parameters)
        self._square_root = parameters.square_root
        self._basis = np.ascontiguousarray(basis[:-2], np.float32)
        self._offsets = _positions(_grid(cells, parameters)) @ basis[-2:] - mean

    def __call__(self, maps: Floats) -> Floats:
        """From `drawing_maps` to (N, L)."""
        return _shorten(maps, self._layout, self._square_root, self._basis, self._offsets)


@njit(cache=True, nogil=True, fastmath=True)
def _shorten(
    maps: Floats, layout: Layout, square_root: bool, basis: Floats, offsets: Floats
) -> Floats:
    daisies = sample_daisy(maps, layout)
    inked = np.flatnonzero(_normalise(daisies, square_root))
    shortened = daisies.T @ basis
    for row, point in enumerate(inked):
        for i in range(basis.shape[1]):
            shortened[row, i] = shortened[point, i] + offsets[point, i]
    return shortened[: len(inked)]


def _layout(cells: int, parameters: ContourParameters) -> Layout:
    return daisy_layout(
        cells,
        _grid(cells, parameters),
        radius=parameters.radius / parameters.cell,
        rings=parameters.rings,
        points=parameters.points,
    )


def _grid(cells: int, parameters: ContourParameters) -> range:
    step = parameters.step // parameters.cell
    return range(step // 2, cells, step)


@cache
def _positions(along: range) -> Floats:
    """The y and x (G, 2) of each grid point, from −1 to 1."""
    centres = np.stack(np.meshgrid(along, along, indexing="ij"), axis=-1).reshape(-1, 2)
    return ((2 * centres + 1) / along.stop - 1).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _normalise(daisies: Floats, square_root: bool) -> Booleans:
    """Give columns (D, G) length 1 in place, and say which were not faint."""
    size, count = daisies.shape
    strength, squares = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for row in range(size):
        for i in range(count):
            strength[i] += daisies[row, i]
            squares[i] += daisies[row, i] * daisies[row, i]
    scales = np.float32(1) / np.maximum(strength if square_root else np.sqrt(squares), _TINY)
    for row in range(size):
        for i in range(count):
            scaled = daisies[row, i] * scales[i]
            daisies[row, i] = np.sqrt(scaled) if square_root else scaled
    return strength >= _FAINT * strength.max()


def matching_pairs(
    drawings: Iterable[Floats], redrawn: Iterable[Floats], parameters: ContourParameters
) -> tuple[Floats, Floats]:
    """The descriptors (M, S·H + 2) at the same points of drawings (S, S) and of their copies."""
    firsts, seconds = [], []
    for drawing, copy in zip(drawings, redrawn, strict=True):
        first, in_first = describe(drawing, parameters)
        second, in_second = describe(copy, parameters)
        firsts.append(first[in_second[in_first]])
        seconds.append(second[in_first[in_second]])
    return np.vstack(firsts), np.vstack(seconds)


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The variances (D,) of rows (N, D), largest first, and their axes (D, D) as columns."""
    variances, axes = np.linalg.eigh(np.cov(rows, rowvar=False))
    return variances[::-1], axes[:, ::-1].astype(np.float32)


def matching_errors(first: Floats, second: Floats) -> Floats:
    """The training error (D,) of the first 1, 2, ... D columns of matching rows (M, D).

    The paper does not define its error. This is the usual one for descriptors (Winder and Brown
    2007): the share of false pairs that pass the distance which 95% of true pairs pass.
    """
    strangers = np.random.default_rng(0).permutation(second)
    true_distances = np.cumsum((first - second) ** 2, axis=1)
    false_distances = np.cumsum((first - strangers) ** 2, axis=1)
    return (false_distances <= np.quantile(true_distances, _MATCHES_FOUND, axis=0)).mean(axis=0)


def choose_pca_size(variances: Floats, errors: Floats) -> int:
    """Of the sizes that keep 85% of the variance (equation 12), the one with the lowest error."""
    smallest = int(np.searchsorted(np.cumsum(variances), _ENOUGH_VARIANCE * variances.sum()))
    return smallest + int(errors[smallest:].argmin()) + 1


def fit_pca(first: Floats, second: Floats, parameters: ContourParameters) -> Floats:
    """The matrix (S·H + 2, L or L + 2) that shortens descriptors, from `matching_pairs`."""
    first, second, positions = first[:, :-2], second[:, :-2], first[:, -2:]
    variances, axes = principal_axes(np.vstack([first, second]))
    size = parameters.pca_size or choose_pca_size(
        variances, matching_errors(first @ axes, second @ axes)
    )
    basis = np.pad(axes[:, :size], ((0, 2), (0, 2 if parameters.position_weight else 0)))
    if parameters.position_weight:
        scale = parameters.position_weight * np.sqrt(variances[0]) / positions.std()
        basis[-2:, -2:] = scale * np.eye(2)
    return basis
