"""Finds the models in a folder, without reading them."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from shapeseek.archives import Archive
from shapeseek.disk import is_clutter, is_folder, reading, wire_name
from shapeseek.errors import InvalidInputError
from shapeseek.formats import MESH_EXTENSIONS, UNSUPPORTED_MODEL_EXTENSIONS, extension
from shapeseek.view_sets import MASKS_FOLDER, is_image

# Archives that cannot be opened may hold models too.
_UNSUPPORTED = UNSUPPORTED_MODEL_EXTENSIONS | {".rar", ".7z", ".zip"}


@dataclass(frozen=True)
class Found:
    """A model file, a member of a ZIP file or the folder of a view set, and its size in bytes."""

    path: Path
    size: int
    member: str = ""


@dataclass
class Scan:
    """What lies below a path.

    Attributes:
        faults: The files and folders that could not be looked into, with the causes.
        unsupported: Model files that no reader takes. Members follow their archive's path.
        dangling: Links that lead nowhere, and may have led to a folder.
    """

    found: list[Found] = field(default_factory=list)
    faults: dict[Path, str] = field(default_factory=dict)
    unsupported: list[Path] = field(default_factory=list)
    dangling: list[Path] = field(default_factory=list)


def scan(path: Path, *, view_sets: bool, skip: Path | None) -> Scan:
    """Look through a folder, following links, or at one file. `skip` is the library's folder."""
    scanner = _Scanner(view_sets)
    if skip:
        scanner.is_first_visit(skip)
    if path.is_dir():
        scanner.walk(path)
    else:
        scanner.take_file(path)
    return scanner.scan


def is_single_view_set(folder: Path) -> bool:
    """Say whether a folder is itself one object's photos, not a folder of such folders."""
    children = [child for child in folder.iterdir() if not is_clutter(child.name)]
    subfolders = {child.name.lower() for child in children if child.is_dir()}
    return subfolders <= {MASKS_FOLDER} and any(is_image(child.name) for child in children)


class _Scanner:
    def __init__(self, view_sets: bool) -> None:
        self.scan = Scan()
        self._view_sets = view_sets
        self._visited: set[Path] = set()

    def is_first_visit(self, folder: Path) -> bool:
        real = Path(os.path.realpath(folder))
        is_first = real not in self._visited
        self._visited.add(real)
        return is_first

    def walk(self, top: Path) -> None:
        # Links wait until the end, so that a folder with two ways to it gets its real name.
        folders, links = deque([top]), deque[Path]()
        while folders or links:
            folder = (folders or links).popleft()
            with self._noting_faults(folder):
                if self.is_first_visit(folder):
                    for subfolder in self._take_folder(folder, is_top=folder == top):
                        (links if subfolder.is_symlink() else folders).append(Path(subfolder))

    def take_file(self, path: Path) -> None:
        kind = extension(path.name)
        with self._noting_faults(path):
            if kind in MESH_EXTENSIONS:
                self._add(Found(path, _file_size(path)))
            elif kind == ".zip":
                self._take_archive(path)
            elif kind in _UNSUPPORTED:
                self.scan.unsupported.append(path)
            elif path.is_symlink() and not path.exists():
                self.scan.dangling.append(path)

    def _take_folder(self, folder: Path, *, is_top: bool) -> list[os.DirEntry[str]]:
        """Take what lies directly in a folder, and give the subfolders to go into."""
        with os.scandir(folder) as listing:
            children = sorted(
                (child for child in listing if not is_clutter(child.name)), key=lambda c: c.name
            )
        subfolders = [child for child in children if is_folder(child)]
        files = [Path(child) for child in children if not is_folder(child)]
        for path in files:
            self.take_file(path)
        if not self._view_sets:
            return subfolders
        subfolders = [child for child in subfolders if child.name.lower() != MASKS_FOLDER]
        photos = [path for path in files if is_image(path.name)]
        has_models = any(extension(path.name) in MESH_EXTENSIONS | _UNSUPPORTED for path in files)
        if photos and not (is_top and subfolders):
            self._add(Found(folder, sum(map(_size_if_readable, photos))))
        elif not (is_top or subfolders or has_models):
            raise InvalidInputError(f"the folder {folder.name} holds no images")
        return subfolders

    def _take_archive(self, path: Path) -> None:
        _file_size(path)
        with closing(Archive(path)) as archive:
            for member in archive.models():
                self._add(Found(path, archive.members[member].file_size, member))
            self.scan.unsupported += [
                path / member for member in archive.members if extension(member) in _UNSUPPORTED
            ]

    def _add(self, found: Found) -> None:
        if wire_name(str(found.path)) != str(found.path):
            raise InvalidInputError("its path is not valid UTF-8; rename it")
        self.scan.found.append(found)

    @contextmanager
    def _noting_faults(self, path: Path) -> Iterator[None]:
        try:
            with reading(path.name):
                yield
        except InvalidInputError as error:
            self.scan.faults[path] = wire_name(str(error))


def _file_size(path: Path) -> int:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InvalidInputError(f"{path.name} is not a regular file")
    return status.st_size


def _size_if_readable(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
