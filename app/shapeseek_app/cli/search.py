"""`shapeseek search`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from shapeseek import Hit, Hits, Library
from shapeseek.limits import MAX_RESULTS
from shapeseek_app.cli.options import (
    PATH,
    Target,
    filter_options,
    json_option,
    picture_path,
    ranking_options,
    target_options,
)
from shapeseek_app.cli.terminal import print_json, print_table, printable, warn


@click.command()
@click.option("--sketch", type=PATH, metavar="FILE", help="A drawing.")
@click.option(
    "--photo", "photos", type=PATH, multiple=True, metavar="FILE...", help="Photos of one object."
)
@click.argument("more_photos", metavar="", nargs=-1, type=PATH)
@click.option("--mesh", type=PATH, metavar="FILE", help="A model file.")
@click.option("--like", metavar="NAME", help="A model in the library.")
@click.option("--text", metavar="WORDS", help="A description, alone or with one of the above.")
@click.option(
    "--top",
    type=click.IntRange(1, MAX_RESULTS),
    default=10,
    metavar="K",
    help="How many hits; 10 by default.",
)
@click.option(
    "--good", metavar="NAME", multiple=True, help="A hit that was right. May be repeated."
)
@click.option("--bad", metavar="NAME", multiple=True, help="A hit that was wrong. May be repeated.")
@ranking_options
@filter_options
@click.option(
    "--sheet",
    type=PATH,
    metavar="FILE",
    callback=picture_path(".png", ".jpg", ".jpeg", ".webp", ".pdf"),
    help="Write the hits' thumbnails to this picture.",
)
@json_option
@target_options
def search(
    target: Target,
    photos: tuple[Path, ...],
    more_photos: tuple[Path, ...],
    sheet: Path | None,
    as_json: bool,
    **query: Any,
) -> None:
    """Search by one of a sketch, photos, a model file and a model in the library, or by text."""
    if more_photos and not photos:
        raise click.UsageError(
            f"{printable(str(more_photos[0]))} belongs to no option; put several words in quotes"
        )
    query["photo"] = [*photos, *more_photos] or None
    if not any(query[kind] for kind in ("sketch", "photo", "mesh", "like", "text")):
        raise click.UsageError("give one of --sketch, --photo, --mesh, --like and --text")

    with target.open() as library:
        hits = library.search(**query)
        if as_json:
            print_json([_as_object(hit) for hit in hits])
        elif hits:
            print_hits(hits)
        if not hits:
            warn(why_none(library))
        elif sheet:
            from shapeseek_app.cli.contact_sheet import write_contact_sheet

            write_contact_sheet(hits, library.thumbnail, sheet)


def print_hits(hits: Hits) -> None:
    """Print each hit with its score, and what each channel and step gave to it."""
    evidence = [hit.evidence for hit in hits]
    sources = sorted({source for given in evidence for source in given})
    rows = (
        [str(rank), hit.name, f"{hit.score:.3f}"]
        + [f"{given[source]:+.3f}" if source in given else "" for source in sources]
        for rank, (hit, given) in enumerate(zip(hits, evidence, strict=True), start=1)
    )
    print_table(["#", "name", "score", *sources], rows, left=["name"])


def why_none(library: Library) -> str:
    if library.page(size=1).total:
        return "No model matches."
    return "The library is empty. `shapeseek index FOLDER` adds models."


def _as_object(hit: Hit) -> dict[str, object]:
    view = hit.view and asdict(hit.view)
    return {"name": hit.name, "score": hit.score, "evidence": hit.evidence, "view": view} | asdict(
        hit.entry
    )
