"""Changes that touch the catalogue alone: deletes, tags, roots and news from indexing runs."""

import copy
from collections.abc import Iterable, Sequence
from pathlib import Path

from shapeseek.errors import ForbiddenError, InvalidInputError
from shapeseek.tags import checked_tags
from shapeseek.v1.indexer_pb2 import DeleteEntriesResponse, Failure, TagChange
from shapeseek.v1.library_pb2 import Entry, Progress, Root
from shapeseek.v1.storage_pb2 import IndexingRun, Item
from shapeseek_indexer.library import Library
from shapeseek_indexer.names import item_name, normalise
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State


class _ItemDrafts:
    """Copies of items, to be changed part by part and then written."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._items: dict[str, Item] = {}

    def of(self, entry: Entry) -> Item:
        name = item_name(entry.name, entry.part)
        if name not in self._items:
            self._items[name] = copy.deepcopy(self._state.items[name])
        return self._items[name]

    def write(self, edit: Edit) -> None:
        for name, item in self._items.items():
            if not item.parts:
                edit.remove(item)
            elif item != self._state.items[name]:
                edit.put(item)


def delete(library: Library, names: Iterable[str]) -> DeleteEntriesResponse:
    unique = list(dict.fromkeys(map(normalise, names)))

    def decide(state: State, edit: Edit) -> DeleteEntriesResponse:
        drafts, response = _ItemDrafts(state), DeleteEntriesResponse()
        for name in unique:
            entries = _named(state, name)
            for entry in entries:
                if entry.part in drafts.of(entry).parts:
                    del drafts.of(entry).parts[entry.part]
                    response.deleted.append(entry.name)
            if failure := state.failures.get(name):
                edit.remove(failure)
            if not entries:
                (response.deleted if failure else response.missing).append(name)
        drafts.write(edit)
        return response

    return library.commit(decide)


def update_tags(library: Library, changes: Sequence[TagChange]) -> list[Entry]:
    """Change tags. The name of a file stands for all its objects."""

    def decide(state: State, edit: Edit) -> list[Entry]:
        drafts, changed = _ItemDrafts(state), {}
        for change in changes:
            added, removed = checked_tags(change.add), checked_tags(change.remove)
            for entry in _named(state, normalise(change.name)) or [state.entry(change.name)]:
                part = drafts.of(entry).parts[entry.part]
                changed[entry.name] = copy.deepcopy(entry)
                changed[entry.name].tags[:] = part.tags[:] = sorted({*part.tags, *added} - removed)
        drafts.write(edit)
        return list(changed.values())

    return library.commit(decide)


def put_root(library: Library, root: Root, *, is_local: bool) -> None:
    """Register or move a root. One that has a location is changed only by giving it another."""
    if not root.name:
        raise InvalidInputError("a root needs a name")
    if root.location and not is_local:
        raise ForbiddenError("only a client on the library's own machine may name its folders")
    if root.location and not Path(root.location).is_absolute():
        raise InvalidInputError(f"the location {root.location!r} must be an absolute path")

    def decide(state: State, edit: Edit) -> None:
        if root != state.roots.get(root.name) and (root.location or not state.location(root.name)):
            edit.put(root)

    library.commit(decide)


def report_indexing(
    library: Library, progress: Progress | None, failures: Sequence[Failure]
) -> None:
    if not all(failure.name for failure in failures):
        raise InvalidInputError("a failure needs the name of its file")

    def decide(_: State, edit: Edit) -> None:
        if progress:
            edit.put(IndexingRun(progress=progress, reported=library.now()))
        for failure in failures:
            failure.name = normalise(failure.name)
            edit.put(failure)

    library.commit(decide)


def _named(state: State, name: str) -> list[Entry]:
    """Give the entry of that name, or else the entries of the file of that name."""
    entry = state.entries.named(name)
    return [entry] if entry else state.entries.of_item(name)
