"""Adds, replaces and moves models."""

import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from shapeseek.digests import digest_of
from shapeseek.errors import ConflictError, InvalidInputError, NotFoundError
from shapeseek.tags import checked_tags
from shapeseek.v1 import indexer_pb2
from shapeseek.v1.indexer_pb2 import AddModelRequest, AddModelResponse
from shapeseek.v1.library_pb2 import Model, Source
from shapeseek.v1.storage_pb2 import Deposit, Item
from shapeseek_indexer import deposits
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.entries import entries_of
from shapeseek_indexer.library import Library
from shapeseek_indexer.names import check_relative, checked_name, item_name, normalise
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State


@dataclass(frozen=True)
class Addition:
    """An add whose fields have been checked."""

    name: str
    digest: str
    model: Model | None
    source: Source
    tags: Collection[str]
    moved_from: str
    is_local: bool


def checked_addition(request: AddModelRequest, *, is_local: bool) -> Addition:
    model = request.model if request.HasField("model") else None
    if not (model or request.digest):
        raise InvalidInputError("an add needs a model, or the digest of one that the library holds")
    check_relative(request.source.path)
    return Addition(
        name=checked_name(request.name or request.model.mesh.name),
        digest=digest_of(model) if model else request.digest,
        model=model,
        source=request.source,
        tags=checked_tags(request.tags),
        moved_from=normalise(request.moved_from),
        is_local=is_local,
    )


def add(library: Library, encoder: Encoder, addition: Addition) -> AddModelResponse:
    # A rebuild or a sweep can take away what the first attempt relied on.
    with suppress(ConflictError):
        return _attempt(library, encoder, addition)
    return _attempt(library, encoder, addition)


def _attempt(library: Library, encoder: Encoder, addition: Addition) -> AddModelResponse:
    with library.view() as state:
        space, vocabulary = state.header.space, state.generation().vocabulary
        needs_encoding = not state.encoding(addition.digest)
        needs_copy = _needs_copy(state, addition)
    written, warnings = [], []
    if needs_encoding:
        encoded = encoder.encode(vocabulary, _model_of(addition))
        warnings = list(encoded.warnings)
        written.append(deposits.write_encoding(library, space, addition.digest, encoded.parts))
    if needs_copy:
        draft = Deposit(kind=Deposit.KIND_ORIGINAL, digest=addition.digest)
        written.append(deposits.write_file(library, draft, _model_of(addition).SerializeToString()))

    def decide(state: State, edit: Edit) -> AddModelResponse:
        whole = [deposits.publish(state, edit, deposit) for deposit in written]
        encoding = whole[0] if needs_encoding else state.encoding(addition.digest)
        lost_copy = not needs_copy and _needs_copy(state, addition)
        if not encoding or encoding.space != state.header.space or lost_copy:
            raise ConflictError("the library changed during the add; try again")
        return _record(state, edit, addition, encoding)

    response = library.commit(decide)
    response.warnings.extend(warnings)
    return response


def _model_of(addition: Addition) -> Model:
    if not addition.model:
        raise NotFoundError(f"the library holds no model with the digest {addition.digest!r}")
    return addition.model


def _is_referenced(state: State, addition: Addition) -> bool:
    return addition.is_local and bool(state.location(addition.source.root))


def _needs_copy(state: State, addition: Addition) -> bool:
    return not (
        _is_referenced(state, addition) or state.stored(Deposit.KIND_ORIGINAL, addition.digest)
    )


def _record(state: State, edit: Edit, addition: Addition, encoding: Deposit) -> AddModelResponse:
    """Put the item in the catalogue, in place of the one of that name and the one it moved from."""
    replaced = state.items.get(addition.name)
    moved = state.items.get(addition.moved_from) if addition.moved_from != addition.name else None
    earlier = [item for item in (moved, replaced) if item]
    item = _new_item(state, addition, encoding, earlier)
    entries = entries_of(item, encoding, state.location(item.source.root))
    for entry in entries:
        other = state.entries.rows.get(entry.name)
        if other and item_name(other.name, other.part) not in (item.name, addition.moved_from):
            raise InvalidInputError(f"the name {entry.name!r} belongs to another file's object")
    if moved:
        edit.remove(moved)
    if item != replaced:
        edit.put(item)
    for name in {addition.name, addition.moved_from} & state.failures.keys():
        edit.remove(state.failures[name])
    return AddModelResponse(change=_change(item, replaced, moved), entries=entries)


def _new_item(state: State, addition: Addition, encoding: Deposit, earlier: list[Item]) -> Item:
    referenced = _is_referenced(state, addition)
    item = Item(name=addition.name, digest=addition.digest, referenced=referenced)
    # Only a local client may say what lies in a folder on this machine.
    if referenced or not state.location(addition.source.root):
        item.source.CopyFrom(addition.source)
    for content in encoding.contents:
        kept = [each.parts[content.part] for each in earlier if content.part in each.parts]
        tags = {tag for part in kept for tag in part.tags} if kept else _shared_tags(earlier)
        item.parts[content.part].id = kept[0].id if kept else uuid.uuid4().hex
        item.parts[content.part].tags.extend(sorted({*tags, *addition.tags}))
    return item


def _shared_tags(items: list[Item]) -> set[str]:
    """Give the tags that all of a file's objects had, which a new object of it inherits."""
    tags = [set(part.tags) for item in items for part in item.parts.values()]
    return set.intersection(*tags) if tags else set()


def _change(item: Item, replaced: Item | None, moved: Item | None) -> indexer_pb2.Change.ValueType:
    if moved:
        return indexer_pb2.CHANGE_MOVED
    if not replaced:
        return indexer_pb2.CHANGE_ADDED
    is_same = (replaced.digest, set(replaced.parts)) == (item.digest, set(item.parts))
    return indexer_pb2.CHANGE_UNCHANGED if is_same else indexer_pb2.CHANGE_REPLACED
