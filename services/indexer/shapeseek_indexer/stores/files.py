"""Files in a folder, or in any store that fsspec knows."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapeseek.errors import UnavailableError


class FolderFiles:
    """A local or mounted folder. It differs from fsspec's in that it syncs what it writes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, path: str, data: bytes) -> None:
        target = self._folder / path
        with _reporting(OSError):
            make_folder(target.parent)
            with target.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _sync_folder(target.parent)

    def read(self, path: str) -> bytes | None:
        with _reporting(OSError), suppress(FileNotFoundError):
            return (self._folder / path).read_bytes()
        return None

    def delete(self, path: str) -> None:
        with _reporting(OSError):
            (self._folder / path).unlink(missing_ok=True)

    def paths(self) -> set[str]:
        files = (path for path in self._folder.rglob("*") if path.is_file())
        return {path.relative_to(self._folder).as_posix() for path in files}


class RemoteFiles:
    """A prefix in an object store, such as s3://bucket/library."""

    def __init__(self, url: str) -> None:
        import fsspec

        # Other indexers write here too, so a listing must not be remembered.
        self._system, self._root = fsspec.url_to_fs(url, use_listings_cache=False)

    # Each back end has its own errors for a lost connection, and they share no narrower base.
    def write(self, path: str, data: bytes) -> None:
        with _reporting(Exception):
            self._system.pipe_file(f"{self._root}/{path}", data)

    def read(self, path: str) -> bytes | None:
        with _reporting(Exception), suppress(FileNotFoundError):
            return self._system.cat_file(f"{self._root}/{path}")
        return None

    def delete(self, path: str) -> None:
        with _reporting(Exception), suppress(FileNotFoundError):
            self._system.rm_file(f"{self._root}/{path}")

    def paths(self) -> set[str]:
        with _reporting(Exception):
            return {path.removeprefix(f"{self._root}/") for path in self._system.find(self._root)}


def make_folder(folder: Path) -> None:
    """Create a folder and its parents so that they survive a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def bytes_on_disk(path: Path) -> int:
    """Add up a file or a folder. The holes in sparse files, which Edge makes, do not count."""
    with suppress(FileNotFoundError):
        if path.is_dir():
            return sum(bytes_on_disk(child) for child in path.iterdir())
        status = path.stat()
        return status.st_size if sys.platform == "win32" else status.st_blocks * 512
    return 0


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _reporting(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise UnavailableError(f"cannot use the library's files: {error}") from error
