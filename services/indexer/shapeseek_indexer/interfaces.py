"""What the indexer needs of each store.

Once a commit to the catalogue has returned, it is on disk, as is every earlier write to any store.
A store that cannot be reached or written to raises UnavailableError. A `space` keeps the data of
one vocabulary apart from all others; reading one that does not exist finds nothing, and deleting
what does not exist does nothing.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from shapeseek.arrays import Floats
from shapeseek.errors import LibraryStateError

FORMAT_VERSION = 1
# A reader that is further behind than this many commits reads the whole catalogue again.
KEPT_COMMITS = 1_000


def check_format(version: int, what: str = "library") -> None:
    if version > FORMAT_VERSION:
        raise LibraryStateError(
            f"this {what} has format version {version}, and this release of Shapeseek reads up "
            f"to version {FORMAT_VERSION}: upgrade Shapeseek"
        )


class Changes(NamedTuple):
    """Records by key, as of `revision`. An empty value means that the key was removed."""

    revision: str
    records: Mapping[str, bytes]
    # The records are the whole catalogue: forget everything read before.
    complete: bool


class CatalogueStore(Protocol):
    """Records by key, with compare-and-set. The revision of an empty catalogue is ""."""

    def changes(self, since: str) -> Changes:
        """Give what changed after a revision, or everything if that revision is unknown."""

    def commit(self, revision: str, records: Mapping[str, bytes]) -> bool:
        """Write all of `records` at once, unless the catalogue is no longer at `revision`."""


class Spaces(Protocol):
    def spaces(self) -> set[str]: ...

    def drop(self, space: str) -> None: ...


class PostingStore(Spaces, Protocol):
    """A string of bytes for each term."""

    def append(self, space: str, postings: Mapping[int, bytes]) -> None: ...

    def read(self, space: str, terms: Sequence[int]) -> list[bytes]: ...

    def terms(self, space: str) -> set[int]: ...

    def shorten(self, space: str, term: int, keep: Callable[[bytes], bytes]) -> None:
        """Replace a list by what `keep` makes of it. Nothing appended meanwhile is lost."""


class FeatureStore(Spaces, Protocol):
    """The packed features of each content, by channel."""

    def put(self, space: str, contents: Mapping[str, Mapping[str, bytes]]) -> None: ...

    def get(self, space: str, contents: Sequence[str], channel: str) -> dict[str, bytes]: ...

    def contents(self, space: str) -> set[str]: ...

    def delete(self, space: str, contents: Sequence[str]) -> None: ...


class VectorStore(Spaces, Protocol):
    """The (K, D) keys of each content, by channel."""

    def put(self, space: str, contents: Mapping[str, Mapping[str, Floats]]) -> None: ...

    def search(
        self, space: str, channel: str, query: Floats, limit: int, only: Collection[str] | None
    ) -> list[tuple[str, float]]:
        """Give the best contents by exact MaxSim, best first, among `only` if that is given.

        `query` is (A, R, D): alternatives of R rows each, of which a content's best one counts.
        """

    def contents(self, space: str, channel: str) -> set[str]: ...

    def delete(self, space: str, contents: Sequence[str]) -> None: ...


class FileStore(Protocol):
    """Files by relative path."""

    def write(self, path: str, data: bytes) -> None: ...

    def read(self, path: str) -> bytes | None: ...

    def delete(self, path: str) -> None: ...

    def paths(self) -> set[str]: ...


@dataclass(frozen=True)
class Stores:
    catalogue: CatalogueStore
    postings: PostingStore
    features: FeatureStore
    vectors: VectorStore
    files: FileStore
    close: Callable[[], None]
    # The disk space of all but the files, where the stores can tell.
    index_bytes: Callable[[], int | None] = lambda: None
