"""`shapeseek list`, `tag` and `remove`."""

from dataclasses import asdict
from pathlib import Path

import click

from shapeseek import Entry, Filter, Library
from shapeseek_app.cli.options import PATH, Target, filter_options, json_option, target_options
from shapeseek_app.cli.search import why_none
from shapeseek_app.cli.terminal import counted, print_json, print_table, say, warn
from shapeseek_app.spreadsheets import read_tags


@click.command("list")
@filter_options
@json_option
@target_options
def list_models(target: Target, filters: Filter, as_json: bool) -> None:
    """List the models in order of name."""
    with target.open() as library:
        entries = list(library.entries(filters))
        if as_json:
            print_json([asdict(entry) for entry in entries])
        elif entries:
            headings = ["name", "format", "triangles", "size", "tags"]
            print_table(headings, map(_row, entries), left=["name", "format", "size", "tags"])
        else:
            warn(why_none(library))


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--add", metavar="TAG", multiple=True, help="May be repeated.")
@click.option("--remove", metavar="TAG", multiple=True, help="May be repeated.")
@click.option("--csv", type=PATH, metavar="FILE", help="Add tags from the columns name and tags.")
@filter_options
@json_option
@target_options
def tag(
    target: Target,
    names: tuple[str, ...],
    add: tuple[str, ...],
    remove: tuple[str, ...],
    csv: Path | None,
    filters: Filter,
    as_json: bool,
) -> None:
    """Change the tags of the named models, or of those that pass the filters.

    If a name is unknown, nothing changes.
    """
    if bool(csv) == bool(add or remove) or (csv and (names or filters != Filter())):
        raise click.UsageError("give either models with --add or --remove, or --csv alone")
    with target.open() as library:
        if csv:
            entries = library.tag_each(read_tags(csv))
        else:
            entries = library.tag(_selection(library, names, filters), add=add, remove=remove)
    if as_json:
        print_json([asdict(entry) for entry in entries])
    else:
        say(f"Updated the tags of {counted(len(entries), 'model')}.")


@click.command("remove")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@filter_options
@json_option
@target_options
def remove_models(target: Target, names: tuple[str, ...], filters: Filter, as_json: bool) -> None:
    """Remove the named models, or those that pass the filters. Your files are not touched."""
    with target.open() as library:
        removed = library.remove(_selection(library, names, filters))
    if as_json:
        print_json([{"name": name} for name in removed])
    else:
        say(f"Removed {counted(len(removed), 'model')}.")


def _selection(library: Library, names: tuple[str, ...], filters: Filter) -> list[str]:
    if bool(names) == (filters != Filter()):
        raise click.UsageError("give either names, or filters such as --folder")
    return list(names) or [entry.name for entry in library.entries(filters)]


def _row(entry: Entry) -> list[str]:
    size = " x ".join(f"{side:.4g}" for side in entry.extents) or counted(
        len(entry.photos), "photo"
    )
    triangles = f"{entry.triangles:,}" if entry.triangles else ""
    return [entry.name, entry.format, triangles, size, ", ".join(entry.tags)]
