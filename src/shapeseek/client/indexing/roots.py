"""Decides which root a path belongs to, and recognises a root that has moved."""

import hashlib
import os
import platform
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from shapeseek.client.indexing.inventory import Inventory, Place
from shapeseek.digests import digest_of
from shapeseek.disk import wire_name
from shapeseek.errors import InvalidInputError
from shapeseek.sources import load_model
from shapeseek.v1 import library_pb2

# Marks a root that only single files were indexed from. It has no claim on its subfolders.
_LOOSE = "loose:"
_FILES_COMPARED = 7


@dataclass(frozen=True)
class Root:
    """A root, and where it lies on this machine."""

    name: str
    location: Path

    def place(self, path: Path, member: str = "") -> Place:
        return Place(self.name, wire_name(path.relative_to(self.location).as_posix()), member)


class Roots:
    """The library's roots. `is_local` says that its server reads the files of this machine.

    Attributes:
        changed: The roots that are new or have moved, for the caller to register.
    """

    def __init__(
        self, known: Iterable[library_pb2.Root], inventory: Inventory, *, is_local: bool
    ) -> None:
        self.changed: list[library_pb2.Root] = []
        self._known = {root.name: root for root in known}
        self._inventory = inventory
        self._is_local = is_local
        self._locations = {
            name: Path(root.location)
            for name, root in self._known.items()
            if is_local and root.location
        }

    def for_folder(self, folder: Path, name: str | None) -> Root:
        """Give the root that holds a folder, or make the folder a root, of `name` if given."""
        if not name and (root := self._enclosing(folder)):
            return root
        name = name or self._at(folder) or self._moved_to(folder) or self._new_name(folder)
        return self._register(name, folder, self._origin(folder))

    def for_file(self, path: Path, name: str | None) -> Root:
        folder = path.parent
        if not name and (root := self._enclosing(folder)):
            return root
        name = name or self._at(folder) or self._new_name(folder)
        return self._register(name, folder, _LOOSE + self._origin(folder))

    def location(self, name: str) -> Path | None:
        """Say where a root lies on this machine, if that is known."""
        return self._locations.get(name)

    def other_places(self, root: Root, path: Path, member: str) -> Iterator[Place]:
        """Give the places that a file has in other roots, which `root` has come to enclose."""
        for folder in path.parents:
            if (name := self._at(folder)) and name != root.name:
                yield Root(name, folder).place(path, member)

    def _origin(self, folder: Path) -> str:
        machine = b"" if self._is_local else platform.node().encode()
        return hashlib.sha256(machine + b"\0" + os.fsencode(folder)).hexdigest()[:32]

    def _with_origin(self, *origins: str) -> str | None:
        return next((name for name, root in self._known.items() if root.origin in origins), None)

    def _at(self, folder: Path) -> str | None:
        origin = self._origin(folder)
        return self._with_origin(origin, _LOOSE + origin)

    def _enclosing(self, folder: Path) -> Root | None:
        for outer in [*reversed(folder.parents), folder]:
            if name := self._with_origin(origin := self._origin(outer)):
                return self._register(name, outer, origin)
        return None

    def _moved_to(self, folder: Path) -> str | None:
        """Find a root that is not where it was, and most of whose files lie in `folder`."""
        for name in filter(self._may_move, self._known):
            location = self.location(name)
            if not (location and is_present(location)) and self._holds_files_of(folder, name):
                return name
        return None

    def _may_move(self, name: str) -> bool:
        return self._is_local or name not in self._known or not self._known[name].location

    def _holds_files_of(self, folder: Path, name: str) -> bool:
        files = self._inventory.files_within(name)
        sample = files[:: len(files) // _FILES_COMPARED + 1]
        same = 0
        for file in sample:
            with suppress(InvalidInputError):
                same += digest_of(load_model(folder, file.source)) == file.digest
        return same > len(sample) / 2

    def _new_name(self, folder: Path) -> str:
        plain = unicodedata.normalize("NFC", wire_name(folder.name)) or "root"
        names = (plain if number == 1 else f"{plain}-{number}" for number in count(1))
        return next(name for name in names if name not in self._known)

    def _register(self, name: str, folder: Path, origin: str) -> Root:
        if not self._may_move(name):
            raise InvalidInputError(f"the root {name} is a folder on the server; index it there")
        location = wire_name(str(folder)) if self._is_local else ""
        root = library_pb2.Root(name=name, location=location, origin=origin)
        if self._known.get(name) != root:
            self._known[name] = root
            self.changed.append(root)
        self._locations[name] = folder
        return Root(name, folder)


def is_present(folder: Path) -> bool:
    """Say whether a folder is there. An unplugged drive often leaves an empty one behind."""
    with suppress(OSError):
        return any(folder.iterdir())
    return False
