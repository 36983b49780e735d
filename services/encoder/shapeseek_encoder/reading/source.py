"""A model file with its side files: all that a reader is given to see."""

import io
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from shapeseek.formats import side_file_name


@dataclass(frozen=True)
class Source:
    """Also serves as trimesh's resolver, in place of those that read the disk and the web."""

    name: str
    data: bytes
    attachments: Mapping[str, bytes]

    def get(self, reference: str) -> bytes:
        """Return the attachment that a model refers to.

        Files from Windows differ in case, and a browser uploads files without their folders.
        """
        wanted = side_file_name(reference)
        for key in (str, str.casefold, _bare_name):
            for name, data in self.attachments.items():
                if key(name) == key(wanted):
                    return data
        raise FileNotFoundError(f"its side file {wanted} is missing")

    __getitem__ = get


def as_text(data: bytes) -> str:
    """Decode a text format. Only comments and names can hold bytes that are not ASCII."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()


def _bare_name(name: str) -> str:
    return posixpath.basename(name).casefold()
