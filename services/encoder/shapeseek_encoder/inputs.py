"""Reads the files of a request. These functions run in workers, since readers can crash."""

from collections.abc import Iterable

from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_VIEWS, check_limit
from shapeseek.v1 import library_pb2
from shapeseek_encoder.reading.images import read_photo
from shapeseek_encoder.subjects import Mesh, Photo


def read_parts(model: library_pb2.Model) -> list[tuple[str, Mesh]]:
    """Give each object of a mesh file with its name."""
    from shapeseek_encoder.reading.meshes import read_models  # trimesh is slow to import

    attachments = {file.name: file.data for file in model.attachments}
    return read_models(model.mesh.name, model.mesh.data, attachments)


def read_whole(model: library_pb2.Model) -> Mesh:
    """Give all the objects of a mesh file as one."""
    from shapeseek_encoder.reading.scenes import join_meshes

    return join_meshes([mesh for _, mesh in read_parts(model)])


def read_query_photos(photos: Iterable[library_pb2.Photo]) -> list[Photo]:
    """Read every photo, or fail."""
    return [_read(photo) for photo in _within_limit(photos)]


def read_view_set(photos: Iterable[library_pb2.Photo]) -> tuple[dict[int, Photo], list[str]]:
    """Give the readable photos by position, and the cause for each of the others."""
    readable, problems = {}, []
    for position, photo in enumerate(_within_limit(photos)):
        try:
            readable[position] = _read(photo)
        except InvalidInputError as error:
            problems.append(str(error))
    if not readable:
        raise InvalidInputError("; ".join(problems) or "the model has neither a mesh nor photos")
    return readable, problems


def _within_limit(photos: Iterable[library_pb2.Photo]) -> list[library_pb2.Photo]:
    listed = list(photos)
    check_limit("the object", len(listed), MAX_VIEWS, "photos")
    return listed


def _read(photo: library_pb2.Photo) -> Photo:
    mask = photo.mask.data if photo.HasField("mask") else None
    return read_photo(photo.image.name or "the photo", photo.image.data, mask)
