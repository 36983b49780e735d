"""`shapeseek evaluate`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import click

from shapeseek_app.cli.index import describe
from shapeseek_app.cli.options import (
    PATH,
    Target,
    json_option,
    picture_path,
    ranking_options,
    target_options,
)
from shapeseek_app.cli.progress import progress_bar
from shapeseek_app.cli.terminal import print_json, print_table, warn
from shapeseek_app.evaluation import benchmark
from shapeseek_app.evaluation.metrics import RECALL_LEVELS, Metrics
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels

# In the order of the fields of Metrics.
_HEADINGS = ("NN", "FT", "ST", "E", "F", "DCG", "mAP")


@click.command()
@click.option(
    "--labels", type=PATH, required=True, metavar="CSV", help="The models' classes: name, label."
)
@click.option("--sketches", type=PATH, metavar="CSV", help="Query by sketches: path, label.")
@click.option("--photos", type=PATH, metavar="CSV", help="Query by photos: path, label.")
@click.option("--leave-one-out", is_flag=True, help="Query by each labelled model.")
@click.option("--class-names", is_flag=True, help="Query by each label, as text.")
@ranking_options
@click.option("--per-class", is_flag=True, help="Print a row for each class too.")
@click.option(
    "--plot",
    type=PATH,
    metavar="FILE",
    callback=picture_path(".png", ".svg", ".pdf"),
    help="Write the precision-recall plot.",
)
@json_option
@target_options
def evaluate(
    target: Target,
    labels: Path,
    sketches: Path | None,
    photos: Path | None,
    leave_one_out: bool,
    class_names: bool,
    per_class: bool,
    plot: Path | None,
    as_json: bool,
    **ranking: Any,
) -> None:
    """Measure the search against labels: NN, FT, ST, E, F, DCG and mAP, over full rankings."""
    if sum(map(bool, (sketches, photos, leave_one_out, class_names))) != 1:
        raise click.UsageError(
            "give one of --sketches, --photos, --leave-one-out and --class-names"
        )
    models = read_model_labels(labels)
    if sketches:
        queries = benchmark.image_queries("sketch", read_image_labels(sketches))
    elif photos:
        queries = benchmark.image_queries("photo", read_image_labels(photos))
    elif leave_one_out:
        queries = benchmark.leave_one_out_queries(models)
    else:
        queries = benchmark.class_name_queries(models)

    with target.open() as library, progress_bar() as progress:
        result = benchmark.evaluate(library, models, queries, progress=progress, **ranking)
        preset = library.info().preset

    if as_json:
        print_json(_as_object(result))
    else:
        _print_result(result, per_class=per_class)
    if plot:
        from shapeseek_app.evaluation.plot import plot_precision

        plot_precision({f"{preset} (mAP {result.metrics.ap:.3f})": result.precision}, plot)
    if result.failed:
        raise SystemExit(1)


def _print_result(result: benchmark.Evaluation, *, per_class: bool) -> None:
    for failure in result.failed:
        warn(f"Failed, and scored as 0: {describe(failure)}")
    if result.skipped:
        warn(f"Left out {result.skipped:,} of the queries: no other model has their label.")
    rows = [(label, of.queries, of.metrics) for label, of in result.classes.items() if per_class]
    rows.append(("all", result.queries, result.metrics))
    cells = (
        [label, f"{queries:,}", *(f"{value:.3f}" for value in astuple(metrics))]
        for label, queries, metrics in rows
    )
    print_table(["class", "queries", *_HEADINGS], cells, left=["class"])


def _as_object(result: benchmark.Evaluation) -> dict[str, object]:
    return _figures(result.queries, result.metrics) | {
        "skipped": result.skipped,
        "failed": [asdict(failure) for failure in result.failed],
        "recall": RECALL_LEVELS.round(2).tolist(),
        "precision": result.precision,
        "classes": {
            label: _figures(of.queries, of.metrics) for label, of in result.classes.items()
        },
    }


def _figures(queries: int, metrics: Metrics) -> dict[str, object]:
    return {"queries": queries, **dict(zip(_HEADINGS, astuple(metrics), strict=True))}
