"""What a library already knows of the files that it was made from."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from shapeseek.v1 import indexer_pb2, library_pb2


class Place(NamedTuple):
    """Where a model lies: the name of its root, its path from there, and its path in a ZIP."""

    root: str
    path: str
    member: str

    @classmethod
    def of(cls, source: library_pb2.Source) -> Self:
        return cls(source.root, source.path, source.member)


@dataclass(frozen=True)
class Indexed:
    """A file that has entries. `tags` are those that all of them have."""

    name: str
    source: library_pb2.Source
    digest: str
    tags: frozenset[str]
    is_view_set: bool

    @property
    def place(self) -> Place:
        return Place.of(self.source)


class Inventory:
    """The library's files and failures as they were when a run began."""

    def __init__(
        self, entries: Iterable[library_pb2.Entry], failures: Iterable[indexer_pb2.Failure]
    ) -> None:
        files = _files(entries)
        self.files = {file.place: file for file in files if file.source.root}
        self.failures = {Place.of(failure.source): failure for failure in failures}
        self.by_digest: dict[str, list[Indexed]] = defaultdict(list)
        for file in files:
            self.by_digest[file.digest].append(file)
        self._names = {place: failure.name for place, failure in self.failures.items()}
        self._names |= {place: file.name for place, file in self.files.items()}
        self._places = sorted(self._names, key=_steps)
        self._taken = {*self._names.values(), *(file.name for file in files)}

    def places_within(self, root: str, path: str) -> list[Place]:
        """Give the places of the files and failures at or below a path. "." is the whole root."""
        steps = _steps(Place(root, path, ""))
        start = bisect_left(self._places, steps, key=_steps)
        end = bisect_right(self._places, steps, key=lambda place: _steps(place)[: len(steps)])
        return self._places[start:end]

    def files_within(self, root: str, path: str = ".") -> list[Indexed]:
        return [
            self.files[place] for place in self.places_within(root, path) if place in self.files
        ]

    def name_for(self, place: Place) -> str:
        """Keep a place's name, or give it its path, with the root in front if that is taken."""
        if place not in self._names:
            name = plain_name(place)
            while name in self._taken:
                name = f"{place.root}/{name}"
            self._names[place] = name
            self._taken.add(name)
        return self._names[place]


def plain_name(place: Place) -> str:
    return unicodedata.normalize("NFC", f"{place.path}/{place.member}".rstrip("/"))


def _steps(place: Place) -> list[str]:
    return [place.root] if place.path == "." else [place.root, *place.path.split("/")]


def _files(entries: Iterable[library_pb2.Entry]) -> list[Indexed]:
    files: dict[str, Indexed] = {}
    for entry in entries:
        name = entry.name.removesuffix(f"#{entry.part}") if entry.part else entry.name
        tags = files[name].tags.intersection(entry.tags) if name in files else frozenset(entry.tags)
        files[name] = Indexed(name, entry.source, entry.digest, tags, entry.facts.format == "views")
    return list(files.values())
