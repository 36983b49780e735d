"""Immutable data: leased in the catalogue, written to the other stores, then published.

No step needs a transaction across stores. Readers know only what is published, and whatever a
crash leaves behind has a record by which it is erased once its lease has expired.
"""

import copy
import hashlib
from collections.abc import Mapping, Sequence

from shapeseek.errors import ConflictError, InvalidInputError, LibraryStateError
from shapeseek.v1.encoder_pb2 import EncodedPart
from shapeseek.v1.features_pb2 import Features
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import postings
from shapeseek_indexer.identifiers import new_id, serial_of
from shapeseek_indexer.library import Library
from shapeseek_indexer.names import normalise
from shapeseek_indexer.outlines import outline_of
from shapeseek_indexer.packing import keys_of, read_features, split_channels
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State

LEASE_SECONDS = 900
# How long retired data stays readable, for calls that began before it was retired.
GRACE_SECONDS = 30

_FILE_NAMES = {
    Deposit.KIND_ORIGINAL: "originals/{1}/{0}.model",
    Deposit.KIND_VOCABULARY: "artifacts/{0}.npz",
    Deposit.KIND_CLASSES: "artifacts/{0}.npz",
}


def hash_of(artifact: bytes) -> str:
    return hashlib.sha256(artifact).hexdigest()


def thumbnail_path(content: str) -> str:
    return f"pictures/{content[-2:]}/{content}.webp"


def preview_path(content: str) -> str:
    return f"pictures/{content[-2:]}/{content}.glb"


def paths_of(deposit: Deposit) -> list[str]:
    """List a deposit's files. All but an encoding have just one."""
    if deposit.kind != Deposit.KIND_ENCODING:
        return [_FILE_NAMES[deposit.kind].format(deposit.id, deposit.id[-2:])]
    previews = [preview_path(content.id) for content in deposit.contents if content.has_preview]
    return [thumbnail_path(content.id) for content in deposit.contents] + previews


def write_file(library: Library, draft: Deposit, data: bytes) -> Deposit:
    """Lease and write an original or an artifact."""
    draft = copy.deepcopy(draft)
    draft.file_bytes = len(data)
    (deposit,) = _lease(library, [draft])
    library.stores.files.write(paths_of(deposit)[0], data)
    return deposit


def write_encoding(
    library: Library, space: str, digest: str, parts: Sequence[EncodedPart]
) -> Deposit:
    """Lease and write the features and pictures of a model's parts."""
    return write_encodings(library, space, {digest: parts})[0]


def write_encodings(
    library: Library, space: str, models: Mapping[str, Sequence[EncodedPart]]
) -> list[Deposit]:
    """Do that for several models, given by digest, in one write to each store."""
    leased = _lease(library, [_draft(space, digest, parts) for digest, parts in models.items()])
    parts = {
        content.id: part
        for deposit in leased
        for content, part in zip(deposit.contents, models[deposit.digest], strict=True)
    }
    stores, features = library.stores, {content: part.features for content, part in parts.items()}
    stores.features.put(space, {each: split_channels(features[each]) for each in parts})
    stores.vectors.put(space, {each: keys_of(features[each]) for each in parts})
    postings.post(stores.postings, space, {serial_of(e): _terms(features[e]) for e in parts})
    for content, part in parts.items():
        stores.files.write(thumbnail_path(content), part.thumbnail)
        if part.preview:
            stores.files.write(preview_path(content), part.preview)
    return leased


def read_file(library: Library, path: str) -> bytes:
    if (data := library.stores.files.read(path)) is None:
        raise damage_error(f"the file {path}")
    return data


def read_encoding(library: Library, deposit: Deposit) -> list[EncodedPart]:
    """Give back the parts that `write_encoding` was given."""
    contents = [content.id for content in deposit.contents]
    features = read_features(library.stores.features, deposit.space, contents)
    if missing := [
        each.id for each in deposit.contents if each.channels and each.id not in features
    ]:
        raise damage_error(f"the features of {missing[0]}")
    return [
        EncodedPart(
            part=content.part,
            facts=content.facts,
            features=features.get(content.id),
            thumbnail=read_file(library, thumbnail_path(content.id)),
            preview=read_file(library, preview_path(content.id)) if content.has_preview else b"",
        )
        for content in deposit.contents
    ]


