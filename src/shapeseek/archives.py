"""Reads files inside a ZIP archive in place, within limits."""

import posixpath
import zipfile
import zlib
from pathlib import Path

from shapeseek.disk import is_clutter, reading
from shapeseek.errors import InvalidInputError
from shapeseek.formats import MESH_EXTENSIONS, extension
from shapeseek.limits import MAX_ARCHIVE_MEMBERS, MAX_MODEL_BYTES, MAX_UNPACKED_BYTES, check_limit

# Python unpacks the other methods without a bound, whatever size the archive declares.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED_FLAG = 0x1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


class Archive:
    """An open ZIP file. Several threads may read from it.

    Attributes:
        members: Its files, by relative names with "/" that stay inside it.
    """

    def __init__(self, path: Path) -> None:
        self._name = path.name
        try:
            with reading(path.name):
                self._zip = zipfile.ZipFile(path)
        except _DAMAGE as error:
            raise InvalidInputError(f"{path.name} is not a sound ZIP file: {error}") from error
        named = ((_member_name(info.filename), info) for info in self._zip.infolist())
        self.members = {
            name: info
            for name, info in named
            if name and not info.is_dir() and not any(map(is_clutter, name.split("/")))
        }

    def models(self) -> list[str]:
        """List the members that are meshes, unless the archive is past a limit."""
        check_limit(self._name, len(self.members), MAX_ARCHIVE_MEMBERS, "files")
        names = sorted(name for name in self.members if extension(name) in MESH_EXTENSIONS)
        unpacked = sum(self.members[name].file_size for name in names)
        check_limit(self._name, unpacked, MAX_UNPACKED_BYTES, "bytes of models when unpacked")
        return names

    def read(self, name: str) -> bytes:
        where = f"{name} in {self._name}"
        if (info := self.members.get(name)) is None:
            raise InvalidInputError(f"{where} is not there any more")
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise InvalidInputError(f"{where} needs a password; unpack the archive")
        if info.compress_type not in _BOUNDED_METHODS:
            raise InvalidInputError(f"{where} is not packed with Deflate; unpack the archive")
        check_limit(where, info.file_size, MAX_MODEL_BYTES, "bytes")
        try:
            with reading(where), self._zip.open(info) as member:
                return member.read(info.file_size)
        except _DAMAGE as error:
            raise InvalidInputError(f"{where} is damaged: {error}") from error

    def close(self) -> None:
        self._zip.close()


def _member_name(stored: str) -> str:
    # Old Windows tools write backslashes. Normalising from "/" drops any leading "..".
    return posixpath.normpath("/" + stored.replace("\\", "/")).lstrip("/")
