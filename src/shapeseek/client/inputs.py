"""Turns what callers pass as an image or a mesh into the messages that carry it."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from shapeseek.disk import is_folder, read_file, wire_name
from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_IMAGE_BYTES, MAX_VIEWS, check_limit
from shapeseek.sources import check_mesh_name, load_mesh
from shapeseek.v1 import library_pb2
from shapeseek.view_sets import load_view_set

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


@dataclass(frozen=True)
class File:
    """A file held in memory.

    Attributes:
        name: Its extension says which format a mesh is in.
        side_files: A mesh's materials, buffers and textures, by the names that it uses for them.
    """

    name: str
    data: bytes = field(repr=False)
    side_files: Mapping[str, bytes] = field(default_factory=dict, repr=False)


class PixelArray(Protocol):
    """A Pillow image, or an (H, W), (H, W, 3) or (H, W, 4) array."""

    @property
    def __array_interface__(self) -> dict[str, Any]: ...


type PathInput = str | PathLike[str]
type ImageInput = PathInput | bytes | File | PixelArray
type PhotoInput = ImageInput | list[Any] | tuple[ImageInput, ...]
type MeshInput = PathInput | File


def as_path(path: PathInput) -> Path:
    # Unlike the method of Path, this leaves a name such as "~old.stl" alone.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def image_message(image: ImageInput, unnamed: str) -> library_pb2.File:
    """Read an image. Errors call it `unnamed` if it has no name of its own."""
    if isinstance(image, str | PathLike):
        path = as_path(image)
        image = File(path.name, read_file(path, limit=MAX_IMAGE_BYTES))
    elif not isinstance(image, File):
        image = File(unnamed, image if isinstance(image, bytes) else _encode_pixels(image, unnamed))
    check_limit(image.name, len(image.data), MAX_IMAGE_BYTES, "bytes")
    return library_pb2.File(name=wire_name(image.name) or unnamed, data=image.data)


def photo_messages(photos: PhotoInput) -> list[library_pb2.Photo]:
    """Read one photo or several. A folder is read as a view set, with its masks."""
    images = photos if isinstance(photos, list | tuple) else [photos]
    check_limit("the query", len(images), MAX_VIEWS, "photos")
    messages: list[library_pb2.Photo] = []
    for image in images:
        if isinstance(image, str | PathLike) and is_folder(as_path(image)):
            messages += load_view_set(as_path(image)).photos
        else:
            messages.append(library_pb2.Photo(image=image_message(image, "the photo")))
    return messages


def mesh_message(mesh: MeshInput) -> library_pb2.Model:
    """Read a mesh with its side files."""
    if isinstance(mesh, str | PathLike):
        return load_mesh(as_path(mesh))[0]
    if not isinstance(mesh, File):
        raise InvalidInputError(
            "a mesh must be a path or a shapeseek.File, whose name gives its format"
        )
    check_mesh_name(mesh.name)
    return library_pb2.Model(
        mesh=library_pb2.File(name=mesh.name.rpartition("/")[2], data=mesh.data),
        attachments=[
            library_pb2.File(name=name, data=data) for name, data in mesh.side_files.items()
        ],
    )


def _encode_pixels(pixels: Any, name: str) -> bytes:
    from PIL import Image, ImageOps

    if not isinstance(pixels, Image.Image) and not hasattr(pixels, "dtype"):
        kind = type(pixels).__name__
        raise InvalidInputError(f"{name} must be a path, bytes, an image or an array, not {kind}")
    encoded = io.BytesIO()
    try:
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(_samples(pixels))
        if image.mode not in _PNG_MODES:
            image = image.convert("RGBA")
        ImageOps.exif_transpose(image).save(encoded, "PNG", compress_level=1)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"{name} is not an array of pixels: {error}") from error
    return encoded.getvalue()


def _samples(array: Any) -> Any:
    """Give an array a type that Pillow takes. Numbers that stay within 0 to 1 are fractions."""
    if array.dtype.name in ("uint8", "uint16"):
        return array
    if not 0 <= array.min() <= array.max() <= 255:
        raise ValueError("its values must lie from 0 to 1, or from 0 to 255")
    return (array * (255.0 if array.max() <= 1 else 1.0)).round().astype("uint8")
