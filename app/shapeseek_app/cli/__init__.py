"""The `shapeseek` command."""

import gc
import io
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from shapeseek.errors import ShapeseekError
from shapeseek_app.cli.terminal import printable

_INTERRUPTED = 130

# Each command's module and summary. A module is imported only to run its command.
_COMMANDS = {
    "demo": ("demo", "Try Shapeseek on generated models."),
    "index": ("index", "Add folders and files, or bring them up to date."),
    "search": ("search", "Search by sketch, photo, text or another model."),
    "list": ("models", "List the models."),
    "tag": ("models", "Add and remove tags."),
    "remove": ("models", "Remove models from the library."),
    "duplicates": ("duplicates", "Find copies of one shape."),
    "train": ("train", "Learn your own classes, or move to another preset."),
    "evaluate": ("evaluate", "Measure the search against labels."),
    "info": ("info", "Describe the library, or check it."),
    "backup": ("backup", "Write the library to one file."),
    "restore": ("backup", "Fill an empty library from a backup."),
    "serve": ("serve", "Run the services and the page."),
    "stop": ("serve", "Stop the process that serves a library folder."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = _import_for_good(f"{__name__}.{_COMMANDS[cmd_name][0]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (ShapeseekError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error
        except UnicodeEncodeError as error:
            raise click.ClickException(f"{printable(error.object)} is not valid text") from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


def _import_for_good(name: str) -> ModuleType:
    """Modules stay to the end. Looking for garbage among them, then and at exit, only costs."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="shapeseek", message="%(package)s %(version)s")
def main() -> None:
    """Search a library of 3D models by sketch, photo, text or another model."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe's encoding may lack the script of a model's name.
        sys.stdout.reconfigure(errors="backslashreplace")
