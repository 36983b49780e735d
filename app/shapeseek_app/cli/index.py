"""`shapeseek index`."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from shapeseek import IndexReport, Problem
from shapeseek.errors import InvalidInputError
from shapeseek.formats import extension
from shapeseek_app.cli.options import PATH, PRESET, SEED, Target, json_option, target_options
from shapeseek_app.cli.progress import progress_bar
from shapeseek_app.cli.terminal import counted, print_json, say, warn
from shapeseek_app.cli.weights import open_for_indexing


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option(
    "--preset", type=PRESET, envvar="SHAPESEEK_PRESET", help="For a new library; full by default."
)
@click.option("--view-sets", is_flag=True, help="Take each subfolder of images as one object.")
@click.option("--tag", "tags", multiple=True, help="Give every model this tag. May be repeated.")
@click.option("--watch", is_flag=True, help="Keep following the folders, until Ctrl-C.")
@click.option("--prune", is_flag=True, help="Remove the entries whose files are gone.")
@click.option("--retry", is_flag=True, help="Try the files that failed before, changed or not.")
@click.option("--root", metavar="NAME", help="Say that the folder is this root, in a new place.")
@click.option("--seed", type=SEED, default=0, metavar="N", help="Seeds a paper preset's fitting.")
@json_option
@target_options
def index(
    target: Target,
    paths: tuple[Path, ...],
    preset: str | None,
    view_sets: bool,
    tags: tuple[str, ...],
    watch: bool,
    prune: bool,
    retry: bool,
    root: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Add folders and files to the library, or bring them up to date.

    Only what changed is read, so after Ctrl-C the same command goes on where it stopped. Your
    files are never changed. Exits 1 if any file failed, after all the others are done.
    """

    def show(report: IndexReport) -> None:
        if as_json:
            print_json(asdict(report))
        else:
            print_report(report, prune=prune)

    if not any(map(os.path.lexists, paths)):
        # Said now, before a typing slip costs a download.
        raise InvalidInputError(f"{paths[0]} does not exist")
    with open_for_indexing(target, preset) as library:
        with progress_bar() as progress:
            report = library.add(
                paths,
                view_sets=view_sets,
                tags=tags,
                prune=prune,
                retry=retry,
                root=root,
                seed=seed,
                progress=progress,
            )
        show(report)
        if watch:
            warn("Watching for changes. Press Ctrl-C to stop.")
            for news in _news(
                report, library.watch(paths, view_sets=view_sets, tags=tags, prune=prune)
            ):
                show(news)
    if report.failed:
        raise SystemExit(1)


def print_report(report: IndexReport, *, prune: bool = False) -> None:
    for warning in report.warnings:
        warn(f"Warning: {describe(warning)}")
    for failure in report.failed:
        warn(f"Failed: {describe(failure)}")
    outcomes = ("added", "replaced", "moved", "unchanged", "removed", "failed", "unsupported")
    counts = [
        f"{len(names):,} {outcome}" for outcome in outcomes if (names := getattr(report, outcome))
    ]
    say(f"{', '.join(counts)}." if counts else "No models found.")
    if report.unsupported:
        formats = Counter(map(extension, report.unsupported)).most_common()
        say(f"Unsupported: {', '.join(f'{count:,} {kind}' for kind, count in formats)}.")
    if report.vanished:
        gone = (
            f"Kept {counted(len(report.vanished), 'vanished file')}, such as {report.vanished[0]}"
        )
        if prune:
            say(f"{gone}: its folder may be on an unplugged drive.")
        else:
            say(f"{gone}; --prune removes such entries.")


def describe(problem: Problem) -> str:
    """Name the file once, since most reasons begin with the last part of its name."""
    folder, _, file = problem.name.rpartition("/")
    if problem.reason.startswith((f"{file} ", f"{file}:")):
        return f"{folder}/{problem.reason}" if folder else problem.reason
    return (
        problem.reason
        if problem.reason.startswith(problem.name)
        else f"{problem.name}: {problem.reason}"
    )


def _news(last: IndexReport, reports: Iterator[IndexReport]) -> Iterator[IndexReport]:
    """Leave out the runs that changed nothing and have nothing new to say."""
    for report in reports:
        changed = report.added or report.replaced or report.moved or report.removed
        notes = (report.failed, report.vanished, report.unsupported)
        if changed or notes != (last.failed, last.vanished, last.unsupported):
            yield report
        last = report
