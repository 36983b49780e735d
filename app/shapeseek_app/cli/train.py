"""`shapeseek train`."""

from pathlib import Path

import click

from shapeseek_app.cli.options import PATH, PRESET, SEED, Target, json_option, target_options
from shapeseek_app.cli.progress import progress_bar
from shapeseek_app.cli.terminal import print_json, say
from shapeseek_app.cli.weights import fetch_weights
from shapeseek_app.spreadsheets import read_image_labels, read_model_labels


@click.command()
@click.option("--labels", type=PATH, metavar="CSV", help="The models' classes: name, label.")
@click.option("--sketches", type=PATH, metavar="CSV", help="Example sketches: path, label.")
@click.option("--refit", is_flag=True, help="Fit the vocabulary on the library's own models.")
@click.option("--preset", type=PRESET, help="Move the library to this preset.")
@click.option("--seed", type=SEED, default=0, metavar="N", help="Seeds the fitting.")
@json_option
@target_options
def train(
    target: Target,
    labels: Path | None,
    sketches: Path | None,
    refit: bool,
    preset: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Learn the library's own classes from labelled models and sketches.

    --refit and --preset first encode every model again, and forget the classes learned before.
    Searches go on meanwhile, and an interrupted step changes nothing.
    """
    if not (labels or sketches or refit or preset):
        raise click.UsageError("give --labels and --sketches, or --refit, or --preset")
    models = read_model_labels(labels) if labels else {}
    examples = read_image_labels(sketches) if sketches else []
    if preset:
        fetch_weights(target, preset)

    classes = []
    with target.open() as library, progress_bar() as progress:
        if refit or preset:
            library.rebuild(preset=preset, refit=refit, seed=seed, progress=progress)
        if models or examples:
            classes = library.train(models=models.items(), sketches=examples, progress=progress)
        now = library.info().preset

    if as_json:
        print_json({"preset": now, "classes": classes})
        return
    if refit or preset:
        say(f"Encoded every model again, in the preset {now}.")
    if classes:
        say(f"Learned {len(classes):,} classes: {', '.join(classes)}.")
