"""Reads an object known by photos: a folder of images, with an optional folder of masks."""

import posixpath
import unicodedata
from pathlib import Path

from shapeseek.disk import is_clutter, read_file, reading, wire_name
from shapeseek.errors import InvalidInputError
from shapeseek.formats import IMAGE_EXTENSIONS, extension
from shapeseek.limits import MAX_IMAGE_BYTES, MAX_MODEL_BYTES, MAX_VIEWS, check_limit
from shapeseek.v1 import library_pb2

MASKS_FOLDER = "masks"


def view_files(folder: Path) -> list[tuple[Path, Path | None]]:
    """List a view set's photos in order of name, each with the mask that has its stem, if any."""
    with reading(folder.name):
        children = sorted(folder.iterdir())
        masks = {
            _stem(mask): mask
            for child in children
            if child.name.lower() == MASKS_FOLDER and child.is_dir()
            for mask in sorted(child.iterdir())
            if is_image(mask.name)
        }
    return [(photo, masks.get(_stem(photo))) for photo in children if is_image(photo.name)]


def load_view_set(folder: Path) -> library_pb2.Model:
    views = view_files(folder)
    if not views:
        raise InvalidInputError(f"{folder.name} holds no images")
    check_limit(folder.name, len(views), MAX_VIEWS, "photos")
    model, total = library_pb2.Model(), 0
    for image, mask in views:
        photo = model.photos.add(image=_read_image(image), mask=mask and _read_image(mask))
        total += photo.ByteSize()
        check_limit(folder.name, total, MAX_MODEL_BYTES, "bytes of photos")
    return model


def is_image(name: str) -> bool:
    return extension(name) in IMAGE_EXTENSIONS and not is_clutter(name)


def _stem(path: Path) -> str:
    return unicodedata.normalize("NFC", posixpath.splitext(path.name)[0]).casefold()


def _read_image(path: Path) -> library_pb2.File:
    return library_pb2.File(name=wire_name(path.name), data=read_file(path, limit=MAX_IMAGE_BYTES))
