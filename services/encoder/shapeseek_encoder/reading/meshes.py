"""Reads a model file of any supported format."""

from collections.abc import Callable, Mapping

from shapeseek.errors import InvalidInputError
from shapeseek.formats import MESH_EXTENSIONS, extension
from shapeseek.limits import MAX_ATTACHMENTS, MAX_MODEL_BYTES, check_limit
from shapeseek_encoder.reading import dae, gltf, obj, plain, threemf
from shapeseek_encoder.reading.failures import reading_as
from shapeseek_encoder.reading.scenes import Node, check_size, flatten
from shapeseek_encoder.reading.source import SideFiles, Source
from shapeseek_encoder.subjects import Mesh

_SINGLE_MODEL_LOADERS: dict[str, Callable[[Source], Node]] = {
    ".stl": plain.load_stl,
    ".ply": plain.load_ply,
    ".off": plain.load_off,
    ".obj": obj.load_obj,
    ".gltf": gltf.load_gltf,
    ".glb": gltf.load_gltf,
    ".step": gltf.load_step,
    ".stp": gltf.load_step,
    ".dae": dae.load_dae,
}


def read_models(name: str, data: bytes, attachments: Mapping[str, bytes]) -> list[tuple[str, Mesh]]:
    """Read the models in a file, in float64 and the file's units. Call this in a worker.

    Args:
        name: Gives the format by its extension, and names the file in messages.
        data: The file.
        attachments: Its side files, by their names relative to its folder.

    Returns:
        Each model with its part name, which is "" unless a 3MF file has several objects.
    """
    _check_file(name, data, attachments)
    with reading_as(name, f"{extension(name)[1:].upper()} file"):
        parts = _load_parts(Source(name, data, SideFiles(attachments)))
        check_size(name, list(parts.values()))
        return [
            (part, flatten(f"{name}#{part}" if part else name, scene))
            for part, scene in parts.items()
        ]


def _check_file(name: str, data: bytes, attachments: Mapping[str, bytes]) -> None:
    if extension(name) not in MESH_EXTENSIONS:
        supported = ", ".join(sorted(MESH_EXTENSIONS))
        raise InvalidInputError(f"{name} is not in a supported format ({supported})")
    if not data:
        raise InvalidInputError(f"{name} is empty")
    if data.startswith(b"version https://git-lfs"):
        raise InvalidInputError(f"{name} is a Git LFS pointer; run `git lfs pull`")
    check_limit(name, len(attachments), MAX_ATTACHMENTS, "side files")
    size = len(data) + sum(map(len, attachments.values()))
    check_limit(name, size, MAX_MODEL_BYTES, "bytes")


def _load_parts(source: Source) -> dict[str, Node]:
    kind = extension(source.name)
    if kind == ".3mf":
        return threemf.load_objects(source)
    return {"": _SINGLE_MODEL_LOADERS[kind](source)}
