"""What a library says about itself and about its long jobs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

from shapeseek.client.entries import Entry
from shapeseek.v1 import indexer_pb2, library_pb2

type Change = Literal["added", "replaced", "moved", "unchanged"]

_CHANGES: dict[int, Change] = {
    indexer_pb2.CHANGE_ADDED: "added",
    indexer_pb2.CHANGE_REPLACED: "replaced",
    indexer_pb2.CHANGE_MOVED: "moved",
    indexer_pb2.CHANGE_UNCHANGED: "unchanged",
}


@dataclass(frozen=True)
class Progress:
    """How far a job is. A `total` of 0 means that it is not known yet."""

    stage: str
    done: int = 0
    total: int = 0

    @classmethod
    def from_message(cls, progress: library_pb2.Progress) -> Self:
        return cls(progress.stage, progress.done, progress.total)


type OnProgress = Callable[[Progress], object]


def ignore_progress(progress: Progress) -> None:
    """The callback of those who do not watch."""


@dataclass(frozen=True, order=True)
class Problem:
    """What is wrong with a file."""

    name: str
    reason: str


@dataclass(frozen=True)
class Added:
    """What adding one file did. It has an entry for each of its objects."""

    change: Change
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...]

    @classmethod
    def from_message(cls, response: indexer_pb2.AddModelResponse) -> Self:
        entries = tuple(map(Entry.from_message, response.entries))
        return cls(_CHANGES[response.change], entries, tuple(response.warnings))


@dataclass(frozen=True)
class IndexReport:
    """What indexing did, by the names of files.

    Attributes:
        vanished: Their files are gone, and their entries were kept.
        removed: Their files are gone, and their entries were pruned.
        unsupported: Model files in formats that cannot be read.
        failed: They could not be indexed, in this run or, unchanged since, in an earlier one.
        warnings: They were indexed, but something was left out.
    """

    added: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    unchanged: tuple[str, ...] = ()
    vanished: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    unsupported: tuple[str, ...] = ()
    failed: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def __repr__(self) -> str:
        counts = (f"{len(names):,} {outcome}" for outcome, names in vars(self).items() if names)
        return f"<IndexReport: {', '.join(counts) or 'no models'}>"


@dataclass(frozen=True)
class Info:
    """A library at a glance.

    Attributes:
        preset: Its preset or, until it is `created`, the one that it would get.
        trained: It has learned its own classes.
        models: How many entries it has. Identical files share one of its `encodings`.
        roots: The location of each indexed folder, None if that is on another machine.
        tags: With `formats`, how many models have each.
        index_bytes: Vectors, postings and catalogue. None where the stores do not tell.
        file_bytes: Thumbnails, previews and uploaded originals.
        indexing: How far the indexing run is, if one is going on.
    """

    preset: str
    created: bool
    trained: bool
    format_version: int
    models: int
    encodings: int
    roots: dict[str, str | None]
    tags: dict[str, int]
    formats: dict[str, int]
    index_bytes: int | None
    file_bytes: int | None
    failed: tuple[Problem, ...]
    indexing: Progress | None

    @classmethod
    def from_message(cls, info: indexer_pb2.GetLibraryResponse) -> Self:
        return cls(
            preset=info.generation.preset or info.default_preset,
            created=info.HasField("generation"),
            trained=bool(info.generation.classes),
            format_version=info.format_version,
            models=info.entries,
            encodings=info.contents,
            roots={root.name: root.location or None for root in info.roots},
            tags=dict(sorted(info.tags.items())),
            formats=dict(sorted(info.formats.items())),
            index_bytes=info.index_bytes if info.HasField("index_bytes") else None,
            file_bytes=info.file_bytes if info.HasField("file_bytes") else None,
            failed=tuple(Problem(failure.name, failure.reason) for failure in info.failures),
            indexing=Progress.from_message(info.indexing) if info.HasField("indexing") else None,
        )


@dataclass(frozen=True)
class CheckReport:
    """What is wrong with a library's stores, and what was mended: a line each."""

    problems: tuple[str, ...]
    repaired: tuple[str, ...]
