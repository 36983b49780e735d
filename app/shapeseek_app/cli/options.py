"""Options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

import shapeseek
from shapeseek import local
from shapeseek.client.inputs import as_path
from shapeseek.client.queries import Merging, Reranking
from shapeseek.disk import is_folder
from shapeseek.presets import PRESETS

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


class _UserPath(click.Path):
    """Expands "~", which a shell leaves in variables and after "=". It checks nothing."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return as_path(value)


PATH = _UserPath()
PRESET = click.Choice(list(PRESETS))
SEED = click.IntRange(0, 2**32 - 1)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@dataclass(frozen=True)
class Target:
    """The library that a command works on: a folder, the default folder, or a server."""

    library: Path | None = None
    server: str | None = None
    token: str | None = field(default=None, repr=False)
    tls: bool = False
    tls_ca: Path | None = None

    def __str__(self) -> str:
        return self.server or str(self.library or local.default_folder())

    def open(self, *, preset: str | None = None) -> shapeseek.Library:
        if self.server:
            tls = self.tls_ca or self.tls
            return shapeseek.connect(self.server, token=self.token, tls=tls, preset=preset)
        return shapeseek.open(self.library, preset=preset)


def target_options(command: Command) -> Command:
    """Give a command the argument `target`."""

    @_options(
        setting("library", "The library's folder.", metavar="DIR", type=PATH),
        setting("server", "Use this server, not a folder.", metavar="HOST:PORT"),
        setting("token", "The server's token.", metavar="SECRET"),
        setting("tls", "Reach the server with TLS.", is_flag=True),
        setting(
            "tls-ca", "Reach it with TLS, and trust this authority.", metavar="FILE", type=PATH
        ),
    )
    @functools.wraps(command)
    def with_target(**arguments: Any) -> None:
        settings = _take(arguments, Target)
        if settings["library"] and settings["server"]:
            del settings[_overruled()]
        command(target=Target(**settings), **arguments)

    return with_target


def filter_options(command: Command) -> Command:
    """Give a command the argument `filters`."""
    count, length = click.IntRange(min=0), click.FloatRange(min=0)

    @_options(
        click.option("--folder", default="", help="Only names in this folder or below it."),
        click.option(
            "--tag", "tags", multiple=True, help="Only with this tag; repeat for all of several."
        ),
        click.option(
            "--format",
            "formats",
            multiple=True,
            help="Only this format; repeat for any of several.",
        ),
        click.option("--min-triangles", type=count, metavar="N"),
        click.option("--max-triangles", type=count, metavar="N"),
        click.option(
            "--min-size", type=length, metavar="X", help="The longest side, in the file's units."
        ),
        click.option("--max-size", type=length, metavar="X"),
    )
    @functools.wraps(command)
    def with_filters(**arguments: Any) -> None:
        filters = shapeseek.Filter(**_take(arguments, shapeseek.Filter))
        command(filters=filters, **arguments)

    return with_filters


def ranking_options(command: Command) -> Command:
    """Give a command the arguments `lean`, `reranking` and `merging`."""
    return _options(
        click.option(
            "--lean",
            type=click.FloatRange(-1, 1),
            default=0.0,
            metavar="X",
            help="From -1, this kind of object, to 1, this exact shape.",
        ),
        click.option(
            "--reranking",
            type=click.Choice(get_args(Reranking.__value__)),
            help="In place of the preset's.",
        ),
        click.option(
            "--merging",
            type=click.Choice(get_args(Merging.__value__)),
            help="How the two codebooks vote.",
        ),
    )(command)


def picture_path(
    *extensions: str,
) -> Callable[[click.Context, click.Parameter, Path | None], Path | None]:
    """Make a callback that refuses a picture's path before the work that it will show is done."""

    def check(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in extensions:
            raise click.BadParameter(f"the name must end in one of {', '.join(extensions)}")
        if path and not is_folder(path.parent):
            raise click.BadParameter("its folder does not exist")
        return path

    return check


def setting(name: str, text: str, **details: Any) -> Decorator:
    """Make an option that can also be set by the SHAPESEEK_ variable of the same name."""
    variable = f"SHAPESEEK_{name.upper().replace('-', '_')}"
    return click.option(f"--{name}", help=text, envvar=variable, show_envvar=True, **details)


def _options(*options: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda done, add: add(done), reversed(options), command)


def _take(arguments: dict[str, Any], kind: type) -> dict[str, Any]:
    return {each.name: arguments.pop(each.name) for each in fields(kind)}


def _overruled() -> str:
    """Of "library" and "server", name the variable that gives way to the other's option."""
    source = click.get_current_context().get_parameter_source
    variables = [
        name for name in ("library", "server") if source(name) is ParameterSource.ENVIRONMENT
    ]
    if len(variables) != 1:
        raise click.UsageError("give either --library or --server, not both")
    return variables[0]
