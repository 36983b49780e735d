"""Wavefront OBJ, respelled first where trimesh's reader would misread it."""

import io
import re

from trimesh.exchange import obj

from shapeseek.formats import TEXTURE_OPTIONS, referenced_files
from shapeseek_encoder.reading.scenes import NO_SUCH_VERTEX, Node, surfaces_of
from shapeseek_encoder.reading.source import SideFiles, Source, as_text

_MATERIALS = "materials.mtl"


def load_obj(source: Source) -> Node:
    text = "\n" + as_text(source.data).replace("\t", " ").replace("\\\n", " ")
    text = re.sub(r"\n +", "\n", re.sub(r"#(?<=\s#).*", "", text))
    if re.search(r"\nf(.*-|.* 0)", text):
        text = _with_absolute_indices(text)
    # trimesh reads one material library, so it is given all of them as one.
    resolver = SideFiles({**source.side_files.files, _MATERIALS: _materials(source)})
    try:
        loaded = obj.load_obj(io.StringIO(f"mtllib {_MATERIALS}{text}"), resolver=resolver)
    except IndexError as error:
        raise ValueError(NO_SUCH_VERTEX) from error
    return surfaces_of(loaded, polygons=text.count("\nf "))


def _materials(source: Source) -> bytes:
    """Join the material libraries. One that is missing costs only its colours."""
    libraries = []
    for name in referenced_files(source.name, source.data):
        try:
            libraries.append(as_text(source.side_files.get(name)))
        except FileNotFoundError:
            continue
    return re.sub(rf"(?i)map_Kd[ \t]+{TEXTURE_OPTIONS}", "map_Kd ", "\n".join(libraries)).encode()


def _with_absolute_indices(text: str) -> str:
    """Resolve negative indices. They count back from their line; trimesh counts from the end."""
    seen = {"v": 0, "vt": 0, "vn": 0}
    lines = text.split("\n")
    for number, line in enumerate(lines):
        keyword, _, rest = line.partition(" ")
        if keyword in seen:
            seen[keyword] += 1
        elif keyword == "f":
            corners = (_absolute_corner(corner, list(seen.values())) for corner in rest.split())
            lines[number] = "f " + " ".join(corners)
    return "\n".join(lines)


def _absolute_corner(corner: str, counts: list[int]) -> str:
    indices = [
        str(count + 1 + int(index)) if index.startswith("-") else index
        for index, count in zip(corner.split("/"), counts, strict=False)
    ]
    if int(indices[0]) < 1:
        raise ValueError(NO_SUCH_VERTEX)
    return "/".join(indices)
