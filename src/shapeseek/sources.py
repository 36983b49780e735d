"""Loads a model from where it lies: a file with its side files, a ZIP member or a view set."""

import posixpath
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from shapeseek.archives import Archive
from shapeseek.disk import read_file, reading, wire_name
from shapeseek.errors import InvalidInputError
from shapeseek.formats import MESH_EXTENSIONS, collect_attachments, extension
from shapeseek.limits import MAX_MODEL_BYTES
from shapeseek.v1 import library_pb2
from shapeseek.view_sets import load_view_set


def load_model(location: str | Path, source: library_pb2.Source) -> library_pb2.Model:
    """Load the model at `source`, whose root lies at `location`."""
    return SourceReader().load(Path(location), source)[0]


def load_mesh(path: Path) -> tuple[library_pb2.Model, list[str]]:
    """Load a mesh file. Also give the names of the side files it asks for, found or not."""

    def read_side_file(name: str) -> bytes | None:
        side_file = path.parent / name
        with reading(name):
            return read_file(side_file, limit=MAX_MODEL_BYTES) if side_file.is_file() else None

    check_mesh_name(path.name)
    return _mesh(path.name, read_file(path, limit=MAX_MODEL_BYTES), read_side_file)


def check_mesh_name(name: str) -> None:
    if extension(name) not in MESH_EXTENSIONS:
        formats = ", ".join(sorted(MESH_EXTENSIONS))
        raise InvalidInputError(f"{name} is not in a format that can be read: {formats}")


class SourceReader:
    """Loads models, from any thread. It keeps the latest archives open."""

    def __init__(self) -> None:
        self._open_archive = lru_cache(maxsize=2)(lambda path, modified: Archive(path))
        self._archive_lock = threading.Lock()

    def load(
        self, location: Path, source: library_pb2.Source
    ) -> tuple[library_pb2.Model, list[str]]:
        """Load a model. Also give the names of the side files on disk that it asks for."""
        path = locate(location, source.path)
        if source.member:
            with self._archive_lock, reading(path.name):
                archive = self._open_archive(path, path.stat().st_mtime_ns)
                return _load_member(archive, source.member), []
        with reading(path.name):
            return (load_view_set(path), []) if path.is_dir() else load_mesh(path)


def locate(location: Path, relative: str) -> Path:
    """Join a root's location and a path that must stay below it."""
    path = Path(relative)
    if path.anchor or ".." in path.parts:
        raise InvalidInputError(f"the path {relative!r} leaves its root folder")
    return location / path


def _load_member(archive: Archive, member: str) -> library_pb2.Model:
    folder, file_name = posixpath.split(member)

    def read_side_file(name: str) -> bytes | None:
        side_file = posixpath.normpath(posixpath.join(folder, name))
        return archive.read(side_file) if side_file in archive.members else None

    return _mesh(file_name, archive.read(member), read_side_file)[0]


def _mesh(
    name: str, data: bytes, read_side_file: Callable[[str], bytes | None]
) -> tuple[library_pb2.Model, list[str]]:
    asked_for: set[str] = set()

    def read(side_file: str) -> bytes | None:
        asked_for.add(side_file)
        return read_side_file(side_file)

    model = library_pb2.Model(mesh=library_pb2.File(name=wire_name(name)))
    model.mesh.data = data  # through the constructors it would be copied three times
    for side_file, content in collect_attachments(name, data, read).items():
        model.attachments.add(name=side_file, data=content)
    return model, sorted(asked_for)
