"""`python -m deploy.load`, from the root of a clone."""

import shutil
import signal
from contextlib import nullcontext
from pathlib import Path

import click

from deploy.load import scenarios
from deploy.load.payloads import KINDS, payloads
from deploy.load.servers import Target, one_process
from shapeseek.errors import ShapeseekError
from shapeseek.presets import preset_named

_TESTS = ("peak", "hold", "overload", "indexing", "restart")
_WRITTEN_PAYLOADS = 200


@click.command(context_settings={"ignore_unknown_options": True, "show_default": True})
@click.option("-t", "--test", "tests", type=click.Choice(_TESTS), multiple=True, default=["peak"])
@click.option(
    "-k",
    "--kind",
    "kinds",
    type=click.Choice(KINDS),
    multiple=True,
    help="By default, each search that the library answers. Tests but peak take the first.",
)
@click.option("--seconds", type=click.FloatRange(1), default=10, help="The length of one run.")
@click.option("--hold-seconds", type=click.FloatRange(1), default=300)
@click.option("--server", metavar="HOST:PORT", help="Load this server, and start none.")
@click.option(
    "--write-payloads",
    type=click.Path(file_okay=False, exists=True, path_type=Path),
    help="Only write the files that the configurations name, to run ghz yourself.",
)
@click.argument("serve_options", nargs=-1, type=click.UNPROCESSED)
def main(
    tests: tuple[str, ...],
    kinds: tuple[str, ...],
    seconds: float,
    hold_seconds: float,
    server: str | None,
    write_payloads: Path | None,
    serve_options: tuple[str, ...],
) -> None:
    """Load a server, or one started with SERVE_OPTIONS, such as --library DIR.

    Prints Markdown tables, and exits with 1 if a test fails.
    """
    if write_payloads:
        for kind in kinds or KINDS:
            payloads(kind).write(write_payloads / f"{kind}.bin", _WRITTEN_PAYLOADS)
        return
    if bool(server) == bool(serve_options):
        raise click.UsageError("give either --server, or options for `shapeseek serve`")
    if server and "restart" in tests:
        raise click.UsageError("restart starts its own servers, so it cannot take --server")
    if not shutil.which("ghz"):
        raise click.ClickException("ghz is not on the PATH; see https://ghz.sh/docs/install")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    passed = {}
    with nullcontext(Target(server)) if server else one_process(serve_options) as target:
        searches = _describe(target)
        kinds = kinds or searches
        runs = {
            "peak": lambda: scenarios.peak(target, kinds, seconds),
            "hold": lambda: scenarios.hold(target, kinds[0], seconds, hold_seconds=hold_seconds),
            "overload": lambda: scenarios.overload(target, kinds[0], seconds),
            "indexing": lambda: scenarios.indexing(target, kinds[0], seconds),
        }
        passed |= {name: runs[name]() for name in tests if name in runs}
    if "restart" in tests:
        passed["restart"] = scenarios.restart(serve_options, kinds[0])
    if failed := [name for name in passed if not passed[name]]:
        raise click.ClickException(f"failed: {', '.join(failed)}")


def _describe(target: Target) -> tuple[str, ...]:
    """Print what is being tested, and return the kinds of search that it answers."""
    try:
        with target.connect() as library:
            info = library.info()
    except ShapeseekError as error:
        raise click.ClickException(str(error)) from None
    if not info.created:
        raise click.ClickException("there is no library there yet: index some models first")
    click.echo(f"`{info.preset}`, {info.models:,} models")
    return preset_named(info.preset).answers


if __name__ == "__main__":
    main()
