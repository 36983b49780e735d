"""`shapeseek backup` and `restore`."""

from pathlib import Path

import click
from rich.filesize import decimal

from shapeseek import Progress
from shapeseek.errors import LibraryStateError
from shapeseek_app.cli.options import PATH, Target, target_options
from shapeseek_app.cli.progress import progress_bar
from shapeseek_app.cli.terminal import counted, say


@click.command()
@click.argument("file", type=PATH)
@target_options
def backup(target: Target, file: Path) -> None:
    """Write the library to FILE. Originals that the library only refers to are not in it."""
    with target.open() as library, progress_bar() as progress:
        if not library.info().created:
            raise LibraryStateError(f"there is no library to back up at {target}")
        progress(Progress("backing up"))
        library.backup(file)
    say(f"Wrote {file} ({decimal(file.stat().st_size)}).")


@click.command()
@click.argument("file", type=PATH)
@target_options
def restore(target: Target, file: Path) -> None:
    """Fill an empty library from the backup FILE."""
    with target.open() as library, progress_bar() as progress:
        models = library.restore(file, progress=progress)
    say(f"Restored {counted(models, 'model')}.")
