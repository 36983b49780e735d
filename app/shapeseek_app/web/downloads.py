"""Routes that send a model's pictures, its preview and its original file."""

import itertools
import posixpath
import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from shapeseek import Entry, View
from shapeseek_app.web.inputs import ModelName, TheLibrary

router = APIRouter(prefix="/model", tags=["files"], default_response_class=Response)

Content = Annotated[str, Query(description="The model's `content`. It lets the answer be cached.")]
Direction = Annotated[list[float], Query(min_length=3, max_length=3)]


@router.get("/thumbnail")
def get_thumbnail(name: ModelName, library: TheLibrary, content: Content = "") -> Response:
    """A small WebP picture."""
    return _cacheable(library.thumbnail(name), "image/webp", content)


@router.get("/preview")
def get_preview(name: ModelName, library: TheLibrary, content: Content = "") -> Response:
    """A light GLB of a mesh."""
    return _cacheable(library.preview(name), "model/gltf-binary", content)


@router.get("/view")
def draw_view(
    name: ModelName, towards: Direction, up: Direction, library: TheLibrary, content: Content = ""
) -> Response:
    """A PNG line drawing of a mesh, from a camera such as a hit's `view`."""
    drawing = library.render_view(name, View(tuple(towards), tuple(up)), lines=True)
    return _cacheable(drawing, "image/png", content)


@router.get("/original")
def download_original(
    name: ModelName, library: TheLibrary, photo: Annotated[int, Query(ge=0, lt=2**32)] = 0
) -> Response:
    """The file that was indexed, or one photo of a view set."""
    chunks = library.stream_original(name, photo=photo)
    # Reading starts before the headers go, so that a missing file gets its status code.
    first = next(chunks, b"")
    file_name = quote(_file_name(library.get(name), photo), safe="")
    return StreamingResponse(
        itertools.chain([first], chunks),
        # Never the file's own type: an SVG must not run as part of the page.
        media_type="application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{file_name}"},
    )


def _cacheable(data: bytes, media_type: str, content: str) -> Response:
    headers = {"Cache-Control": "private, max-age=31536000, immutable"} if content else None
    return Response(data, media_type=media_type, headers=headers)


def _file_name(entry: Entry, photo: int) -> str:
    without_object = re.sub(r"(?i)(?<=\.3mf)#.*", "", entry.name)
    return posixpath.basename(entry.photos[photo] if entry.photos else without_object)
