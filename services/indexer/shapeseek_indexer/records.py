"""The catalogue's records: their keys, and a set of changes to them."""

from collections.abc import Iterator, Mapping

from shapeseek.v1.indexer_pb2 import Failure
from shapeseek.v1.library_pb2 import Root
from shapeseek.v1.storage_pb2 import Deposit, Header, IndexingRun, Item
from shapeseek_indexer.interfaces import FORMAT_VERSION

type Record = Header | IndexingRun | Root | Item | Deposit | Failure

HEADER_KEY = "header/"
_TYPES: dict[str, type[Record]] = {
    "header": Header,
    "run": IndexingRun,
    "root": Root,
    "item": Item,
    "deposit": Deposit,
    "failure": Failure,
}
_KINDS = {record_type: kind for kind, record_type in _TYPES.items()}


def key_of(record: Record) -> str:
    name = record.id if isinstance(record, Deposit) else getattr(record, "name", "")
    return f"{_KINDS[type(record)]}/{name}"


def split_key(key: str) -> tuple[type[Record], str]:
    kind, _, name = key.partition("/")
    return _TYPES[kind], name


class Packed[Numerous: (Item, Deposit)](Mapping[str, Numerous]):
    """Records by name, held as their bytes, which take a tenth of the memory of a message."""

    def __init__(self, record_type: type[Numerous]) -> None:
        self.packed: dict[str, bytes] = {}
        self._type: type[Numerous] = record_type

    def replace(self, name: str, value: bytes) -> Numerous | None:
        """Set a record, or remove it if `value` is empty. Give the one that was there."""
        old = self.packed.pop(name, None)
        if value:
            self.packed[name] = value
        return self._type.FromString(old) if old else None

    def __getitem__(self, name: str) -> Numerous:
        return self._type.FromString(self.packed[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)


class Edit:
    """Changes that are committed together or not at all. `header` may be changed in place."""

    def __init__(self, header: Header) -> None:
        self._old_header = header
        self._records: dict[str, bytes] = {}
        self.header = Header()
        self.header.CopyFrom(header)

    def put(self, record: Record) -> None:
        self._records[key_of(record)] = record.SerializeToString(deterministic=True)

    def remove(self, record: Record) -> None:
        self._records[key_of(record)] = b""

    def records(self) -> dict[str, bytes]:
        if self._records or self.header != self._old_header:
            self.header.format_version = FORMAT_VERSION
        if self.header != self._old_header:
            self.put(self.header)
        return self._records
