"""Measures what each step of the semantic channel adds, on tuning data, with no re-ranking.

    python -m benchmarks.semantic_steps DATA_FOLDER

The library has four models of each class. Queries are five training sketches of each class and,
for the first, third, ... class by name, its models, its photos and its name.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapeseek.arrays import Arrays, Floats, unit_rows
from shapeseek.parameters.semantic import FULL
from shapeseek.presets import PRESETS
from shapeseek_app.evaluation.metrics import Metrics, mean_metrics, measure
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.images import read_photo
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.reading.meshes import read_models
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.semantic.pictures import photo_picture, sketch_picture, view_picture
from shapeseek_encoder.semantic.space import Domain, Space
from shapeseek_encoder.semantic.towers import ImageTower, TextTower
from shapeseek_encoder.semantic.views import posed_views
from shapeseek_encoder.semantic.weights import ensure_weights
from shapeseek_encoder.subjects import Mesh
from shapeseek_encoder.vocabularies import shipped_vocabulary


@dataclass(frozen=True)
class Table:
    """The label of each model, the tuning classes, and raw embeddings and labels of queries."""

    labels: list[str]
    tuning: list[str]
    queries: dict[Domain, tuple[Floats, list[str]]]

    def print_row(
        self, step: str, vocabulary: Arrays, views: Floats, weights: Floats | None = None
    ) -> None:
        """Rank models given by raw `views` (N, V, 768) and their `weights` (N, V)."""
        space, labels = Space(vocabulary), np.array(self.labels)
        weights = np.ones(views.shape[:2]) if weights is None else weights
        nodes = unit_rows(np.einsum("nv,nvd->nd", weights, space.place(views, "view")))
        results = {
            domain: mean_metrics(
                [
                    _measure(nodes @ query, labels, label)
                    for query, label in zip(space.place(raw, domain), wanted, strict=True)
                ]
            )
            for domain, (raw, wanted) in self.queries.items()
        }
        results["view"] = mean_metrics(
            [
                _measure(np.delete(nodes @ nodes[row], row), np.delete(labels, row), labels[row])
                for row in np.flatnonzero(np.isin(labels, self.tuning))
            ]
        )
        cells = [results["sketch"].nn, *(metrics.ap for metrics in results.values())]
        print(f"| {step} |", *(f"{cell:.3f} |" for cell in cells), flush=True)


def main(data: Path) -> None:
    shipped = shipped_vocabulary(PRESETS["full"]).arrays["semantic"]
    tower = ImageTower(ensure_weights(FULL), threads=1)
    models = _few_of_each(read_model_labels(data / "shrec13/models.csv").items(), 4)
    tuning = sorted({label for _, label in models})[::2]
    table = Table([label for _, label in models], tuning, _embed_queries(data, tuning, tower))
    meshes = [_read_mesh(data / "shrec13/models" / name) for name, _ in models]
    print("| Step | Sketch NN | Sketch mAP | Photo mAP | Text mAP | Mesh mAP |")

    cameras = [camera(*angles) for angles in FULL.views]
    as_filed = np.array([tower.embed(view_picture(m, each) for each in cameras) for m in meshes])
    centred = {**shipped, "whitening": np.eye(len(shipped["whitening"]))}
    raw = {name: 0 * array if name.endswith("_mean") else array for name, array in centred.items()}
    table.print_row("Raw embeddings, in the file's orientation", raw, as_filed)
    table.print_row("+ domain means", centred, as_filed)
    table.print_row("+ whitening", shipped, as_filed)

    posed = [posed_views(mesh, tower, shipped["uprightness"], FULL) for mesh in meshes]
    views = np.array([each.embeddings for each in posed])
    table.print_row("+ pose search", shipped, views)
    table.print_row("+ view weights", shipped, views, np.array([each.weights for each in posed]))


def _few_of_each(items: Iterable[tuple[Path | str, str]], count: int) -> list[tuple[Path, str]]:
    classes = defaultdict(list)
    for item, label in items:
        classes[label].append(Path(item))
    return [
        (members[index * len(members) // count], label)
        for label, members in classes.items()
        for index in range(count)
    ]


def _read_mesh(path: Path) -> Mesh:
    ((_, mesh),) = read_models(path.name, path.read_bytes(), {})
    return prepare(mesh)


def _embed_queries(
    data: Path, tuning: list[str], tower: ImageTower
) -> dict[Domain, tuple[Floats, list[str]]]:
    sketches = _few_of_each(read_image_labels(data / "shrec13/train.csv"), 5)
    photos = [row for row in read_image_labels(data / "shrec13/photos.csv") if row[1] in tuning]
    inks = (read_ink(path.name, path.read_bytes()) for path, _ in sketches)
    names = (label.replace("_", " ") for label in tuning)
    return {
        "sketch": (
            tower.embed(sketch_picture(ink, stroke_width=FULL.stroke_width) for ink in inks),
            [label for _, label in sketches],
        ),
        "photo": (
            tower.embed(photo_picture(read_photo(p.name, p.read_bytes())) for p, _ in photos),
            [label for _, label in photos],
        ),
        "text": (TextTower(ensure_weights(FULL), threads=1).embed(names), tuning),
    }


def _measure(scores: Floats, labels: np.ndarray, wanted: str) -> Metrics:
    relevant = labels[np.argsort(-scores)] == wanted
    return measure(relevant, int(relevant.sum()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
