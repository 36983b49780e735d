"""Tells by size and time that a model's files are unchanged, without reading them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shapeseek.disk import reading
from shapeseek.view_sets import view_files


class Stamp(NamedTuple):
    """The sizes and the modification times of a model's files, each summed."""

    size: int
    modified_ns: int


def stamp_of(path: Path, side_files: Sequence[str] = ()) -> Stamp:
    """Stamp a file with those of its side files that exist, or the folder of a view set."""
    with reading(path.name):
        # A folder's own time changes when a photo is renamed.
        statuses = [path.stat()]
        if path.is_dir():
            others = [file for view in view_files(path) for file in view if file]
        else:
            others = [path.parent / name for name in side_files]
    for other in others:
        with suppress(OSError):
            statuses.append(other.stat())
    return Stamp(
        sum(status.st_size for status in statuses),
        sum(status.st_mtime_ns for status in statuses) % 2**63,
    )


def file_id(path: Path, member: str) -> str:
    """Give what two paths to one file have in common. Empty where the system does not tell."""
    with reading(path.name):
        status = path.stat()
    return f"{status.st_dev}:{status.st_ino}:{member}" if status.st_ino else ""


def device_in(file_id: str) -> str:
    """Give the drive that a file was on, as the system numbered it then."""
    return file_id.partition(":")[0]
