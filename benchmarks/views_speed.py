"""CPU time of the words channel's three steps on ETH-80, with the parameters of paper-views.

python -m benchmarks.views_speed DATA_FOLDER
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.views_paper import KEYPOINTS, describe, fit_and_encode, read_eth80
from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.parameters.words import PAPER
from shapeseek_encoder.subjects import Photo
from shapeseek_encoder.words import local_features, sift
from shapeseek_encoder.words.codebooks import Quantiser
from shapeseek_encoder.words.pictures import photo_picture
from shapeseek_ranker.voting import vote

Item = TypeVar("Item")
SIZES = local_features.domain_sizes(PAPER)


def milliseconds(work: Callable[[Item], object], items: Sequence[Item]) -> float:
    """Mean CPU time for an item, once the code is loaded."""
    work(items[0])
    start = time.process_time()
    for item in items:
        work(item)
    return 1000 * (time.process_time() - start) / len(items)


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

    theirs = milliseconds(pool, ready)
    ours = milliseconds(lambda view: sift.describe(*view, sizes=SIZES), views)
    print(f"DSP-SIFT, {name}: {ours:.2f} ms a view, OpenCV {theirs:.1f} ms, {theirs / ours:.1f}×")


def time_description(photos: Sequence[Photo]) -> None:
    large = [photo_picture(photo, KEYPOINTS) for photo in photos]
    compare_pooling("keypoints", [(p.brightness, local_features.keypoint_frames(p)) for p in large])
    assert PAPER.grid is not None
    grid = partial(local_features.grid_frames, grid=PAPER.grid, cell=PAPER.cell)
    small = [photo_picture(photo, PAPER) for photo in photos]
    compare_pooling("dense grid", [(picture.brightness, grid(picture)) for picture in small])


def time_quantisation(objects: Sequence[Floats], vocabulary: Arrays) -> None:
    """Compare with FLANN's randomised k-d trees, the index of the usual approximate k-means."""
    exact = Quantiser(vocabulary)
    print(f"Quantisation, matrix product: {milliseconds(exact, objects):.1f} ms an object")
    codebooks = vocabulary["codebooks"].astype(np.float32)
    forests = [cv2.flann.Index(words, {"algorithm": 1, "trees": 4}) for words in codebooks]

    def approximate(descriptors: Floats, checks: int) -> Integers:
        return np.hstack(
            [f.knnSearch(descriptors, 1, params={"checks": checks})[0] for f in forests]
        )

    for checks in (8, 32):
        cost = milliseconds(partial(approximate, checks=checks), objects)
        right = np.mean(approximate(objects[0], checks) == exact(objects[0]))
        print(f"Quantisation, FLANN with {checks} checks: {cost:.1f} ms, {right:.0%} exact")


def main(data: Path) -> None:
    objects, _ = read_eth80(data)
    time_description([photos[20] for photos in objects])
    described = describe(objects, PAPER)
    models, vocabulary = fit_and_encode(described, PAPER, seed=0)
    time_quantisation([np.concatenate(views) for views in described[::4]], vocabulary)
    cost = milliseconds(lambda query: vote(query, models, vocabulary, merging="bayes"), models)
    print(f"Bayes vote of a 41-view query on {len(models)} objects: {cost:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eth80/")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(parser.parse_args().data)
