"""What an indexing run is asked to do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IndexOptions:
    """The arguments of `Library.add`, and the preset for a library that is not created yet."""

    view_sets: bool = False
    tags: tuple[str, ...] = ()
    prune: bool = False
    retry: bool = False
    root: str | None = None
    preset: str | None = None
    seed: int = 0
