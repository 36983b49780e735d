"""Compares folders with what the library knows, and says what is to be done."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shapeseek.client.indexing.inventory import Indexed, Inventory, Place, plain_name
from shapeseek.client.indexing.options import IndexOptions
from shapeseek.client.indexing.roots import Root, Roots
from shapeseek.client.indexing.scanning import Found, Scan, is_single_view_set, scan
from shapeseek.client.indexing.stamps import Stamp, device_in, file_id, stamp_of
from shapeseek.client.reports import Problem
from shapeseek.disk import is_clutter, is_folder, reading
from shapeseek.errors import InvalidInputError
from shapeseek.formats import extension
from shapeseek.sources import check_mesh_name
from shapeseek.v1 import indexer_pb2, library_pb2


@dataclass(frozen=True)
class Task:
    """A model that is new, or whose stamp has changed."""

    name: str
    root: Root
    found: Found

    @property
    def place(self) -> Place:
        return self.root.place(self.found.path, self.found.member)


@dataclass
class Plan:
    """What a run has to do, and what it knows without reading a model.

    Attributes:
        vanished: Indexed files that are not where they were, unless a task finds them again.
        held: Those of them that must not be pruned, since their drive may be unplugged.
        faults: Files and folders that could not be looked into.
        failed: Paths that are not there, and files that failed before and have not changed.
        forgotten: The names of recorded failures whose files are gone.
    """

    tasks: list[Task] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    vanished: dict[Place, Indexed] = field(default_factory=dict)
    held: set[Place] = field(default_factory=set)
    faults: list[indexer_pb2.Failure] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)


def make_plan(
    paths: Sequence[Path],
    inventory: Inventory,
    roots: Roots,
    options: IndexOptions,
    skip: Path | None,
) -> Plan:
    """Plan the indexing of `paths`. If none of them can be used, raise the first one's error."""
    planner = _Planner(inventory, roots, options, skip)
    errors = {}
    # In order, a folder comes before what it holds, and so becomes its root.
    absolute = sorted(set(map(_absolute, paths)))
    for path in absolute:
        try:
            planner.take_path(path)
        except InvalidInputError as error:
            errors[path] = error
    if errors and len(errors) == len(absolute):
        raise next(iter(errors.values()))
    planner.plan.failed += [Problem(str(path), str(error)) for path, error in errors.items()]
    return planner.plan


def _absolute(path: Path) -> Path:
    # A link to a file keeps its own name.
    if is_folder(path):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


class _Planner:
    def __init__(
        self, inventory: Inventory, roots: Roots, options: IndexOptions, skip: Path | None
    ) -> None:
        self.plan = Plan()
        self._inventory = inventory
        self._roots = roots
        self._options = options
        self._skip = skip
        self._seen: set[Place] = set()

    def take_path(self, path: Path) -> None:
        root = self._root_of(path)
        contents = self._scan(root, path)
        for found in contents.found:
            if self._is_first_sight(place := root.place(found.path, found.member)):
                self._take_model(Task(self._inventory.name_for(place), root, found), place)
        for faulty, reason in contents.faults.items():
            if self._is_first_sight(place := root.place(faulty)):
                self._take_fault(place, reason)
        for file in contents.unsupported:
            if self._is_first_sight(place := root.place(file)):
                self.plan.unsupported.append(plain_name(place))
        self._find_vanished(root, path, contents)

    def _root_of(self, path: Path) -> Root:
        with reading(str(path)):
            path.stat()
            if not path.is_dir():
                if extension(path.name) != ".zip":
                    check_mesh_name(path.name)
                return self._roots.for_file(path, self._options.root)
            # Listing fails here, before the folder becomes a root, if it may not be read.
            if is_single_view_set(path) and self._options.view_sets:
                return self._roots.for_file(path, self._options.root)
        return self._roots.for_folder(path, self._options.root)

    def _scan(self, root: Root, path: Path) -> Scan:
        contents = scan(path, view_sets=self._options.view_sets, skip=self._skip)
        for link in contents.dangling:
            if self._inventory.files_within(root.name, root.place(link).path):
                contents.faults[link] = f"{link.name} leads nowhere; is its drive unplugged?"
        return contents

    def _is_first_sight(self, place: Place) -> bool:
        is_first = place not in self._seen
        self._seen.add(place)
        return is_first

    def _take_model(self, task: Task, place: Place) -> None:
        failure = self._inventory.failures.get(place)
        indexed = self._inventory.files.get(place)
        if failure and not self._options.retry and _is_unchanged(task, failure.source):
            self.plan.failed.append(Problem(task.name, failure.reason))
        elif (
            indexed
            and not failure
            and indexed.tags.issuperset(self._options.tags)
            and _is_unchanged(task, indexed.source)
        ):
            self.plan.unchanged.append(task.name)
        else:
            self.plan.tasks.append(task)

    def _take_fault(self, place: Place, reason: str) -> None:
        source = library_pb2.Source(root=place.root, path=place.path)
        name = self._inventory.name_for(place)
        self.plan.faults.append(indexer_pb2.Failure(name=name, reason=reason, source=source))

    def _find_vanished(self, root: Root, path: Path, contents: Scan) -> None:
        """Note what the library knows below `path` that the scan would have seen, and did not."""

        def known_within(path: Path) -> list[Place]:
            return self._inventory.places_within(root.name, root.place(path).path)

        out_of_sight = {place for faulty in contents.faults for place in known_within(faulty)}
        files = self._inventory.files_within(root.name, root.place(path).path)
        plugged_in = {device_in(file.source.file_id) for file in files if file.place in self._seen}
        for place in known_within(path):
            if place in self._seen or place in out_of_sight:
                continue
            if not (file := self._inventory.files.get(place)):
                self.plan.forgotten.append(self._inventory.failures[place].name)
            elif not _was_passed_over(root, file, self._options):
                self.plan.vanished[place] = file
                if not contents.found or _is_unplugged(root, file, plugged_in):
                    self.plan.held.add(place)


def _is_unplugged(root: Root, file: Indexed, plugged_in: set[str]) -> bool:
    """Say whether a file has gone with its whole drive, and left a folder of another drive."""
    device = device_in(file.source.file_id)
    if not device or device in plugged_in:
        return False
    left = next(filter(is_folder, (root.location / file.source.path).parents))
    return device_in(file_id(left, "")) != device


def _was_passed_over(root: Root, file: Indexed, options: IndexOptions) -> bool:
    """Say whether a file is there, though this scan does not take its kind."""
    is_hidden = any(map(is_clutter, file.source.path.split("/")))
    not_sought = is_hidden or (file.is_view_set and not options.view_sets)
    return not_sought and os.path.lexists(root.location / file.source.path)


def _is_unchanged(task: Task, source: library_pb2.Source) -> bool:
    with suppress(InvalidInputError):
        return stamp_of(task.found.path, source.side_files) == Stamp(
            source.size, source.modified_ns
        )
    return False
