"""Which entries pass a filter."""

import math
from collections.abc import Callable
from typing import NamedTuple

from shapeseek.errors import InvalidInputError
from shapeseek.v1.library_pb2 import Filter
from shapeseek_indexer.names import normalise


class Row(NamedTuple):
    """What an entry is found and filtered by, and the two records that hold the rest of it."""

    name: str
    part: str
    content: str
    tags: tuple[str, ...]
    format: str
    triangles: int
    # A view set has NaN, which passes no bound.
    size: float
    packed_item: bytes
    packed_encoding: bytes


def predicate(conditions: Filter) -> Callable[[Row], bool]:
    """Give a test for all the fields that are set."""
    tests: list[Callable[[Row], bool]] = []
    if (folder := normalise(conditions.folder).strip("/")) not in ("", "."):
        tests.append(lambda row: row.name.startswith(f"{folder}/"))
    if tags := {normalise(tag).strip() for tag in conditions.tags}:
        tests.append(lambda row: tags.issubset(row.tags))
    if formats := {each.lower().removeprefix(".") for each in conditions.formats}:
        tests.append(lambda row: row.format in formats)
    if triangles := _bounds(conditions, "triangles"):
        tests.append(lambda row: triangles[0] <= row.triangles <= triangles[1])
    if size := _bounds(conditions, "size"):
        tests.append(lambda row: size[0] <= row.size <= size[1])
    return tests[0] if len(tests) == 1 else lambda row: all(test(row) for test in tests)


def _bounds(conditions: Filter, quantity: str) -> tuple[float, float] | None:
    given = {field.name: value for field, value in conditions.ListFields()}
    bounds = given.get(f"min_{quantity}", -math.inf), given.get(f"max_{quantity}", math.inf)
    if not bounds[0] <= bounds[1]:
        raise InvalidInputError(f"no {quantity} can lie between {bounds[0]} and {bounds[1]}")
    return None if bounds == (-math.inf, math.inf) else bounds
