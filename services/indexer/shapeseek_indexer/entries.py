"""The entries that are visible, indexed by name, content and word."""

from collections import Counter
from collections.abc import Collection
from pathlib import PurePath

from shapeseek.v1.library_pb2 import Entry, Filter
from shapeseek.v1.storage_pb2 import Deposit, Item
from shapeseek_indexer.filters import predicate
from shapeseek_indexer.identifiers import serial_of
from shapeseek_indexer.names import entry_name, words_in, words_of_entry

_KEPT_FILTERS = 16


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
    """Changes are applied one item at a time, so an add costs the same in any size of library."""

    def __init__(self) -> None:
        self.by_name: dict[str, Entry] = {}
        self.by_item: dict[str, list[Entry]] = {}
        self.names_by_content: dict[str, set[str]] = {}
        self.content_by_serial: dict[int, str] = {}
        # The contents that have each channel, and the length of that channel's keys.
        self.contents_by_channel: dict[str, set[str]] = {}
        self.dimensions: dict[str, int] = {}
        self.tag_counts: Counter[str] = Counter()
        self.format_counts: Counter[str] = Counter()
        self._names_by_word: dict[str, set[str]] | None = None  # built at the first text search
        self._selections: dict[bytes, Selection] = {}

    def show(self, item: Item, encoding: Deposit, location: str) -> None:
        self._selections.clear()
        self.by_item[item.name] = entries_of(item, encoding, location)
        for entry in self.by_item[item.name]:
            self.by_name[entry.name] = entry
            self.names_by_content.setdefault(entry.content, set()).add(entry.name)
            self.content_by_serial[serial_of(entry.content)] = entry.content
            self._count(entry, +1)
            self._index_words(entry)
        for content in encoding.contents:
            if content.part in item.parts:
                for channel, size in content.channels.items():
                    self.contents_by_channel.setdefault(channel, set()).add(content.id)
                    self.dimensions[channel] = size

    def hide(self, item_name: str) -> None:
        self._selections.clear()
        for entry in self.by_item.pop(item_name, []):
            del self.by_name[entry.name]
            self._count(entry, -1)
            self.names_by_content[entry.content].remove(entry.name)
            if not self.names_by_content[entry.content]:
                self._forget(entry.content)
            if self._names_by_word is not None:
                for word in words_of_entry(entry.name, entry.part, entry.tags):
                    self._names_by_word[word].remove(entry.name)

    def select(self, conditions: Filter) -> "Selection":
        """Give the entries that pass a filter. The answer is kept until an entry changes."""
        key = conditions.SerializeToString(deterministic=True)
        if key not in self._selections:
            if len(self._selections) >= _KEPT_FILTERS:
                self._selections.clear()
            passing = filter(predicate(conditions), self.by_name.values())
            self._selections[key] = Selection(list(passing))
        return self._selections[key]

    def matching(self, text: str) -> list[tuple[Entry, float]]:
        """Give each entry whose name or tags have words of `text`, with its share of them."""
        if self._names_by_word is None:
            self._names_by_word = {}
            for entry in self.by_name.values():
                self._index_words(entry)
        words = words_in(text)
        counts = Counter(name for word in words for name in self._names_by_word.get(word, ()))
        return [(self.by_name[name], count / len(words)) for name, count in counts.items()]

    def _count(self, entry: Entry, step: int) -> None:
        self.format_counts[entry.facts.format] += step
        for tag in entry.tags:
            self.tag_counts[tag] += step

    def _forget(self, content: str) -> None:
        del self.names_by_content[content], self.content_by_serial[serial_of(content)]
        for contents in self.contents_by_channel.values():
            contents.discard(content)

    def _index_words(self, entry: Entry) -> None:
        if self._names_by_word is not None:
            for word in words_of_entry(entry.name, entry.part, entry.tags):
                self._names_by_word.setdefault(word, set()).add(entry.name)


class Selection:
    """The names, in order, and the contents of some entries."""

    def __init__(self, entries: Collection[Entry]) -> None:
        self.names = sorted(entry.name for entry in entries)
        self.contents = frozenset(entry.content for entry in entries)
