"""`shapeseek duplicates`."""

from dataclasses import asdict

import click

from shapeseek import Duplicate
from shapeseek_app.cli.options import Target, json_option, target_options
from shapeseek_app.cli.progress import progress_bar
from shapeseek_app.cli.terminal import counted, print_json, say


@click.command()
@json_option
@target_options
def duplicates(target: Target, as_json: bool) -> None:
    """Group the models that are one shape, and say how each differs from its group's first.

    It finds identical files, and copies that were re-exported, moved, rotated, scaled, mirrored or
    remeshed. It changes nothing.
    """
    with target.open() as library, progress_bar() as progress:
        groups = library.duplicates(progress=progress)
    if as_json:
        print_json([[_as_object(member) for member in group] for group in groups])
        return
    for first, *copies in groups:
        say(first.name, bold=True)
        for copy in copies:
            say(f"  {copy.name}  ({', '.join(copy.differences)})")
        say()
    say(f"Found {counted(len(groups), 'group')} of duplicates." if groups else "No duplicates.")


def _as_object(member: Duplicate) -> dict[str, object]:
    return {"name": member.name, "differences": member.differences} | asdict(member.entry)
