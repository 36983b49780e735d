"""Which entries pass a filter."""

import math
from collections.abc import Callable

from shapeseek.errors import InvalidInputError
from shapeseek.v1.library_pb2 import Entry, Filter
from shapeseek_indexer.names import normalise


def predicate(conditions: Filter) -> Callable[[Entry], bool]:
    """Give a test for all the fields that are set."""
    tests: list[Callable[[Entry], bool]] = []
    if (folder := normalise(conditions.folder).strip("/")) not in ("", "."):
        tests.append(lambda entry: entry.name.startswith(f"{folder}/"))
    if tags := {normalise(tag).strip() for tag in conditions.tags}:
        tests.append(lambda entry: tags.issubset(entry.tags))
    if formats := {each.lower().removeprefix(".") for each in conditions.formats}:
        tests.append(lambda entry: entry.facts.format in formats)
    if triangles := _bounds(conditions, "triangles"):
        tests.append(lambda entry: triangles[0] <= entry.facts.triangles <= triangles[1])
    if size := _bounds(conditions, "size"):
        # A view set has no size, so it passes no bound.
        tests.append(lambda entry: size[0] <= max(entry.facts.extents, default=math.nan) <= size[1])
    return lambda entry: all(test(entry) for test in tests)


def _bounds(conditions: Filter, quantity: str) -> tuple[float, float] | None:
    given = {field.name: value for field, value in conditions.ListFields()}
    bounds = given.get(f"min_{quantity}", -math.inf), given.get(f"max_{quantity}", math.inf)
    if not bounds[0] <= bounds[1]:
        raise InvalidInputError(f"no {quantity} can lie between {bounds[0]} and {bounds[1]}")
    return None if bounds == (-math.inf, math.inf) else bounds
