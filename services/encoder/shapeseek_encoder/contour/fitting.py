"""Fit the contour channel's vocabulary: PCA, the mixture or the words, and the projection."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from shapeseek.arrays import Arrays, Floats
from shapeseek.errors import InvalidInputError
from shapeseek.parameters.contour import ContourParameters
from shapeseek_encoder.contour.coding import encode_drawings
from shapeseek_encoder.contour.descriptors import fit_pca, matching_pairs
from shapeseek_encoder.contour.projection import differences_from_group, fit_projection
from shapeseek_encoder.contour.redrawing import outline, wobble
from shapeseek_encoder.contour.views import view_cameras
from shapeseek_encoder.rendering.lines import draw_lines
from shapeseek_encoder.strokes import normalise_strokes
from shapeseek_encoder.subjects import Mesh

FEWEST_MESHES = 10
_DESCRIBED_DRAWINGS = 400
_CLUSTERED_DESCRIPTORS = 40_000
_VIEW_WEIGHT = 0.5  # What varies among sketches matters more to keep than what varies among views.


def fit(
    parameters: ContourParameters,
    meshes: Sequence[Mesh],
    sketches: Iterable[Floats] = (),
    *,
    mesh_kinds: Sequence[str] = (),
    sketch_kinds: Sequence[str] = (),
    view_count: int = 4000,
    seed: int = 0,
) -> Arrays:
    """Fit a vocabulary for `ContourEncoder`. The same input gives the same result.

    Args:
        parameters: The channel's parameters.
        meshes: Prepared meshes.
        sketches: Ink images (H, W). Without any, wobbly copies of the views stand in for them.
        mesh_kinds: A label for each mesh, if known. Only a discriminative projection uses labels.
        sketch_kinds: A label for each sketch, if known.
        view_count: About how many views to learn from, over all the meshes.
        seed: Chooses the views, the wobbles and the descriptors that are clustered.
    """
    if len(meshes) < FEWEST_MESHES:
        raise InvalidInputError(
            f"fitting a contour vocabulary needs at least {FEWEST_MESHES} meshes, not "
            f"{len(meshes)}: give more at once, or use the preset classic, which comes with one"
        )
    random = np.random.default_rng(seed)
    views, view_groups = _draw_views(parameters, meshes, mesh_kinds, view_count, random)
    drawn = [normalise_strokes(ink, size=parameters.size, width=1) for ink in sketches]
    vocabulary = _fit_coding(parameters, views + drawn, random)

    encode = partial(encode_drawings, parameters=parameters, vocabulary=vocabulary)
    view_codes = encode(views)
    wobbly_codes = encode(wobble(view, random) for view in views)
    sketch_codes = encode(drawn) if drawn else wobbly_codes
    differences: list[Floats] = []
    if parameters.discriminative:
        differences.append(wobbly_codes - view_codes)
        if mesh_kinds:
            differences.append(differences_from_group(view_codes, view_groups))
        if drawn:
            differences.append(encode(wobble(ink, random) for ink in drawn) - sketch_codes)
            differences.append(encode(outline(ink) for ink in drawn) - sketch_codes)
        if sketch_kinds:
            differences.append(differences_from_group(sketch_codes, sketch_kinds))

    view_mean, sketch_mean = view_codes.mean(axis=0), sketch_codes.mean(axis=0)
    centred = np.vstack([_VIEW_WEIGHT * (view_codes - view_mean), sketch_codes - sketch_mean])
    projection = fit_projection(centred, differences, dimensions=parameters.dimensions)
    return {
        **vocabulary,
        "view_mean": view_mean,
        "sketch_mean": sketch_mean,
        "projection": (projection / np.abs(projection).max()).astype(np.float16),
    }


def _draw_views(
    parameters: ContourParameters,
    meshes: Sequence[Mesh],
    kinds: Sequence[str],
    count: int,
    random: np.random.Generator,
) -> tuple[list[Floats], list[str]]:
    """Ink images of some views of each mesh, and their groups: one kind seen by one camera."""
    cameras = view_cameras(parameters)
    each = min(max(count // len(meshes), 1), len(cameras))
    chosen_for_kind: dict[str, list[int]] = {}
    views: list[Floats] = []
    groups: list[str] = []
    for index, mesh in enumerate(meshes):
        kind = kinds[index] if kinds else str(index)
        chosen = chosen_for_kind.setdefault(kind, list(random.permutation(len(cameras))[:each]))
        drawings = draw_lines(
            mesh, cameras[chosen], size=parameters.size, crease_angle=parameters.crease_angle
        )
        views.extend(drawings / np.float32(255))
        groups.extend(f"{camera} {kind}" for camera in chosen)
    return views, groups


def _fit_coding(
    parameters: ContourParameters, drawings: Sequence[Floats], random: np.random.Generator
) -> Arrays:
    """Everything that `encode_drawings` needs."""
    chosen = [drawings[index] for index in random.permutation(len(drawings))[:_DESCRIBED_DRAWINGS]]
    first, second = matching_pairs(chosen, [wobble(ink, random) for ink in chosen], parameters)
    basis = fit_pca(first, second, parameters)
    shortened = random.permutation(np.vstack([first, second]) @ basis)[:_CLUSTERED_DESCRIPTORS]
    mean = shortened.mean(axis=0)
    return {"pca_basis": basis, "pca_mean": mean, **_cluster(parameters, shortened - mean)}


def _cluster(parameters: ContourParameters, descriptors: Floats) -> Arrays:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    # Retrieval stops improving long before either converges.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if parameters.coding == "bag":
            words = KMeans(parameters.words, init="random", n_init=1, max_iter=15, random_state=0)
            return {"centres": words.fit(descriptors).cluster_centers_}
        mixture = GaussianMixture(
            parameters.components,
            covariance_type="diag",
            reg_covar=1e-5,
            max_iter=25,
            init_params="k-means++",
            random_state=0,
        ).fit(descriptors)
    return {
        "weights": mixture.weights_.astype(np.float32),
        "means": mixture.means_.astype(np.float32),
        "variances": mixture.covariances_.astype(np.float32),
    }
