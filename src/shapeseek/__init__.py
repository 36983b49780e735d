"""Search a library of 3D models by sketch, photo, text or another model.

Example:
    with shapeseek.open("my-library") as library:
        library.add("models/")
        for hit in library.search(sketch="chair.png", top=10):
            print(hit.name, hit.score)
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Added",
    "CheckReport",
    "Duplicate",
    "Entry",
    "File",
    "Filter",
    "Hit",
    "Hits",
    "IndexReport",
    "Info",
    "Library",
    "Page",
    "Problem",
    "Progress",
    "Query",
    "Services",
    "ShapeseekError",
    "View",
    "connect",
    "open",
]

if TYPE_CHECKING:
    from shapeseek.client import (
        Added,
        CheckReport,
        Duplicate,
        Entry,
        File,
        Filter,
        Hit,
        Hits,
        IndexReport,
        Info,
        Library,
        Page,
        Problem,
        Progress,
        Query,
        Services,
        ShapeseekError,
        View,
        connect,
        open,
    )
else:
    # Every service and worker imports this package, and only clients should pay for the client.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'shapeseek' has no attribute {name!r}")
        return getattr(import_module("shapeseek.client"), name)

    def __dir__() -> list[str]:
        return __all__
