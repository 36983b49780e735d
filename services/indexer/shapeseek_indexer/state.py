"""The catalogue as this indexer mirrors it in memory."""

from collections.abc import Mapping
from typing import Any

from shapeseek.errors import LibraryStateError, NotFoundError
from shapeseek.v1.indexer_pb2 import Failure
from shapeseek.v1.library_pb2 import Entry, Generation, Root
from shapeseek.v1.storage_pb2 import Deposit, Header, IndexingRun, Item
from shapeseek_indexer.entries import Entries
from shapeseek_indexer.interfaces import check_format
from shapeseek_indexer.names import normalise
from shapeseek_indexer.records import HEADER_KEY, split_key


class State:
    """Records are replaced, never changed in place, so one that was read stays consistent."""

    def __init__(self) -> None:
        self.header = Header()
        self.run = IndexingRun()
        self.roots: dict[str, Root] = {}
        self.items: dict[str, Item] = {}
        self.deposits: dict[str, Deposit] = {}
        self.failures: dict[str, Failure] = {}
        self.entries = Entries()
        self.file_bytes = 0
        self.items_by_digest: dict[str, set[str]] = {}
        self.encodings_by_content: dict[str, Deposit] = {}
        self._deposits_by_digest: dict[str, dict[str, Deposit]] = {}

    def generation(self) -> Generation:
        if not self.header.space:
            raise LibraryStateError("the library is empty: index some models first")
        return self.header.generation

    def location(self, root: str) -> str:
        return self.roots[root].location if root in self.roots else ""

    def entry(self, name: str) -> Entry:
        name = normalise(name)
        if entry := self.entries.by_name.get(name):
            return entry
        if parts := self.entries.by_item.get(name):
            raise NotFoundError(f"{name!r} has several objects: name one, as in {parts[0].name!r}")
        raise NotFoundError(f"the library has no model named {name!r}")

    def deposits_of(self, digest: str) -> list[Deposit]:
        return list(self._deposits_by_digest.get(digest, {}).values())

    def encoding(self, digest: str, space: str | None = None) -> Deposit | None:
        """Find the whole encoding of a model, in the current space unless another is named."""
        space = space or self.header.space
        encodings = self._whole(Deposit.KIND_ENCODING, digest)
        return next((each for each in encodings if each.space == space), None)

    def stored(self, kind: "Deposit.Kind.ValueType", digest: str) -> Deposit | None:
        """Find the whole deposit of an original or an artifact."""
        return next(iter(self._whole(kind, digest)), None)

    def apply(self, records: Mapping[str, bytes]) -> None:
        """Take in changed records, and bring the entries that they affect up to date."""
        check_format(Header.FromString(records.get(HEADER_KEY, b"")).format_version)
        basis = self._basis()
        affected: set[str] = set()
        for key, value in records.items():
            record_type, name = split_key(key)
            record = record_type.FromString(value) if value else None
            affected.update(self._set(record_type, name, record))
        if self._basis() != basis:
            self.entries, affected = Entries(), set(self.items)
        for name in affected:
            self.entries.hide(name)
        for name in affected:
            if (item := self.items.get(name)) and (encoding := self.encoding(item.digest)):
                self.entries.show(item, encoding, self.location(item.source.root))

    def _basis(self) -> object:
        """Give what every entry depends on."""
        return self.header.space, {name: root.location for name, root in self.roots.items()}

    def _whole(self, kind: "Deposit.Kind.ValueType", digest: str) -> list[Deposit]:
        deposits = self.deposits_of(digest)
        return [each for each in deposits if (each.kind, each.stage) == (kind, Deposit.STAGE_WHOLE)]

    def _set(self, record_type: type, name: str, record: Any) -> set[str]:
        """Set or remove one record, and give the names of the items that this affects."""
        if record_type is Item:
            return self._set_item(name, record)
        if record_type is Deposit:
            return self._set_deposit(name, record)
        if record_type is Header:
            self.header = record
        elif record_type is IndexingRun:
            self.run = record
        else:
            table: dict[str, Any] = self.roots if record_type is Root else self.failures
            table.pop(name, None)
            if record:
                table[name] = record
        return set()

    def _set_item(self, name: str, item: Item | None) -> set[str]:
        if old := self.items.pop(name, None):
            self.items_by_digest[old.digest].remove(name)
            if not self.items_by_digest[old.digest]:
                del self.items_by_digest[old.digest]
        if item:
            self.items[name] = item
            self.items_by_digest.setdefault(item.digest, set()).add(name)
        return {name}

    def _set_deposit(self, identifier: str, deposit: Deposit | None) -> set[str]:
        if old := self.deposits.pop(identifier, None):
            self.file_bytes -= old.file_bytes
            del self._deposits_by_digest[old.digest][identifier]
            if not self._deposits_by_digest[old.digest]:
                del self._deposits_by_digest[old.digest]
            for content in old.contents:
                del self.encodings_by_content[content.id]
        if deposit:
            self.deposits[identifier] = deposit
            self.file_bytes += deposit.file_bytes
            self._deposits_by_digest.setdefault(deposit.digest, {})[identifier] = deposit
            self.encodings_by_content.update({each.id: deposit for each in deposit.contents})
        changed = deposit or old
        return set(self.items_by_digest.get(changed.digest, ())) if changed else set()
