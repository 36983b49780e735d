"""The catalogue as this indexer mirrors it in memory."""

import sys
from collections.abc import Mapping
from typing import Any

from shapeseek.errors import LibraryStateError, NotFoundError
from shapeseek.v1.indexer_pb2 import Failure
from shapeseek.v1.library_pb2 import Entry, Generation, Root
from shapeseek.v1.storage_pb2 import Deposit, Header, IndexingRun, Item
from shapeseek_indexer.columns import RowTable
from shapeseek_indexer.entries import Entries
from shapeseek_indexer.groups import Groups
from shapeseek_indexer.interfaces import check_format
from shapeseek_indexer.names import normalise
from shapeseek_indexer.records import HEADER_KEY, Packed, split_key


class State:
    """Records are replaced, never changed in place, so one that was read stays consistent."""

    def __init__(self) -> None:
        self.header = Header()
        self.run = IndexingRun()
        self.roots: dict[str, Root] = {}
        self.items = Packed(Item)
        self.deposits = Packed(Deposit)
        self.failures: dict[str, Failure] = {}
        self.entries = Entries({})
        # By channel. They outlast `entries`, as they are slow to read again.
        self.held_views: dict[str, RowTable] = {}
        self.file_bytes = 0
        self.items_by_digest = Groups()
        self.spaces_by_content: dict[str, str] = {}
        # Every deposit that may be out of use. The sweeper takes out those that it finds in use.
        self.unsettled: set[str] = set()
        self._deposits_by_digest = Groups()
        # The id of the whole encoding of each digest in each space.
        self._encodings: dict[str, dict[str, str]] = {}

    def generation(self) -> Generation:
        if not self.header.space:
            raise LibraryStateError("the library is empty: index some models first")
        return self.header.generation

    def location(self, root: str) -> str:
        return self.roots[root].location if root in self.roots else ""

    def entry(self, name: str) -> Entry:
        name = normalise(name)
        if entry := self.entries.named(name):
            return entry
        if parts := self.entries.of_item(name):
            raise NotFoundError(f"{name!r} has several objects: name one, as in {parts[0].name!r}")
        raise NotFoundError(f"the library has no model named {name!r}")

    def deposits_of(self, digest: str) -> list[Deposit]:
        return [self.deposits[each] for each in self._deposits_by_digest.get(digest, ())]

    def encoding(self, digest: str, space: str | None = None) -> Deposit | None:
        """Find the whole encoding of a model, in the current space unless another is named."""
        return self.deposits.get(
            self._encodings.get(space or self.header.space, {}).get(digest, "")
        )

    def stored(self, kind: Deposit.Kind.ValueType, digest: str) -> Deposit | None:
        """Find the whole deposit of an original or an artifact."""
        wanted = kind, Deposit.STAGE_WHOLE
        return next((d for d in self.deposits_of(digest) if (d.kind, d.stage) == wanted), None)

    def apply(self, records: Mapping[str, bytes]) -> None:
        """Take in changed records, and bring the entries that they affect up to date."""
        check_format(Header.FromString(records.get(HEADER_KEY, b"")).format_version)
        space, locations, pointers = self.header.space, self._locations(), self._pointers()
        names: set[str] = set()
        for key, value in records.items():
            record_type, name = split_key(key)
            if record_type is Item:
                self._set_item(name, value)
                names.add(name)
            elif record_type is Deposit:
                names.update(self._set_deposit(name, value))
            else:
                self._set(record_type, name, record_type.FromString(value) if value else None)
        if (space, locations) != (self.header.space, self._locations()):
            self.entries, names = Entries(self._locations()), set(self.items)
        if space != self.header.space:
            self.held_views = {}
        if pointers != self._pointers():
            self.unsettled.update(self.deposits)
        self._show_again(names)

    def _show_again(self, names: set[str]) -> None:
        for name in names:
            self.entries.hide(name)
        encodings = self._encodings.get(self.header.space, {})
        for name in names:
            if (item := self.items.get(name)) and (encoding := encodings.get(item.digest)):
                self.entries.show(name, self.items.packed[name], self.deposits.packed[encoding])

    def _locations(self) -> dict[str, str]:
        return {name: root.location for name, root in self.roots.items()}

    def _pointers(self) -> tuple[str, ...]:
        """Give the header's fields that keep deposits in use."""
        return self.header.space, self.header.generation.classes

    def _set(self, record_type: type, name: str, record: Any) -> None:
        if record_type is Header:
            self.header = record
        elif record_type is IndexingRun:
            self.run = record
        else:
            table: dict[str, Any] = self.roots if record_type is Root else self.failures
            table.pop(name, None)
            if record:
                table[name] = record

    def _set_item(self, name: str, value: bytes) -> None:
        if old := self.items.replace(name, value):
            self.items_by_digest.leave(old.digest, name)
            self.unsettled.update(self._deposits_by_digest.get(old.digest, ()))
        if value:
            self.items_by_digest.join(sys.intern(self.items[name].digest), name)

    def _set_deposit(self, identifier: str, value: bytes) -> tuple[str, ...]:
        """Set or remove a deposit, and give the names of the items that this affects."""
        if old := self.deposits.replace(identifier, value):
            self._forget_deposit(old)
        if not value:
            return self.items_by_digest.get(old.digest, ()) if old else ()
        deposit = self.deposits[identifier]
        digest, space = sys.intern(deposit.digest), sys.intern(deposit.space)
        self.file_bytes += deposit.file_bytes
        self.unsettled.add(identifier)
        self._deposits_by_digest.join(digest, identifier)
        for content in deposit.contents:
            self.spaces_by_content[content.id] = space
        if deposit.kind == Deposit.KIND_ENCODING and deposit.stage == Deposit.STAGE_WHOLE:
            self._encodings.setdefault(space, {})[digest] = identifier
        return self.items_by_digest.get(digest, ())

    def _forget_deposit(self, deposit: Deposit) -> None:
        self.file_bytes -= deposit.file_bytes
        self.unsettled.discard(deposit.id)
        self._deposits_by_digest.leave(deposit.digest, deposit.id)
        for content in deposit.contents:
            del self.spaces_by_content[content.id]
        if self._encodings.get(deposit.space, {}).get(deposit.digest) == deposit.id:
            del self._encodings[deposit.space][deposit.digest]
