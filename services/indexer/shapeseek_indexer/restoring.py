"""Fills an empty library from a backup, through the same writes as an add, and one last commit."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from shapeseek.digests import digest_of
from shapeseek.errors import InvalidInputError, LibraryStateError, UnavailableError
from shapeseek.limits import MAX_MODEL_BYTES, MEBIBYTE, check_limit
from shapeseek.tags import checked_tags
from shapeseek.v1.encoder_pb2 import EncodedPart, EncodeModelResponse
from shapeseek.v1.library_pb2 import Model
from shapeseek.v1.storage_pb2 import Deposit, Manifest
from shapeseek_indexer import deposits, generations
from shapeseek_indexer.backups import MANIFEST_NAME, member_name
from shapeseek_indexer.interfaces import check_format
from shapeseek_indexer.library import Library
from shapeseek_indexer.names import check_relative, checked_name, entry_name
from shapeseek_indexer.records import Edit, Record
from shapeseek_indexer.state import State

_MAX_MEMBER_BYTES = 2 * MAX_MODEL_BYTES
_BATCH_BYTES = 16 * MEBIBYTE
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_BAD_MEMBER = (KeyError, TypeError, ValueError, DecodeError, json_format.Error)


def restore(library: Library, chunks: Iterable[bytes], *, is_local: bool) -> int:
    """Restore an archive and give the number of its entries."""
    with library.view() as state:
        _check_empty(state)
    try:
        with tempfile.TemporaryFile() as spool:  # a ZIP archive is read from its end
            spool.writelines(chunks)
            with zipfile.ZipFile(spool) as archive:
                manifest = _read_manifest(archive)
                space = _write_deposits(library, archive, manifest)
    except (*_BAD_ZIP, *_BAD_MEMBER) as error:
        raise InvalidInputError(f"this is not an intact Shapeseek backup: {error}") from error
    except OSError as error:
        raise UnavailableError(f"cannot keep the backup in a temporary file: {error}") from error
    if not is_local:
        for root in manifest.roots:
            root.location = ""
    library.commit(partial(_adopt, manifest, space))
    return sum(len(item.parts) for item in manifest.items)


def _check_empty(state: State) -> None:
    if state.items:
        raise LibraryStateError("the library has models already: restore into an empty one")


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    check_limit(name, archive.getinfo(name).file_size, _MAX_MEMBER_BYTES, "bytes")
    return archive.read(name)


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    fields = json.loads(_read_member(archive, MANIFEST_NAME))
    check_format(fields["format_version"], "backup")
    manifest = json_format.ParseDict(fields, Manifest())
    for item in manifest.items:
        item.name = checked_name(item.name)
        check_relative(item.source.path)
        for part in item.parts.values():
            part.tags[:] = sorted(checked_tags(part.tags))
    names = [entry_name(item.name, part) for item in manifest.items for part in item.parts]
    if len(set(names)) != len(names) or not all(root.name for root in manifest.roots):
        raise ValueError("a name is empty or used twice")
    return manifest


def _write_deposits(library: Library, archive: zipfile.ZipFile, manifest: Manifest) -> Deposit:
    """Write everything into a new space, which no reader knows of yet."""
    vocabulary = Deposit(kind=Deposit.KIND_VOCABULARY, digest=manifest.generation.vocabulary)
    space = _write_file(library, archive, vocabulary)
    for listed in manifest.deposits:
        if listed.kind not in (Deposit.KIND_VOCABULARY, Deposit.KIND_ENCODING):
            draft = Deposit(kind=listed.kind, digest=listed.digest, space=space.id)
            _publish(library, space, [_write_file(library, archive, draft)])
    for models in _read_encodings(archive, manifest):
        _publish(library, space, deposits.write_encodings(library, space.id, models))
    return space


def _write_file(library: Library, archive: zipfile.ZipFile, draft: Deposit) -> Deposit:
    data = _read_member(archive, member_name(draft))
    is_model = draft.kind == Deposit.KIND_ORIGINAL
    if (digest_of(Model.FromString(data)) if is_model else deposits.hash_of(data)) != draft.digest:
        raise ValueError(f"{member_name(draft)} does not match its hash")
    return deposits.write_file(library, draft, data)


def _read_encodings(
    archive: zipfile.ZipFile, manifest: Manifest
) -> Iterator[dict[str, Sequence[EncodedPart]]]:
    """Give the parts of each model by digest, in batches."""
    models: dict[str, Sequence[EncodedPart]] = {}
    size = 0
    for listed in manifest.deposits:
        if listed.kind == Deposit.KIND_ENCODING:
            data = _read_member(archive, member_name(listed))
            models[listed.digest] = EncodeModelResponse.FromString(data).parts
            if (size := size + len(data)) >= _BATCH_BYTES:
                yield models
                models, size = {}, 0
    if models:
        yield models


def _publish(library: Library, space: Deposit, written: Sequence[Deposit]) -> None:
    """Publish deposits. An equal one from an earlier attempt moves under this attempt's lease."""

    def decide(state: State, edit: Edit) -> None:
        for deposit in written:
            whole = deposits.at_stage(deposits.publish(state, edit, deposit), Deposit.STAGE_WHOLE)
            whole.space = space.id
            edit.put(whole)

    library.commit(decide)
    deposits.renew(library, space)


def _adopt(manifest: Manifest, space: Deposit, state: State, edit: Edit) -> None:
    _check_empty(state)
    generations.switch(state, edit, space, manifest.generation.preset)
    edit.header.generation.classes = classes = manifest.generation.classes
    if classes and not state.stored(Deposit.KIND_CLASSES, classes):
        raise InvalidInputError("the backup lacks its learned classes")
    for item in manifest.items:
        encoding = state.encoding(item.digest, space.id)
        if not (encoding and set(item.parts) <= {content.part for content in encoding.contents}):
            raise InvalidInputError(f"the backup lacks the encoding of {item.name!r}")
    records: list[Record] = [*manifest.roots, *manifest.items, *manifest.failures]
    # The backup's roots replace all others, so its items cannot point into a folder known here.
    for root in state.roots.values():
        edit.remove(root)
    for record in records:
        edit.put(record)
