"""Writes a backup: a ZIP archive of one state of the library, free of any store's own files."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from google.protobuf import json_format

from shapeseek.errors import UnavailableError
from shapeseek.rpc.chunks import split
from shapeseek.v1.encoder_pb2 import EncodeModelResponse
from shapeseek.v1.storage_pb2 import Deposit, Manifest
from shapeseek_indexer import deposits
from shapeseek_indexer.interfaces import FORMAT_VERSION
from shapeseek_indexer.library import Library
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State
from shapeseek_indexer.sweeping import whole_in_use

MANIFEST_NAME = "manifest.json"
_MEMBER_NAMES = {
    Deposit.KIND_VOCABULARY: "vocabulary/{}.npz",
    Deposit.KIND_CLASSES: "classes/{}.npz",
    Deposit.KIND_ENCODING: "encodings/{}.binpb",
    Deposit.KIND_ORIGINAL: "originals/{}.binpb",
}
_PIN_SECONDS = 300


def member_name(deposit: Deposit) -> str:
    return _MEMBER_NAMES[deposit.kind].format(deposit.digest)


def write_archive(library: Library) -> Iterator[bytes]:
    outlet = _Outlet()
    _pin(library)
    with library.view() as state:
        manifest, members = _manifest(state), whole_in_use(state)
    manifest.deposits.extend(Deposit(kind=each.kind, digest=each.digest) for each in members)
    with zipfile.ZipFile(outlet, "w") as archive:
        text = json_format.MessageToJson(manifest, preserving_proto_field_name=True, indent=1)
        archive.writestr(MANIFEST_NAME, text, zipfile.ZIP_DEFLATED)
        for deposit in members:
            _pin(library)
            archive.writestr(member_name(deposit), _read(library, deposit))
            yield from outlet.drain()
    yield from outlet.drain()


def _manifest(state: State) -> Manifest:
    return Manifest(
        format_version=FORMAT_VERSION,
        generation=state.generation(),
        roots=state.roots.values(),
        items=state.items.values(),
        failures=state.failures.values(),
    )


def _read(library: Library, deposit: Deposit) -> bytes:
    if deposit.kind != Deposit.KIND_ENCODING:
        return deposits.read_file(library, deposits.paths_of(deposit)[0])
    return EncodeModelResponse(parts=deposits.read_encoding(library, deposit)).SerializeToString()


def _pin(library: Library) -> None:
    """Keep the sweepers off what is deleted while the backup runs."""

    def decide(state: State, edit: Edit) -> None:
        if state.header.pinned_until < library.now() + _PIN_SECONDS / 2:
            edit.header.pinned_until = library.now() + _PIN_SECONDS

    with suppress(UnavailableError):  # a library on a full disk can still be backed up
        library.commit(decide)


class _Outlet(io.RawIOBase):
    """A file that cannot seek, and hands on what was written to it."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> Iterator[bytes]:
        pieces, self._pieces = self._pieces, []
        return split(b"".join(pieces))
