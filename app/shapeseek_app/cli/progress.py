"""A progress bar with the time left, on standard error if that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from shapeseek import Progress
from shapeseek.client.reports import OnProgress, ignore_progress
from shapeseek_app.cli.terminal import printable


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Give the callback that moves the bar. The bar is wiped at the end."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return

    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=120,
    )

    def show(progress: Progress) -> None:
        stage = printable(progress.stage).capitalize()
        if not display.tasks or display.tasks[0].description != stage:
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(stage, total=progress.total or None, count="")
        count = f"{progress.done:,} of {progress.total:,}" if progress.total else ""
        display.update(display.task_ids[0], completed=progress.done, count=count)

    with display:
        yield show