def check_leased(state: State, deposit: Deposit) -> None:
    current = state.deposits.get(deposit.id)
    if not current or current.stage != Deposit.STAGE_WRITING:
        raise ConflictError("a write was overtaken or outlasted its lease; try again")


def publish(state: State, edit: Edit, deposit: Deposit) -> Deposit:
    """Make a written deposit whole and give it back, unless an equal one was quicker."""
    check_leased(state, deposit)
    twin = None
    if deposit.kind == Deposit.KIND_ENCODING:
        twin = state.encoding(deposit.digest, deposit.space)
    elif deposit.kind != Deposit.KIND_VOCABULARY:  # each of those is a space of its own
        twin = state.stored(deposit.kind, deposit.digest)
    edit.put(at_stage(deposit, Deposit.STAGE_RETIRED if twin else Deposit.STAGE_WHOLE))
    return twin or deposit


def renew(library: Library, deposit: Deposit) -> None:
    """Extend the lease of a long job. This writes only when a part of the lease has gone."""

    def decide(state: State, edit: Edit) -> None:
        check_leased(state, deposit)
        expires = library.now() + LEASE_SECONDS
        if expires - state.deposits[deposit.id].expires > LEASE_SECONDS / 10:
            edit.put(at_stage(deposit, Deposit.STAGE_WRITING, expires=expires))

    library.commit(decide)


def at_stage(deposit: Deposit, stage: Deposit.Stage.ValueType, *, expires: float = 0) -> Deposit:
    changed = copy.deepcopy(deposit)
    changed.stage, changed.expires = stage, expires
    return changed


def _lease(library: Library, drafts: Sequence[Deposit]) -> list[Deposit]:
    def lease_one(draft: Deposit, edit: Edit) -> Deposit:
        deposit = at_stage(draft, Deposit.STAGE_WRITING, expires=library.now() + LEASE_SECONDS)
        for serial, content in enumerate(deposit.contents, edit.header.next_serial):
            content.id = new_id(serial)
        deposit.id = deposit.contents[0].id if deposit.contents else new_id(edit.header.next_serial)
        edit.header.next_serial += len(deposit.contents) or 1
        edit.put(_without_outlines(deposit))
        return deposit

    return library.commit(lambda _, edit: [lease_one(draft, edit) for draft in drafts])


def _without_outlines(deposit: Deposit) -> Deposit:
    """They are most of a record, and nothing reads them before it is published."""
    bare = copy.deepcopy(deposit)
    for content in bare.contents:
        content.ClearField("outlines")
    return bare


def _draft(space: str, digest: str, parts: Sequence[EncodedPart]) -> Deposit:
    if not parts or len({normalise(part.part) for part in parts}) < len(parts):
        raise InvalidInputError("a model needs at least one object, and a name of its own for each")
    return Deposit(
        kind=Deposit.KIND_ENCODING,
        space=space,
        digest=digest,
        contents=[_describe(part) for part in parts],
        file_bytes=sum(len(part.thumbnail) + len(part.preview) for part in parts),
    )


def _describe(part: EncodedPart) -> Deposit.Content:
    content = Deposit.Content(part=part.part, facts=part.facts, has_preview=bool(part.preview))
    for name, rows in keys_of(part.features).items():
        content.channels[name] = rows.shape[1]
        content.outlines[name].CopyFrom(outline_of(getattr(part.features, name)))
    if part.features.HasField("words"):
        content.channels["words"] = 0
        content.terms = len(_terms(part.features))
    return content


def _terms(features: Features) -> dict[int, float]:
    return postings.terms_of(features.words) if features.HasField("words") else {}


def damage_error(what: str) -> LibraryStateError:
    return LibraryStateError(f"the library has lost {what}: run `shapeseek info --check`")
