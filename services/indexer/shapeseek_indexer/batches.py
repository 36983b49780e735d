"""Work in pieces of a bounded size."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Each = TypeVar("Each")


def batches(items: Iterable[Each], size: int) -> Iterator[list[Each]]:
    """Do as `itertools.batched` does from Python 3.12 on."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
