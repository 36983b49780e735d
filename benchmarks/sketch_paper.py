"""The sketch paper's comparisons, on every fourth SHREC'13 model and every fourth test sketch.

    python -m benchmarks.sketch_paper DATA_FOLDER [views] [coding] [descriptors] [timing] [dropping]

Rankings come from the ranker's second stage with every model a candidate. No service is started.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from skimage.feature import daisy

from shapeseek.arrays import Floats
from shapeseek.features import Features, ViewVectors
from shapeseek.parameters.contour import CLASSIC, PAPER, ContourParameters
from shapeseek.presets import PRESETS
from shapeseek.vocabulary import Vocabulary
from shapeseek_app.evaluation.metrics import mean_metrics, measure
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels
from shapeseek_encoder.contour.channel import ContourEncoder, summarise_views
from shapeseek_encoder.contour.descriptors import (
    choose_pca_size,
    describe,
    matching_errors,
    matching_pairs,
    principal_axes,
)
from shapeseek_encoder.contour.fitting import fit
from shapeseek_encoder.contour.redrawing import wobble
from shapeseek_encoder.contour.views import view_cameras
from shapeseek_encoder.distinct import key_views
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.reading.meshes import read_models
from shapeseek_encoder.rendering.lines import draw_lines
from shapeseek_encoder.vocabularies import shipped_vocabulary
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.ranking import Question, rank
from shapeseek_ranker.settings import SETTINGS, Reranking
from tests.support.candidates import candidates_of

EVERY_NTH = 4
RERANKINGS: dict[Reranking, str] = {
    "emr": "EMR",
    "manifold": "Manifold ranking",
    "none": "Distance",
}
# R, Q, T and H in the rows of the paper's table 2.
DAISIES = (
    *((15, 3, 8, 8), (15, 3, 4, 4), (15, 2, 4, 8), (15, 2, 4, 4)),
    *((10, 3, 8, 8), (10, 3, 8, 4), (5, 2, 8, 4), (5, 2, 4, 4)),
)

type Encoded = tuple[list[Floats], list[ViewVectors]]
"""The vectors of all the views of each model, and each sketch."""


class Bench:
    def __init__(self, data: Path) -> None:
        models = list(read_model_labels(data / "shrec13/models.csv").items())[::EVERY_NTH]
        self.labels = np.array([label for _, label in models])
        self.meshes = [
            prepare(read_models(name, (data / "shrec13/models" / name).read_bytes(), {})[0][1])
            for name, _ in models
        ]
        sketches = read_image_labels(data / "shrec13/test.csv")[::EVERY_NTH]
        self.sketches = [(path, label) for path, label in sketches if label in self.labels]
        print(f"{len(self.meshes)} models, {len(self.sketches)} sketches")

    @cached_property
    def paper(self) -> Encoded:
        return self.encode(ContourEncoder(PAPER, fit(PAPER, self.meshes)))

    @cached_property
    def drawings(self) -> Floats:
        """One view of each model, going round the paper's grid."""
        cameras = np.resize(view_cameras(PAPER), (len(self.meshes), 1, 3, 3))
        drawings = [
            draw_lines(mesh, camera, size=PAPER.size, crease_angle=PAPER.crease_angle)
            for mesh, camera in zip(self.meshes, cameras, strict=True)
        ]
        return np.vstack(drawings) / np.float32(255)

    def encode(self, encoder: ContourEncoder) -> Encoded:
        cameras = view_cameras(encoder.parameters)
        inks = (read_ink(path.name, path.read_bytes()) for path, _ in self.sketches)
        views = [encoder.encode_views(mesh, cameras) for mesh in self.meshes]
        return views, [encoder.encode_sketch(ink) for ink in inks]

    def report(
        self,
        title: str,
        models: Sequence[ViewVectors],
        sketches: Sequence[ViewVectors],
        preset: str = "paper-sketch",
        reranking: Reranking = "emr",
    ) -> None:
        vocabulary = Vocabulary(PRESETS[preset], {})
        settings = replace(SETTINGS[preset], reranking=reranking)
        features = {str(index): Features(contour=model) for index, model in enumerate(models)}
        candidates = candidates_of(features, ["contour"], vocabulary)
        queries = []
        for sketch, (_, label) in zip(sketches, self.sketches, strict=True):
            question = Question(clues=[Clue("sketch", Features(contour=sketch))])
            scores = rank(question, candidates, vocabulary, settings).scores
            relevant = self.labels[np.argsort(-scores)] == label
            queries.append(measure(relevant, int(relevant.sum())))
        mean = mean_metrics(queries)
        _print_row(title, *(f"{value:.3f}" for value in (mean.nn, mean.ft, mean.dcg, mean.ap)))


