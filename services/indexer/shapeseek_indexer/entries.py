"""The entries that are visible, indexed by name, content and word."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import PurePath

from shapeseek.arrays import Integers
from shapeseek.v1.library_pb2 import Entry, Filter
from shapeseek.v1.storage_pb2 import Deposit, Item, Outline
from shapeseek_indexer.by_serial import ContentIds, Nodes
from shapeseek_indexer.columns import RowTable
from shapeseek_indexer.filters import Row, predicate
from shapeseek_indexer.groups import Groups
from shapeseek_indexer.identifiers import serial_of
from shapeseek_indexer.names import entry_name, words_in, words_of_entry
from shapeseek_indexer.outlines import key_spans
from shapeseek_indexer.serials import SerialSet
from shapeseek_indexer.shortlisting import HEAD, CoarseKeys

_KEPT_FILTERS = 16
_KEPT_ITEMS = 10_000


def entries_of(item: Item, encoding: Deposit, location: str) -> list[Entry]:
    """Join an item's parts with their contents. `location` is that of the item's root."""
    return [
        Entry(
            id=item.parts[content.part].id,
            name=entry_name(item.name, content.part),
            source=item.source,
            part=content.part,
            digest=item.digest,
            content=content.id,
            facts=content.facts,
            tags=item.parts[content.part].tags,
            path=str(PurePath(location, item.source.path)) if item.referenced and location else "",
        )
        for content in encoding.contents
        if content.part in item.parts
    ]


class Entries:
    """Changes are applied one item at a time, so an add costs the same in any size of library.

    A message takes kilobytes of memory, so each entry is a `Row` until it is asked for.
    """

    def __init__(self, locations: dict[str, str]) -> None:
        self.rows: dict[str, Row] = {}
        self.names_by_content = Groups()
        self.ids = ContentIds()
        self.nodes: defaultdict[str, Nodes] = defaultdict(Nodes)
        # The contents that have each channel, and the length of that channel's keys.
        self.serials_by_channel: defaultdict[str, SerialSet] = defaultdict(SerialSet)
        self.dimensions: dict[str, int] = {}
        self.tag_counts: Counter[str] = Counter()
        self.format_counts: Counter[str] = Counter()
        self._locations = locations
        self._rows_by_item: dict[str, tuple[Row, ...]] = {}
        self._names_by_word: dict[str, set[str]] | None = None  # built at the first text search
        self._selections: dict[bytes, Selection] = {}
        self._coarse_keys: dict[tuple[str, int], RowTable] = {}
        # The objects of one file are often asked for together.
        self._unpack_encoding = lru_cache(1)(Deposit.FromString)
        self._unpack = lru_cache(_KEPT_ITEMS)(self._unpack_item)

    def entry(self, row: Row) -> Entry:
        return self._unpack(row.packed_item, row.packed_encoding)[row.name]

    def named(self, name: str) -> Entry | None:
        row = self.rows.get(name)
        return self.entry(row) if row else None

    def of_item(self, name: str) -> list[Entry]:
        return [self.entry(row) for row in self._rows_by_item.get(name, ())]

    def coarse_keys(self, channel: str, serials: Integers, *, heads: bool = False) -> CoarseKeys:
        """Give the keys of some contents at four bits a number.

        The heads have a table of their own, as a scan that skips the rest takes twice as long.
        """
        size = min(HEAD, self.dimensions[channel]) if heads else self.dimensions[channel]
        table = self._coarse_keys.get((channel, size))
        # Removed contents keep their rows, until they have half of all.
        if table is None or table.contents > 2 * len(self.names_by_content):
            table = self._coarse_keys[channel, size] = RowTable(size, halved=True)
        spans = key_spans(table, serials, partial(self._outlines, channel))
        return CoarseKeys(table.blocks, spans)

    def show(self, name: str, packed_item: bytes, packed_encoding: bytes) -> None:
        self._selections.clear()
        parts, rows = Item.FromString(packed_item).parts, []
        for content in Deposit.FromString(packed_encoding).contents:
            if (part := content.part) in parts:
                facts = content.facts
                row = Row(
                    name=entry_name(name, part),
                    part=part,
                    content=content.id,
                    tags=tuple(map(sys.intern, parts[part].tags[:])),
                    format=sys.intern(facts.format),
                    triangles=facts.triangles,
                    size=max(facts.extents[:], default=math.nan),
                    packed_item=packed_item,
                    packed_encoding=packed_encoding,
                )
                self._add(row, content)
                rows.append(row)
        self._rows_by_item[name] = tuple(rows)

    def hide(self, name: str) -> None:
        self._selections.clear()
        for row in self._rows_by_item.pop(name, ()):
            del self.rows[row.name]
            self._count(row, -1)
            self.names_by_content.leave(row.content, row.name)
            if row.content not in self.names_by_content:
                self._forget(row.content)
            if self._names_by_word is not None:
                for word in words_of_entry(row.name, row.part, row.tags):
                    self._names_by_word[word].remove(row.name)

    def select(self, conditions: Filter) -> Selection:
        """Give the entries that pass a filter. The answer is kept until an entry changes."""
        key = conditions.SerializeToString(deterministic=True)
        if key not in self._selections:
            if len(self._selections) >= _KEPT_FILTERS:
                self._selections.clear()
            self._selections[key] = Selection(
                list(filter(predicate(conditions), self.rows.values()))
            )
        return self._selections[key]

    def matching(self, text: str) -> list[tuple[Row, float]]:
        """Give each entry whose name or tags have words of `text`, with its share of them."""
        if self._names_by_word is None:
            self._names_by_word = {}
            for row in self.rows.values():
                self._index_words(row)
        words = words_in(text)
        counts = Counter(name for word in words for name in self._names_by_word.get(word, ()))
        return [(self.rows[name], count / len(words)) for name, count in counts.items()]

    def _outlines(self, channel: str, serials: Integers) -> Iterator[Outline]:
        for serial, content in zip(serials.tolist(), self.ids.at(serials), strict=True):
            row = self.rows[self.names_by_content[content][0]]
            contents = self._unpack_encoding(row.packed_encoding).contents
            # The contents of an encoding have consecutive serials.
            yield contents[serial - serial_of(contents[0].id)].outlines[channel]

    def _unpack_item(self, packed_item: bytes, packed_encoding: bytes) -> dict[str, Entry]:
        item, encoding = Item.FromString(packed_item), Deposit.FromString(packed_encoding)
        location = self._locations.get(item.source.root, "")
        return {entry.name: entry for entry in entries_of(item, encoding, location)}

    def _add(self, row: Row, content: Deposit.Content) -> None:
        self.rows[row.name] = row
        if row.content not in self.names_by_content:
            self._learn(content)
        self.names_by_content.join(row.content, row.name)
        self._count(row, +1)
        self._index_words(row)

    def _count(self, row: Row, step: int) -> None:
        self.format_counts[row.format] += step
        for tag in row.tags:
            self.tag_counts[tag] += step

    def _learn(self, content: Deposit.Content) -> None:
        serial, channels = serial_of(content.id), content.channels
        self.ids.add(content.id)
        for channel in channels:
            self.serials_by_channel[channel].add(serial)
            self.dimensions[channel] = channels[channel]
        for channel, outline in content.outlines.items():
            if node := outline.node:
                self.nodes[channel].add(serial, node)

    def _forget(self, content: str) -> None:
        serial = serial_of(content)
        self.ids.remove(content)
        for nodes in self.nodes.values():
            nodes.discard(serial)
        for serials in self.serials_by_channel.values():
            serials.discard(serial)

    def _index_words(self, row: Row) -> None:
        if self._names_by_word is not None:
            for word in words_of_entry(row.name, row.part, row.tags):
                self._names_by_word.setdefault(word, set()).add(row.name)


class Selection:
    """Some entries."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    @cached_property
    def names(self) -> list[str]:
        return sorted(row.name for row in self._rows)

    @cached_property
    def serials(self) -> SerialSet:
        return SerialSet(serial_of(row.content) for row in self._rows)
