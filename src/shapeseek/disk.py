"""Reads and writes users' files, and turns the system's errors into one clear line."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shapeseek.errors import InvalidInputError
from shapeseek.limits import check_limit


class UnreadableError(InvalidInputError):
    """The system would not hand a file over. Unlike a fault in its contents, this may pass."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report any error of the system as the cause for which `name` cannot be read."""
    try:
        yield
    except OSError as error:
        raise UnreadableError(f"{name} cannot be read: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on disk."""
    partial = path.parent / f".{secrets.token_hex(8)}.partial"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def read_file(path: Path, *, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    with reading(path.name):
        status = path.stat()
        # A pipe or a device may never end.
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError(f"{path.name or path} is not a regular file")
        check_limit(path.name, status.st_size, limit, "bytes")
        return path.read_bytes()


def is_folder(path: Path | os.DirEntry[str]) -> bool:
    """Like `is_dir`, but False for what cannot be reached. Reading that will name the cause."""
    with suppress(OSError):
        return path.is_dir()
    return False


def is_clutter(name: str) -> bool:
    """Say whether a file or folder is hidden, or is one that systems leave among users' files."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def wire_name(name: str) -> str:
    """Make a file's name fit to be sent, even where the system holds bytes that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


_SYSTEM_FOLDERS = frozenset(
    {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir", "#recycle"}
)
