"""The models of a library, as callers see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from shapeseek.errors import InvalidInputError
from shapeseek.v1 import library_pb2


@dataclass(frozen=True)
class View:
    """One view of a model: a camera in the axes of a mesh's file, or a photo of a view set.

    Attributes:
        towards: From the model towards the viewer. Empty for a photo.
        up: Up on the screen. Empty for a photo.
        photo: The photo's position in `Entry.photos`.
    """

    towards: tuple[float, ...] = ()
    up: tuple[float, ...] = ()
    photo: int | None = None

    @classmethod
    def from_message(cls, view: library_pb2.View) -> Self | None:
        if view.HasField("camera"):
            return cls(towards=tuple(view.camera.towards), up=tuple(view.camera.up))
        return cls(photo=view.photo) if view.HasField("photo") else None


@dataclass(frozen=True)
class Entry:
    """A named model.

    Attributes:
        name: Its path from the folder that was indexed, then "#object" if the file has several.
        id: Stays the same when the file is edited, moved or renamed.
        path: Where its file lies on the server's machine. None if it was uploaded.
        member: Its path inside that file, if that is a ZIP archive.
        format: Such as "stl", or "views" for a view set.
        extents: The sides of the bounding box, in the file's units.
        photos: The names of a view set's photos.
        content: Changes whenever the thumbnail and the preview do, so they can be cached by it.
    """

    name: str
    id: str
    path: str | None
    member: str | None
    format: str
    triangles: int
    extents: tuple[float, ...]
    photos: tuple[str, ...]
    tags: tuple[str, ...]
    content: str
    thumbnail_view: View | None

    @classmethod
    def from_message(cls, entry: library_pb2.Entry) -> Self:
        facts = entry.facts
        return cls(
            name=entry.name,
            id=entry.id,
            path=entry.path or None,
            member=entry.source.member or None,
            format=facts.format,
            triangles=facts.triangles,
            extents=tuple(facts.extents),
            photos=tuple(facts.photos),
            tags=tuple(entry.tags),
            content=entry.content,
            thumbnail_view=View.from_message(facts.thumbnail_view),
        )


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Narrows a search or a listing. A model must pass every field that is set.

    Attributes:
        folder: Its name lies in this folder or below it.
        tags: It has all of these.
        formats: It is any of these, such as "stl".
        min_size: With `max_size`, bounds the longest side, in the file's units.
    """

    folder: str = ""
    tags: Sequence[str] = ()
    formats: Sequence[str] = ()
    min_triangles: int | None = None
    max_triangles: int | None = None
    min_size: float | None = None
    max_size: float | None = None

    def to_message(self) -> library_pb2.Filter:
        if not all(0 <= (count or 0) < 2**64 for count in (self.min_triangles, self.max_triangles)):
            raise InvalidInputError("a number of triangles is negative or far too large")
        return library_pb2.Filter(
            folder=self.folder,
            tags=as_list(self.tags),
            formats=[name.lower().lstrip(".") for name in as_list(self.formats)],
            min_triangles=self.min_triangles,
            max_triangles=self.max_triangles,
            min_size=self.min_size,
            max_size=self.max_size,
        )


@dataclass(frozen=True)
class Page:
    """Some entries, in order of name. `total` counts all that pass the filter."""

    entries: tuple[Entry, ...]
    total: int
    next_token: str | None


@dataclass(frozen=True)
class Duplicate:
    """A member of a group of duplicates, and how it differs from the group's first."""

    entry: Entry
    differences: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.entry.name


def as_list(texts: Sequence[str]) -> list[str]:
    """Take one string as one item, where Python would take it letter by letter."""
    return [texts] if isinstance(texts, str) else list(texts)
