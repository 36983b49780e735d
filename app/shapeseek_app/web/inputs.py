"""What routes take from a request: the library, filters and uploaded files."""

import posixpath
from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Query, Request, UploadFile

from shapeseek import File, Filter, Library
from shapeseek.formats import collect_attachments


async def _library(request: Request) -> Library:
    return request.app.state.library


async def _filter(
    folder: str = "",
    tags: Annotated[tuple[str, ...], Query(description="A model needs all of these.")] = (),
    formats: Annotated[tuple[str, ...], Query(description="A model is any of these.")] = (),
    min_triangles: int | None = None,
    max_triangles: int | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
) -> Filter:
    return Filter(
        folder=folder,
        tags=tags,
        formats=formats,
        min_triangles=min_triangles,
        max_triangles=max_triangles,
        min_size=min_size,
        max_size=max_size,
    )


TheLibrary = Annotated[Library, Depends(_library)]
TheFilter = Annotated[Filter, Depends(_filter)]
ModelName = Annotated[str, Query(description="The model's name in the library.")]


def image_file(upload: UploadFile) -> File:
    return File(upload.filename or "", upload.file.read())


def mesh_file(upload: UploadFile, attachments: Sequence[UploadFile], *, name: str = "") -> File:
    """Read a mesh and the attachments that it refers to. Browsers send no folders with them."""
    name, data = name or upload.filename or "", upload.file.read()
    offered = {attachment.filename: attachment.file for attachment in attachments}

    def read(reference: str) -> bytes | None:
        if (file := offered.get(posixpath.basename(reference))) is None:
            return None
        file.seek(0)
        return file.read()

    return File(name, data, collect_attachments(name, data, read))
