"""The views paper's tables, measured on ETH-80 with the words channel alone and no EMR.

    python -m benchmarks.views_paper DATA_FOLDER [methods] [sizes] [dropping]

Each object queries all the others. The untouched half is the queries of the second, fourth, ...
class by name, on which nothing was tuned.
"""

import argparse
import csv
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from shapeseek.arrays import Arrays, Floats
from shapeseek.features import Words
from shapeseek.parameters.words import CLASSIC, PAPER, Merging, WordsParameters
from shapeseek.vocabulary import load_arrays
from shapeseek_app.evaluation.metrics import Metrics, mean_metrics, measure
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.images import read_photo
from shapeseek_encoder.reading.meshes import read_models
from shapeseek_encoder.subjects import Mesh, Photo
from shapeseek_encoder.words.channel import WordsEncoder, describe_mesh, describe_photos
from shapeseek_encoder.words.fitting import fit_descriptors
from shapeseek_ranker.voting import vote, weigh

SEEDS = (0, 1, 2)
KEYPOINTS = replace(PAPER, grid=None, image_size=256)
METHODS: dict[Merging, str] = {
    "first": "C1",
    "second": "C2",
    "sum": "Plain addition",
    "bayes": "DSP-SIFT + Bayes",
}
EVERY_NTH_MESH = 4

type Views = list[Floats]
type Run = tuple[list[Words], Arrays]


def read_eth80(data: Path) -> tuple[list[list[Photo]], list[str]]:
    """The photos and the class of each object."""
    names, labels = _listing(data / "eth80" / "objects.csv")
    folders = [data / "eth80" / "objects" / name for name in names]
    return [[_photo(path) for path in sorted(folder.glob("*.jpg"))] for folder in folders], labels


def shipped_vocabulary() -> Arrays:
    return load_arrays((files("shapeseek_encoder") / "vocabularies" / "words.npz").read_bytes())


def describe(objects: Sequence[list[Photo]], parameters: WordsParameters) -> list[Views]:
    return [describe_photos(photos, parameters)[0] for photos in objects]


def fit_and_encode(objects: Sequence[Views], parameters: WordsParameters, seed: int) -> Run:
    vocabulary = fit_descriptors(parameters, objects, seed=seed)
    encoder = WordsEncoder(parameters, vocabulary)
    return [encoder.encode_descriptors(views) for views in objects], vocabulary


def methods(data: Path) -> None:
    objects, labels = read_eth80(data)
    for features, pooled in (("Dense grid", PAPER), ("Detected keypoints", KEYPOINTS)):
        print(f"\n{features}: NN, FT, ST, F and DCG of all classes, then of the untouched half")
        described = describe(objects, pooled)
        runs = [fit_and_encode(described, pooled, seed) for seed in SEEDS]
        for merging, name in METHODS.items():
            _print_scores(name, runs, labels, merging)
        plain = replace(pooled, smallest_domain=1, largest_domain=1, domains=1)
        described = describe(objects, plain)
        runs = [fit_and_encode(described, plain, seed) for seed in SEEDS]
        _print_scores("SIFT + Bayes", runs, labels, "bayes")


def sizes(data: Path) -> None:
    objects, labels = read_eth80(data)
    described = describe(objects, PAPER)
    print("\nCodebook size: NN, FT, ST, F and DCG of all classes, then of the untouched half")
    for size in range(300, 1101, 200):
        parameters = replace(PAPER, codebook_size=size)
        runs = [fit_and_encode(described, parameters, seed) for seed in SEEDS]
        _print_scores(f"{size:,}", runs, labels, "bayes")


def dropping(data: Path) -> None:
    print("\nclassic: similarity, views, pairs, CPU ms, NN, FT, mAP, mAP of the untouched half")
    _print_dropping("ETH-80", *read_eth80(data), lambda *given: describe_photos(*given)[0])
    names, labels = (c[::EVERY_NTH_MESH] for c in _listing(data / "shrec13" / "models.csv"))
    meshes = [_mesh(data / "shrec13" / "models" / name) for name in names]
    _print_dropping("SHREC'13", meshes, labels, describe_mesh)


def _print_dropping(
    name: str, subjects: Sequence[object], labels: list[str], describe_one: Callable[..., Views]
) -> None:
    vocabulary = shipped_vocabulary()
    encoder = WordsEncoder(CLASSIC, vocabulary)
    describe_one(subjects[0], CLASSIC)  # loads the compiled code
    for similarity in (None, CLASSIC.view_similarity, 0.97):
        parameters = replace(CLASSIC, view_similarity=similarity)
        start = time.process_time()
        described = [describe_one(subject, parameters) for subject in subjects]
        models = [encoder.encode_descriptors(views) for views in described]
        milliseconds = 1000 * (time.process_time() - start) / len(models)
        views = np.mean([len(views) for views in described])
        pairs = np.mean([len(model.pairs) for model in models])
        whole, half = _scores([(models, vocabulary)], labels, CLASSIC.merging)
        costs = f"{name} | {similarity} | {views:.1f} | {pairs:,.0f} | {milliseconds:.0f}"
        _print_row(costs, [whole.nn, whole.ft, whole.ap, half.ap])


def _print_scores(name: str, runs: Sequence[Run], labels: list[str], merging: Merging) -> None:
    both = _scores(runs, labels, merging)
    _print_row(name, [value for m in both for value in (m.nn, m.ft, m.st, m.f, m.dcg)])


def _print_row(name: str, values: Sequence[float]) -> None:
    print("|", " | ".join([name, *(f"{value:.3f}" for value in values)]), "|", flush=True)


def _scores(runs: Sequence[Run], labels: list[str], merging: Merging) -> tuple[Metrics, Metrics]:
    """Leave-one-out means over the runs: of all classes, and of the untouched half."""
    untouched = sorted(set(labels))[1::2]
    queries = []
    for words, vocabulary in runs:
        models = [weigh(each, vocabulary) for each in words]
        for query, label in enumerate(labels):
            ranking = np.argsort(-vote(models[query], models, vocabulary, merging=merging))
            relevant = np.array(labels)[ranking[ranking != query]] == label
            if relevant.any():
                queries.append((label, measure(relevant, int(relevant.sum()))))
    return (
        mean_metrics([metrics for _, metrics in queries]),
        mean_metrics([metrics for label, metrics in queries if label in untouched]),
    )


def _listing(path: Path) -> tuple[list[str], list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["name"] for row in rows], [row["label"] for row in rows]


def _photo(path: Path) -> Photo:
    mask = path.parent / "masks" / f"{path.stem}.png"
    return read_photo(path.name, path.read_bytes(), mask.read_bytes())


def _mesh(path: Path) -> Mesh:
    [(_, mesh)] = read_models(path.name, path.read_bytes(), {})
    return prepare(mesh)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (methods, sizes, dropping)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eth80/ and shrec13/")
    parser.add_argument("tables", nargs="*", help="which tables to print (default: all)")
    arguments = parser.parse_args()
    for table in arguments.tables or tables:
        tables[table](arguments.data)