def views(bench: Bench) -> None:
    print("\nViews, spread evenly over the paper's grid: NN, FT, DCG, mAP")
    vectors, sketches = bench.paper
    directions = view_cameras(PAPER)[:, 2]
    for count in (13, 14, 24, 32, 60, 162):
        chosen = key_views(directions, count=count)
        bench.report(str(len(chosen)), _summarise([v[chosen] for v in vectors], PAPER), sketches)


def coding(bench: Bench) -> None:
    print("\nCoding and ranking: NN, FT, DCG, mAP")
    bag = replace(PAPER, coding="bag")
    bagged = bench.encode(ContourEncoder(bag, fit(bag, bench.meshes)))
    for name, (vectors, sketches) in (("Fisher", bench.paper), ("Bag of features", bagged)):
        models = _summarise(vectors, PAPER)
        for reranking, method in RERANKINGS.items():
            bench.report(f"{name} | {method}", models, sketches, reranking=reranking)


def descriptors(bench: Bench) -> None:
    print("\nR, Q, T, H: size and error without PCA, size at 85%, chosen size and its error")
    random = np.random.default_rng(0)
    copies = [wobble(drawing, random) for drawing in bench.drawings]
    curves = []
    for radius, rings, points, bins in DAISIES:
        # Cells of one pixel, because the smallest rings are closer together than the preset's.
        parameters = replace(PAPER, radius=radius, rings=rings, points=points, bins=bins, cell=1)
        first, second = (
            each[:, :-2] for each in matching_pairs(bench.drawings, copies, parameters)
        )
        variances, axes = principal_axes(np.vstack([first, second]))
        errors = matching_errors(first @ axes, second @ axes)
        smallest, size = (choose_pca_size(variances, e) for e in (np.zeros_like(errors), errors))
        results = (len(errors), f"{errors[-1]:.1%}", smallest, size, f"{errors[size - 1]:.1%}")
        _print_row(radius, rings, points, bins, *results)
        curves.append(errors)
    print("\nPCA size: error, for the first row")
    for size in (2, 5, 10, 15, 20, 30, 45, 100, 200):
        _print_row(size, f"{curves[0][size - 1]:.1%}")


def timing(bench: Bench) -> None:
    print("\nSide, step: CPU ms a drawing for this DAISY, scikit-image's and OpenCV's SIFT")
    cv2.setNumThreads(1)
    for side, step in ((64, 4), (128, 4), (512, 4)):
        inks = [cv2.resize(ink, (side, side)) for ink in bench.drawings[: 2560 // side]]
        parameters = replace(PAPER, size=side, step=step)
        _print_row(side, step, *(_milliseconds(each, inks) for each in _describers(parameters)))


def _describers(parameters: ContourParameters) -> list[Callable[[Floats], object]]:
    sift = cv2.SIFT.create()
    along = range(parameters.step // 2, parameters.size, parameters.step)
    # A SIFT descriptor is six times as wide as its keypoint, so this matches DAISY's diameter.
    keypoints = [cv2.KeyPoint(x, y, parameters.radius / 3, 0) for x in along for y in along]
    return [
        lambda ink: describe(ink, parameters),
        lambda ink: daisy(ink, parameters.step, parameters.radius),
        lambda ink: sift.compute((255 * ink).astype(np.uint8), keypoints),
    ]


def dropping(bench: Bench) -> None:
    print("\nclassic: dropped from this similarity, views, KB, NN, FT, DCG, mAP")
    arrays = shipped_vocabulary(PRESETS["classic"]).arrays["contour"]
    vectors, sketches = bench.encode(ContourEncoder(CLASSIC, arrays))
    for similarity in (None, 0.97, 0.9, 0.8, 0.7):
        models = _summarise(vectors, replace(CLASSIC, distinct_below=similarity))
        count = np.mean([len(model.vectors) for model in models])
        title = f"{similarity} | {count:.0f} | {count * CLASSIC.dimensions / 1000:.1f}"
        bench.report(title, models, sketches, "classic")


def _summarise(vectors: Sequence[Floats], parameters: ContourParameters) -> list[ViewVectors]:
    return [summarise_views(each, np.zeros((len(each), 3, 3)), parameters) for each in vectors]


def _milliseconds(work: Callable[[Floats], object], inks: Sequence[Floats]) -> str:
    work(inks[0])  # loads the compiled code
    start = time.process_time()
    for ink in inks:
        work(ink)
    return f"{1000 * (time.process_time() - start) / len(inks):.2f}"


def _print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (views, coding, descriptors, timing, dropping)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds shrec13/")
    parser.add_argument("tables", nargs="*", help="which tables to print (default: all)")
    arguments = parser.parse_args()
    bench = Bench(arguments.data)
    for table in arguments.tables or tables:
        tables[table](bench)
