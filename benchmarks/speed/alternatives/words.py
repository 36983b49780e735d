"""The words channel of paper-views on ETH-80, beside OpenCV's SIFT and FLANN."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice

import cv2
import numpy as np

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import core_milliseconds, heading, one_thread, ratio, row
from benchmarks.views_paper import KEYPOINTS, describe, fit_and_encode, read_eth80
from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.features import Words
from shapeseek.parameters.words import PAPER
from shapeseek_encoder.subjects import Photo
from shapeseek_encoder.words import local_features, sift
from shapeseek_encoder.words.codebooks import Quantiser
from shapeseek_encoder.words.pictures import photo_picture
from shapeseek_ranker.voting import vote, weigh

_OBJECTS = 20
SIZES = local_features.domain_sizes(PAPER)


def opencv_keypoint(x: float, y: float, cell: float, angle: float) -> cv2.KeyPoint:
    """Name the pyramid level too. Without it OpenCV reads every size at full resolution."""
    size = cell / local_features.CELL_PER_KEYPOINT_SIZE
    octave, layer = divmod(max(round(3 * np.log2(size / 3.2)), 0), 3)
    return cv2.KeyPoint(x, y, size, np.degrees(angle), 0, octave | layer << 8)


def compare_pooling(name: str, views: Sequence[tuple[Floats, Floats]]) -> None:
    """Views are images with their frames. OpenCV gets all sizes in one call, made ready before."""
    opencv = cv2.SIFT.create()
    ready = [
        (
            cv2.convertScaleAbs(image, alpha=255),
            [opencv_keypoint(x, y, cell * s, angle) for x, y, cell, angle in frames for s in SIZES],
        )
        for image, frames in views
    ]

    def pool(view: tuple[cv2.typing.MatLike, list[cv2.KeyPoint]]) -> Floats:
        descriptors = np.asarray(opencv.compute(*view)[1])
        return unit_rows(descriptors.reshape(-1, len(SIZES), sift.DIMENSIONS).sum(axis=1))

    theirs = core_milliseconds(pool, ready)
    ours = core_milliseconds(lambda view: sift.describe(*view, sizes=SIZES), views)
    row(f"DSP-SIFT of a view, {name}", ours, "OpenCV's SIFT, pooled", theirs, ratio(theirs, ours))


def time_description(photos: Sequence[Photo]) -> None:
    large = [photo_picture(photo, KEYPOINTS) for photo in photos]
    compare_pooling(
        "at keypoints", [(p.brightness, local_features.keypoint_frames(p)) for p in large]
    )
    assert PAPER.grid is not None
    grid = partial(local_features.grid_frames, grid=PAPER.grid, cell=PAPER.cell)
    small = [photo_picture(photo, PAPER) for photo in photos]
    compare_pooling("on the grid", [(picture.brightness, grid(picture)) for picture in small])


def time_quantisation(objects: Sequence[Floats], vocabulary: Arrays) -> None:
    """Compare with FLANN's randomised k-d trees, the index of the usual approximate k-means."""
    exact = Quantiser(vocabulary)
    ours = core_milliseconds(exact, objects)
    codebooks = vocabulary["codebooks"].astype(np.float32)
    forests = [cv2.flann.Index(words, {"algorithm": 1, "trees": 4}) for words in codebooks]

    def approximate(descriptors: Floats, checks: int) -> Integers:
        return np.hstack(
            [f.knnSearch(descriptors, 1, params={"checks": checks})[0] for f in forests]
        )

    for checks in (8, 32):
        cost = core_milliseconds(partial(approximate, checks=checks), objects)
        right = np.mean(approximate(objects[0], checks) == exact(objects[0]))
        other = f"FLANN, which finds {right:.0%} of the nearest words"
        row("Quantising 41 views, exactly", ours, other, cost, ratio(cost, ours))


def time_vote(models: Sequence[Words], vocabulary: Arrays, *, objects: int) -> None:
    """The models are repeated to make up the whole set. The ranker keeps them weighed."""
    library = [weigh(words, vocabulary) for words in islice(cycle(models), objects)]
    cost = core_milliseconds(
        lambda query: vote(weigh(query, vocabulary), library, vocabulary, merging="bayes"), models
    )
    row(f"Bayes vote of 41 views on {objects} objects", cost, None, None, None)


def run(bench: Bench) -> None:
    heading("Visual words: core ms", "Step", "Shapeseek", "Alternative", "Its ms", "Ratio")
    everything, _ = read_eth80(bench.data)
    objects = everything[:: len(everything) // bench.repeats(_OBJECTS)]
    time_description([photos[20] for photos in objects])
    with one_thread():
        described = describe(objects, PAPER)
        models, vocabulary = fit_and_encode(described, PAPER, seed=0)
    time_quantisation([np.concatenate(views) for views in described], vocabulary)
    time_vote(models, vocabulary, objects=len(everything))
