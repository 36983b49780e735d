"""`shapeseek info`."""

from collections import Counter
from dataclasses import asdict

import click
from rich.filesize import decimal

from shapeseek import CheckReport, Info
from shapeseek_app.cli.index import describe
from shapeseek_app.cli.options import Target, json_option, target_options
from shapeseek_app.cli.terminal import counted, print_json, say

_TAGS_SHOWN = 12


@click.command("info")
@click.option("--check", is_flag=True, help="Verify that the stores agree. Exits 1 if not.")
@click.option("--repair", is_flag=True, help="Check, and mend what can be mended.")
@json_option
@target_options
def show_info(target: Target, check: bool, repair: bool, as_json: bool) -> None:
    """Show the library's counts, preset and disk use, and the files that failed."""
    with target.open() as library:
        report = library.check(repair=repair) if check or repair else None
        info = library.info()
    if as_json:
        print_json(asdict(info) | ({"check": asdict(report)} if report else {}))
    else:
        _print_info(info, target)
        if report:
            _print_check(report, repair=repair)
    if report and report.problems:
        raise SystemExit(1)


def _print_info(info: Info, target: Target) -> None:
    state = ", with learned classes" if info.trained else "" if info.created else " (not fixed yet)"
    sizes = {"index": info.index_bytes, "pictures and uploads": info.file_bytes}
    sections = {
        "Library": [str(target)],
        "Preset": [info.preset + state],
        "Models": [f"{info.models:,} ({info.encodings:,} distinct)"],
        "Formats": _tally(info.formats),
        "Tags": _tally(info.tags),
        "Disk": [f"{decimal(size)} {use}" for use, size in sizes.items() if size is not None],
        "Roots": [f"{name}: {location or 'uploaded'}" for name, location in info.roots.items()],
        "Indexing": [f"{info.indexing.done:,} of {info.indexing.total:,}"] if info.indexing else [],
        "Failed": [describe(failure) for failure in info.failed],
    }
    for heading, lines in sections.items():
        for number, line in enumerate(lines):
            say(f"{'' if number else heading:<10}{line}")


def _tally(counts: dict[str, int]) -> list[str]:
    shown = [f"{name} ({count:,})" for name, count in Counter(counts).most_common(_TAGS_SHOWN)]
    if len(counts) > _TAGS_SHOWN:
        shown.append(f"and {len(counts) - _TAGS_SHOWN:,} more")
    return [", ".join(shown)] if shown else []


def _print_check(report: CheckReport, *, repair: bool) -> None:
    say()
    for line in report.repaired:
        say(f"Repaired: {line}")
    for line in report.problems:
        say(f"Problem: {line}")
    if not report.problems:
        say("The stores agree.")
    else:
        advice = "" if repair else " `shapeseek info --repair` mends what it can."
        say(f"Found {counted(len(report.problems), 'problem')}.{advice}")
