"""Fit the semantic vocabulary: domain means, a whitening and the direction of uprightness."""

from collections.abc import Iterable, Mapping
from itertools import cycle, product

import numpy as np

from shapeseek.arrays import Arrays, Floats, unit_rows
from shapeseek.parameters.semantic import SemanticParameters
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.semantic.pictures import sketch_picture, view_picture
from shapeseek_encoder.semantic.sizes import WIDTH
from shapeseek_encoder.semantic.space import whitening, within_covariance
from shapeseek_encoder.semantic.towers import ImageTower, TextTower
from shapeseek_encoder.semantic.weights import ensure_weights
from shapeseek_encoder.subjects import Mesh

_VARIANCE_FLOOR = 0.003  # As a share of all the variance within groups.
_UPSIDE_DOWN = camera(0, 180)
_ON_EACH_SIDE = [camera(0, 90) @ camera(azimuth, 0) for azimuth in (0, 90, 180, 270)]


def fit(
    parameters: SemanticParameters,
    *,
    meshes: Iterable[Mesh],
    standing: Iterable[Mesh],
    sketches: Mapping[str, Iterable[Floats]],
    threads: int,
) -> Arrays:
    """Fit on prepared meshes with Y up, and on ink images by the name of what they show.

    `meshes` should vary widely. `standing` are things that have only one right way up.
    """
    folder = ensure_weights(parameters)
    tower = ImageTower(folder, threads=threads)
    cameras = [camera(*angles) for angles in parameters.views]
    views = [tower.embed(view_picture(mesh, each) for each in cameras) for mesh in meshes]
    drawings = [
        tower.embed(sketch_picture(ink, stroke_width=parameters.stroke_width) for ink in inks)
        for inks in sketches.values()
    ]
    nuisance = (within_covariance(views) + within_covariance(drawings)) / 2
    return {
        "view_mean": np.concatenate(views).mean(axis=0),
        "sketch_mean": np.concatenate(drawings).mean(axis=0),
        "text_mean": TextTower(folder, threads=threads).embed(sketches.keys()).mean(axis=0),
        # Photos rank better as they are than about the mean of any other domain.
        "photo_mean": np.zeros(WIDTH, np.float32),
        "whitening": whitening(nuisance, floor=_VARIANCE_FLOOR).astype(np.float16),
        "uprightness": _uprightness(tower, standing, cameras),
    }


def _uprightness(tower: ImageTower, standing: Iterable[Mesh], cameras: list[Floats]) -> Floats:
    """The unit direction (768,) from things upside down or on a side to the same things upright."""
    total = np.zeros(WIDTH, np.float32)
    for mesh, (side, each) in zip(standing, cycle(product(_ON_EACH_SIDE, cameras))):
        turns = (each, each @ _UPSIDE_DOWN, each @ side)
        upright, *fallen = tower.embed(view_picture(mesh, turn) for turn in turns)
        total += upright - np.mean(fallen, axis=0)
    return unit_rows(total)
