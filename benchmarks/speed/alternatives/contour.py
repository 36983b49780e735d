"""DAISY, PCA and the Fisher vector of a line drawing, beside scikit-image and scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from skimage.feature import daisy, fisher_vector
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks.speed.alternatives.inputs import prepared_meshes
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import core_milliseconds, heading, one_thread, ratio, row
from shapeseek.arrays import Floats
from shapeseek.parameters.contour import CLASSIC, PAPER, ContourParameters
from shapeseek_encoder.contour.coding import encode_drawings
from shapeseek_encoder.contour.views import view_cameras
from shapeseek_encoder.rendering.lines import draw_lines

_SETTINGS = {
    "The paper's: step 4, R = 15, Q = 3, 36 dimensions, K = 20": replace(
        PAPER, size=128, pca_size=36
    ),
    "classic's: step 8, R = 24, Q = 2, 32 dimensions, K = 48": CLASSIC,
}


def run(bench: Bench) -> None:
    heading(
        "DAISY + PCA + Fisher: core ms for a view of 128 px",
        *("Parameters", "Shapeseek", "scikit-image", "Ratio"),
    )
    cameras = view_cameras(CLASSIC)[::20]
    drawings = [
        ink / np.float32(255)
        for mesh in prepared_meshes(bench, 12)
        for ink in draw_lines(mesh, cameras, size=128, crease_angle=CLASSIC.crease_angle)
    ]
    for title, parameters in _SETTINGS.items():
        ours, theirs = _compare(drawings, parameters)
        row(title, ours, theirs, ratio(theirs, ours))


def _compare(drawings: Sequence[Floats], parameters: ContourParameters) -> tuple[float, float]:
    """Both use one vocabulary. scikit-image leaves out the grid points within R of the border."""

    def describe(ink: Floats) -> Floats:
        layout = (parameters.radius, parameters.rings, parameters.points, parameters.bins)
        descriptors = daisy(ink, parameters.step, *layout, normalization="l2")
        return descriptors.reshape(-1, descriptors.shape[-1])

    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        samples = np.vstack([describe(ink) for ink in drawings[::5]])
        pca = PCA(parameters.pca_size).fit(samples)
        mixture = GaussianMixture(
            parameters.components, covariance_type="diag", max_iter=3, random_state=0
        ).fit(pca.transform(samples))
    arrays = {
        "pca_basis": np.pad(pca.components_.T, ((0, 2), (0, 0))),  # ours end in y and x
        "pca_mean": pca.components_ @ pca.mean_,
        "weights": mixture.weights_,
        "means": mixture.means_,
        "variances": mixture.covariances_,
    }
    vocabulary = {name: np.ascontiguousarray(each, np.float32) for name, each in arrays.items()}
    ours = core_milliseconds(
        lambda inks: encode_drawings(inks, parameters, vocabulary), [drawings] * 3
    )
    theirs = core_milliseconds(
        lambda ink: fisher_vector(pca.transform(describe(ink)), mixture, improved=True), drawings
    )
    return ours / len(drawings), theirs
