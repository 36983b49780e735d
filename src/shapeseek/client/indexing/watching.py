"""Keeps following folders."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from shapeseek.client.indexing.options import IndexOptions
from shapeseek.client.indexing.run import index_paths
from shapeseek.client.reports import IndexReport, OnProgress, Problem
from shapeseek.client.services import Services
from shapeseek.disk import UnreadableError, is_folder

# Network drives send no events, and a drive that is plugged in again has lost its watches.
_RESCAN_SECONDS = 60
# How long the files must hold still, and the longest that a stream of changes can delay a run.
_QUIET_MILLISECONDS = 500
_LONGEST_DELAY_MILLISECONDS = 10_000


def watch_paths(
    services: Services, paths: Sequence[Path], options: IndexOptions, progress: OnProgress
) -> Generator[IndexReport]:
    """Index the paths now, after each change, and once a minute."""
    yield index_paths(services, paths, options, progress)
    while True:
        with closing(_changes(paths, skip=services.folder)) as changes:
            for _ in changes:
                try:
                    yield index_paths(services, paths, options, progress)
                except UnreadableError as error:
                    yield IndexReport(failed=(Problem(str(paths[0]), str(error)),))


def _changes(paths: Sequence[Path], skip: Path | None) -> Generator[None]:
    """Yield once the watches are set, and after each change. End after about a minute."""
    import watchfiles

    # A file is watched through its folder, since programs save by replacing it.
    folders = {(path if is_folder(path) else path.parent).resolve() for path in paths}
    events = watchfiles.watch(
        *folders,
        watch_filter=lambda _, changed: not (skip and Path(changed).is_relative_to(skip)),
        recursive=any(map(is_folder, paths)),
        step=_QUIET_MILLISECONDS,
        debounce=_LONGEST_DELAY_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    deadline = time.monotonic() + _RESCAN_SECONDS
    try:
        with closing(events):
            next(events)
            yield
            for changed in events:
                if changed:
                    yield
                elif time.monotonic() > deadline:
                    return
    except OSError, RuntimeError:
        # A folder is missing, or the system has no watches left.
        time.sleep(_RESCAN_SECONDS)
        yield
