"""Measures accuracy through the search that users call, one query at a time.

    python -m benchmarks.accuracy DATA_FOLDER WORK_FOLDER PRESET TASK...

The work folder keeps the libraries, so a second run indexes nothing again. Where there is no test
split, "untouched" is the second, fourth, ... class by name, on which nothing was tuned.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

import shapeseek
from benchmarks.line_drawings import warped_drawing
from shapeseek import local
from shapeseek.limits import MAX_RESULTS
from shapeseek_app.demo import MECHANICAL_KINDS, write_models
from shapeseek_app.evaluation.benchmark import (
    LabelledQuery,
    class_name_queries,
    evaluate,
    image_queries,
    leave_one_out_queries,
)
from shapeseek_app.evaluation.metrics import Metrics, mean_metrics, measure
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels

SEED = 2027  # tuning used others


@dataclass
class Bench:
    data: Path
    work: Path
    preset: str
    every: int = 1

    def __post_init__(self) -> None:
        self.models = self.data / "shrec13/models"
        self.labels = read_model_labels(self.data / "shrec13/models.csv")
        self.sketches = image_queries("sketch", read_image_labels(self.data / "shrec13/test.csv"))

    @contextmanager
    def library(
        self, models: Path, *, view_sets: bool = False, seed: int = 0
    ) -> Iterator[shapeseek.Library]:
        folder = self.work / "-".join([self.preset, models.name, *([str(seed)] if seed else [])])
        with shapeseek.open(folder, preset=self.preset) as library:
            library.add(models, view_sets=view_sets, seed=seed)
            yield library
        if models != self.models:
            local.stop(folder)


def report(
    title: str,
    library: shapeseek.Library,
    labels: dict[str, str],
    queries: Sequence[LabelledQuery],
    **options: object,
) -> None:
    result = evaluate(library, labels, queries, **options)
    print_metrics(f"{title}, {result.queries} queries", result.metrics)
    if queries[0].kind != "sketch":
        untouched = list(result.classes.values())[1::2]
        repeated = [each.metrics for each in untouched for _ in range(each.queries)]
        print_metrics(f"{title}, untouched classes", mean_metrics(repeated))


def print_metrics(title: str, metrics: Metrics) -> None:
    figures = " ".join(f"{name.upper()} {value:.3f}" for name, value in asdict(metrics).items())
    print(f"{title}: {figures}", flush=True)


def sketches(bench: Bench) -> None:
    with bench.library(bench.models) as library:
        report("sketches", library, bench.labels, bench.sketches)


def steps(bench: Bench) -> None:
    queries = bench.sketches[:: bench.every]
    plain = {"reranking": "none"}
    with bench.library(bench.models) as library:
        for options in (plain | {"lean": -1}, plain, {"lean": -1}, {}, {"lean": 1}):
            report(f"sketches with {options}", library, bench.labels, queries, **options)


def meshes(bench: Bench) -> None:
    with bench.library(bench.models) as library:
        report("meshes", library, bench.labels, leave_one_out_queries(bench.labels))


def text(bench: Bench) -> None:
    with bench.library(bench.models) as library:
        report("text", library, bench.labels, class_name_queries(bench.labels))


def photos(bench: Bench) -> None:
    queries = image_queries("photo", read_image_labels(bench.data / "shrec13/photos.csv"))
    with bench.library(bench.models) as library:
        report("photos", library, bench.labels, queries)


def eth80(bench: Bench) -> None:
    labels = read_model_labels(bench.data / "eth80/objects.csv")
    for seed in range(3 if bench.preset == "paper-views" else 1):
        with bench.library(bench.data / "eth80/objects", view_sets=True, seed=seed) as library:
            report(f"ETH-80, seed {seed}", library, labels, leave_one_out_queries(labels))


def turned(bench: Bench) -> None:
    """The same sketches on the same models: as they are, turned by quarters, and turned anyhow."""
    labels = dict(list(bench.labels.items())[:: bench.every])
    quarters = Rotation.create_group("O")
    picks = np.random.default_rng(SEED).integers(len(quarters), size=len(labels))
    for title, turns in (
        ("upright", None),
        ("quarter-turns", quarters[picks].as_matrix()),
        ("rotations", Rotation.random(len(labels), rng=SEED).as_matrix()),
    ):
        folder = bench.work / f"{title}-{len(labels)}"
        folder.mkdir(parents=True, exist_ok=True)
        for number, name in enumerate(labels):
            if not (folder / name).exists():
                _copy(bench.models / name, folder / name, None if turns is None else turns[number])
        with bench.library(folder) as library:
            report(title, library, labels, bench.sketches[:: bench.every])


def _copy(source: Path, target: Path, turn: np.ndarray | None) -> None:
    if turn is None:
        shutil.copyfile(source, target)
    else:
        mesh = trimesh.load_mesh(source, process=False)
        trimesh.Trimesh(mesh.vertices @ turn.T, mesh.faces, process=False).export(target)


def exact(bench: Bench) -> None:
    _find_drawn(bench, bench.models, count=500)


def parts(bench: Bench) -> None:
    write_models(bench.work / "generated", count=270, seed=SEED, kinds=MECHANICAL_KINDS)
    _find_drawn(bench, bench.work / "generated/parts", count=270)


def _find_drawn(bench: Bench, models: Path, *, count: int) -> None:
    random = np.random.default_rng(SEED)
    chosen = random.choice(sorted(models.iterdir()), count, replace=False)
    drawings = {path.name: warped_drawing(path, random) for path in chosen}
    with bench.library(models) as library:
        for lean in (0, 1):
            ranks = []
            for name, drawing in drawings.items():
                names = [hit.name for hit in library.search(sketch=drawing, lean=lean)]
                ranks.append(names.index(name) if name in names else len(names))
            first, among_ten = (np.mean(np.array(ranks) < depth) for depth in (1, 10))
            print(f"drawn {models.name}, lean {lean}: first {first:.3f}, top 10 {among_ten:.3f}")


def feedback(bench: Bench) -> None:
    """Marks the top 10, and scores the rankings before and after on the models not yet judged."""

    def before_and_after(query: LabelledQuery) -> list[float]:
        before = library.search(sketch=query.value, top=MAX_RESULTS)
        right = {hit.name: bench.labels[hit.name] == query.label for hit in before}
        judged = list(right)[:10]
        good = [name for name in judged if right[name]]
        bad = [name for name in judged if not right[name]]
        after = library.search(sketch=query.value, top=MAX_RESULTS, good=good, bad=bad)
        left = [
            [right[hit.name] for hit in hits if hit.name not in judged] for hits in (before, after)
        ]
        return [measure(np.array(each), sum(each)).ap for each in left if any(each)]

    with bench.library(bench.models) as library, ThreadPoolExecutor(2) as pool:
        pairs = [pair for pair in pool.map(before_and_after, bench.sketches) if pair]
    before, after = np.mean(pairs, axis=0)
    print(
        f"feedback, {len(pairs)} queries with models left to find: mAP {before:.3f} -> {after:.3f}"
    )
    print(f"error removed: {(after - before) / (1 - before):.1%}")


def trained(bench: Bench) -> None:
    """Leaves the library trained, so run it last."""
    examples = read_image_labels(bench.data / "shrec13/train.csv")
    with bench.library(bench.models) as library:
        library.train(models=bench.labels.items(), sketches=examples)
        report("sketches after training", library, bench.labels, bench.sketches)


TASKS: dict[str, Callable[[Bench], None]] = {
    task.__name__: task
    for task in (
        *(sketches, steps, meshes, text, photos, eth80, exact, parts),
        *(turned, feedback, trained),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("preset")
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument(
        "--every", type=int, default=1, help="`steps` takes every nth sketch, `turned` also model"
    )
    options = parser.parse_args()
    bench = Bench(options.data, options.work, options.preset, options.every)
    for task in options.tasks:
        TASKS[task](bench)


if __name__ == "__main__":
    main()
