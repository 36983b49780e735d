"""`shapeseek demo`."""

import sys
from pathlib import Path

import click

from shapeseek import local
from shapeseek.presets import DEFAULT_PRESET, preset_named
from shapeseek_app.cli.index import print_report
from shapeseek_app.cli.options import PATH, PRESET, Target
from shapeseek_app.cli.progress import progress_bar
from shapeseek_app.cli.search import print_hits
from shapeseek_app.cli.serve import serve_page
from shapeseek_app.cli.terminal import say
from shapeseek_app.cli.weights import open_for_indexing
from shapeseek_app.demo import sketch, write_models

_KIND = "chair"


@click.command()
@click.option(
    "--preset",
    type=PRESET,
    envvar="SHAPESEEK_PRESET",
    help="full by default; classic needs no download.",
)
# No variable for this one: SHAPESEEK_LIBRARY names a library that demo models must stay out of.
@click.option("--library", "folder", type=PATH, metavar="DIR", help="Where to keep the demo.")
@click.option("--web/--no-web", default=None, help="Serve the page. The default on a terminal.")
def demo(preset: str | None, folder: Path | None, web: bool | None) -> None:
    """Generate a few dozen models, index them, search them by a sketch and open the page."""
    folder = folder or local.default_folder().with_name(f"demo-{preset or DEFAULT_PRESET}")
    files = folder / "demo"
    with open_for_indexing(Target(folder), preset) as library:
        models = write_models(files / "models")
        say(f"Indexing {len(models)} generated models in {folder}")
        with progress_bar() as progress:
            report = library.add(files / "models", progress=progress)
        print_report(report)
        say()
        if "sketch" in preset_named(library.info().preset).answers:
            drawing = files / f"{_KIND}.png"
            drawing.write_bytes(sketch(_KIND))
            say(f"Searching by the sketch {drawing}")
            print_hits(library.search(sketch=drawing, top=5))
        else:
            name = f"objects/{_KIND}-01.stl"
            say(f"Searching for models like {name}")
            print_hits(library.search(like=name, top=5))
    if report.failed:
        raise SystemExit(1)

    on_terminal = sys.stdout.isatty()
    if on_terminal if web is None else web:
        say()
        serve_page(folder, open_browser=on_terminal)
