"""Routes that describe the library, and list, add, tag and remove its models."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, UploadFile
from pydantic import BaseModel, Field

from shapeseek import Added, Entry, Filter, Library, Page, Progress, formats
from shapeseek.errors import ConflictError, NotFoundError
from shapeseek.presets import preset_named
from shapeseek.rpc.access import Access
from shapeseek_app.web.inputs import ModelName, TheFilter, TheLibrary, mesh_file
from shapeseek_app.web.sessions import access_of

router = APIRouter(tags=["library"])


@dataclass(frozen=True)
class Overview:
    """A library at a glance. `abilities` has the kinds of query, and maybe "lean" and "write"."""

    preset: str
    models: int
    tags: dict[str, int]
    formats: dict[str, int]
    indexing: Progress | None
    abilities: list[str]
    signed_in: bool
    mesh_extensions: list[str]
    image_extensions: list[str]
    side_file_extensions: list[str]


class UploadForm(BaseModel):
    """A model file to keep in the library."""

    mesh: UploadFile
    attachments: list[UploadFile] = Field([], description="The mesh's side files.")
    name: str = Field("", description="A relative path. By default, the file's name.")
    replace: bool = Field(False, description="Allows a name that is taken.")


class TagChange(BaseModel):
    """Tags to add and to remove."""

    add: list[str] = []
    remove: list[str] = []


@router.get("/library")
def describe_library(request: Request, library: TheLibrary) -> Overview:
    """Count the library's models, and say what the caller can do with it."""
    info, tokens = library.info(), request.app.state.tokens
    preset = preset_named(info.preset)
    abilities: list[str] = list(preset.answers)
    if preset.contour and preset.semantic:
        abilities.append("lean")
    if access_of(request, tokens) >= Access.WRITE:
        abilities.append("write")
    return Overview(
        preset=info.preset,
        models=info.models,
        tags=info.tags,
        formats=info.formats,
        indexing=info.indexing,
        abilities=abilities,
        signed_in=tokens.required,
        mesh_extensions=sorted(formats.MESH_EXTENSIONS),
        image_extensions=sorted(formats.IMAGE_EXTENSIONS),
        side_file_extensions=sorted(formats.SIDE_FILE_EXTENSIONS),
    )


@router.get("/models")
def list_models(
    filters: TheFilter,
    library: TheLibrary,
    page_size: Annotated[int, Query(ge=1, le=1000)] = 100,
    page_token: Annotated[str, Query(description="The previous page's `next_token`.")] = "",
) -> Page:
    """List models in order of name, a page at a time."""
    return library.page(filters, size=page_size, token=page_token)


@router.post("/models")
def add_model(
    form: Annotated[UploadForm, Form(media_type="multipart/form-data")], library: TheLibrary
) -> Added:
    """Index a model and keep a copy of its file."""
    name = form.name or form.mesh.filename or ""
    # The library may hold the only copy of an earlier upload.
    if not form.replace and _is_taken(name, library):
        raise ConflictError(f"{name} is in the library already")
    return library.upload(mesh_file(form.mesh, form.attachments, name=name))


@router.patch("/model/tags")
def change_tags(name: ModelName, change: TagChange, library: TheLibrary) -> Entry:
    """Add and remove tags."""
    return library.tag([name], add=change.add, remove=change.remove)[0]


@router.delete("/model", status_code=HTTPStatus.NO_CONTENT)
def remove_model(name: ModelName, library: TheLibrary) -> None:
    """Take a model out of the library. A file in an indexed folder stays where it is."""
    library.remove([name])


def _is_taken(name: str, library: Library) -> bool:
    with suppress(NotFoundError):
        return bool(library.get(name))
    if formats.extension(name) != ".3mf":
        return False
    # A file of several objects has entries only for those.
    plates = Filter(folder=posixpath.dirname(name), formats=["3mf"])
    return any(entry.name.startswith(f"{name}#") for entry in library.entries(plates))
