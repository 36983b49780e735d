"""A model file with its side files: all that a reader is given to see."""

import io
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from trimesh.resolvers import ZipResolver

from shapeseek.formats import side_file_name


class SideFiles(ZipResolver):
    """Serves attachments from memory, in place of trimesh's resolvers for the disk and the web."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(dict(files))
        self.files = files

    def get(self, name: str) -> bytes:
        """Return the attachment that a model refers to.

        Files from Windows differ in case, and a browser uploads files without their folders.
        """
        wanted = side_file_name(name)
        for key in (str, str.casefold, _bare_name):
            for attached, data in self.files.items():
                if key(attached) == key(wanted):
                    return data
        raise FileNotFoundError(f"its side file {wanted} is missing")


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    side_files: SideFiles


def as_text(data: bytes) -> str:
    """Decode a text format. Only comments and names can hold bytes that are not ASCII."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()


def _bare_name(name: str) -> str:
    return posixpath.basename(name).casefold()
