"""STL, PLY and OFF: the formats that hold one mesh and no scene."""

import io
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from trimesh.exchange import ply, stl

from shapeseek_encoder.reading.binary_stl import is_binary_stl, read_binary_stl
from shapeseek_encoder.reading.polygons import split_polygons
from shapeseek_encoder.reading.scenes import Node, Surface, surfaces_of
from shapeseek_encoder.reading.source import Source, as_text


def load_stl(source: Source) -> Node:
    if is_binary_stl(source.data):
        return Node([Surface(*read_binary_stl(source.data))])
    text = as_text(source.data)
    if "endsolid" not in text[-1000:].lower():
        raise ValueError("it does not end with 'endsolid', so it is cut short or no STL")
    return surfaces_of(stl.load_stl_ascii(io.StringIO(text)))


def load_off(source: Source) -> Node:
    text = re.sub(r"#.*", "", as_text(source.data))
    counts = re.match(r"\s*[A-Z]*OFF\s*(\d+)\s+(\d+).*", text)
    if counts is None:
        raise ValueError("it does not start with 'OFF' and the numbers of vertices and faces")
    vertices, polygons = int(counts[1]), int(counts[2])
    rows = _rows(text[counts.end() :], vertices + polygons)
    faces = [triangle for row in rows[vertices:] for triangle in _off_fan(row)]
    loaded = {
        "vertices": _three_columns(rows[:vertices], 0, np.float64),
        "faces": _three_columns(faces, 1, np.int64),
    }
    return surfaces_of(loaded, polygons=polygons)


def load_ply(source: Source) -> Node:
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", source.data)
    if end is None:
        raise ValueError("it has no 'end_header'")
    header = re.sub(r"\n\s*\n", "\n", as_text(source.data[: end.end()]).lstrip())
    body = source.data[end.end() :]
    counts = {kind: int(n) for kind, n in re.findall(r"(?m)^element\s+(\S+)\s+(\d+)", header)}
    if re.search(r"format\s+ascii", header):
        rows = "\n".join(_rows(as_text(body), sum(counts.values())))
        loaded = ply.load_ply(io.BytesIO((header + rows).encode()), resolver=source.side_files)
    else:
        loaded = _load_binary_ply(header.encode() + body, source, counts.get("face", 0))
    return surfaces_of(loaded, polygons=counts.get("face", 0))


def _rows(text: str, promised: int) -> list[str]:
    """Return the rows that a header promises. Of a file cut short, trimesh would read the rest."""
    rows = re.findall(r"\S.*", text)
    if len(rows) < promised:
        raise ValueError(f"it is cut short: it holds {len(rows):,} of its {promised:,} rows")
    return rows[:promised]


def _three_columns(rows: list[str], first: int, dtype: type[np.generic]) -> NDArray[Any]:
    if not rows:
        return np.empty((0, 3), dtype)
    return np.loadtxt(rows, dtype, usecols=range(first, first + 3), ndmin=2)


def _off_fan(row: str) -> list[str]:
    if row.startswith("3 "):
        return [row]
    count, first, *others = row.split()
    return [f"3 {first} {b} {c}" for b, c in pairwise(others[: int(count) - 1])]


def _load_binary_ply(data: bytes, source: Source, polygons: int) -> dict[str, Any]:
    try:
        return ply.load_ply(io.BytesIO(data), resolver=source.side_files)
    except ValueError:
        return _load_mixed_ply(data, polygons)


def _load_mixed_ply(data: bytes, polygons: int) -> dict[str, Any]:
    """Read binary faces of several sizes, as Blender writes them and trimesh cannot read them."""
    import meshio

    mesh = None
    with suppress(ValueError, IndexError, meshio.ReadError):
        mesh = meshio.ply.read(io.BytesIO(data))
    if mesh is None or not 0 < sum(len(block) for block in mesh.cells) == polygons:
        raise ValueError("its data is cut short, or does not fit its header")
    faces = [split_polygons(block.data) for block in mesh.cells if block.data.shape[1] > 2]
    channels = [mesh.point_data.get(channel) for channel in ("red", "green", "blue")]
    has_bytes = all(channel is not None and channel.itemsize == 1 for channel in channels)
    return {
        "vertices": mesh.points,
        "faces": np.concatenate(faces) if faces else None,
        "vertex_colors": np.column_stack(channels).view(np.uint8) if has_bytes else None,
    }
