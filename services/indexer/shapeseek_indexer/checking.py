"""Verifies that the other stores hold just what the catalogue says, and repairs them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from shapeseek.errors import LibraryStateError, NotFoundError
from shapeseek.v1.indexer_pb2 import CheckLibraryResponse
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits, postings
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.identifiers import serial_of
from shapeseek_indexer.interfaces import Stores
from shapeseek_indexer.library import Library
from shapeseek_indexer.mending import mend
from shapeseek_indexer.packing import KEYED_CHANNELS
from shapeseek_indexer.state import State
from shapeseek_indexer.sweeping import drop_space, whole_in_use

# Anything else in the folder is not the library's, and is left alone.
_OWN_FILE = re.compile(r"(artifacts|(pictures|originals)/..)/[0-9a-f]{16}\.(npz|webp|glb|model)")


class _Problem(NamedTuple):
    description: str
    repair: Callable[[], None]


class _Inventory:
    """What the stores hold of one space."""

    def __init__(self, stores: Stores, space: str) -> None:
        self.space = space
        self.features = stores.features.contents(space)
        self.keys = {name: stores.vectors.contents(space, name) for name in KEYED_CHANNELS}
        self.postings = postings.count_postings(stores.postings, space)
        self.paths = {path for path in stores.files.paths() if _OWN_FILE.fullmatch(path)}
        self.spaces = stores.features.spaces() | stores.vectors.spaces() | stores.postings.spaces()

    def lacks(self, deposit: Deposit) -> list[str]:
        missing = set() if self.paths.issuperset(deposits.paths_of(deposit)) else {"files"}
        for content in deposit.contents:
            if content.channels and content.id not in self.features:
                missing.add("features")
            if any(
                content.id not in self.keys[name] for name in self.keys.keys() & content.channels
            ):
                missing.add("vectors")
            if self.postings.get(serial_of(content.id), 0) != content.terms:
                missing.add("postings")
        return sorted(missing)


def check(library: Library, encoder: Encoder, *, repair: bool) -> CheckLibraryResponse:
    """Check a library that may be in use.

    Data is leased before it is written and retired before it is erased. So it is missing only if
    it was whole both before and after the inventory, and stray only if it was known at neither.
    """
    with library.view() as state:
        space, whole = state.header.space, {deposit.id for deposit in whole_in_use(state)}
        known = list(state.deposits.values())
    inventory = _Inventory(library.stores, space)
    inventory.paths -= _altered_artifacts(library.stores, known)
    with library.view() as state:
        needed = [deposit for deposit in whole_in_use(state) if deposit.id in whole]
        damaged = [
            (deposit, f"{_label(state, deposit)}: missing {', '.join(lacking)}")
            for deposit in [*needed, *_forgotten_copies(state)]
            if (lacking := inventory.lacks(deposit))
        ]
        known += state.deposits.values()
    problems = [_Problem(line, partial(mend, library, encoder, each)) for each, line in damaged]
    problems += _strays(library.stores, inventory, known)
    if not repair:
        return CheckLibraryResponse(problems=[problem.description for problem in problems])
    if problems and not space:
        raise LibraryStateError(
            "the catalogue is empty but the other stores are not, so nothing was repaired: "
            "check the address and the data of Redis, or restore a backup"
        )
    return _repair_all(problems)


def _repair_all(problems: list[_Problem]) -> CheckLibraryResponse:
    response = CheckLibraryResponse()
    for problem in problems:
        try:
            problem.repair()
            response.repaired.append(problem.description)
        except (LibraryStateError, NotFoundError) as error:
            response.problems.append(f"{problem.description} ({error})")
    return response


def _altered_artifacts(stores: Stores, known: list[Deposit]) -> set[str]:
    artifacts = [each for each in known if each.kind in (each.KIND_VOCABULARY, each.KIND_CLASSES)]
    digests = {deposits.paths_of(deposit)[0]: deposit.digest for deposit in artifacts}
    hashes = {path: deposits.hash_of(stores.files.read(path) or b"") for path in digests}
    return {path for path in digests if hashes[path] != digests[path]}


def _forgotten_copies(state: State) -> list[Deposit]:
    """Give a stand-in for each copy that is needed, and that an earlier repair gave up on."""
    digests = {item.digest for item in state.items.values() if not item.referenced}
    kind = Deposit.KIND_ORIGINAL
    return [Deposit(kind=kind, digest=each) for each in digests if not state.stored(kind, each)]


def _label(state: State, deposit: Deposit) -> str:
    if deposit.kind in (Deposit.KIND_VOCABULARY, Deposit.KIND_CLASSES):
        return "the vocabulary" if deposit.kind == Deposit.KIND_VOCABULARY else "the classes"
    name = min(state.items_by_digest[deposit.digest])
    return name if deposit.kind == Deposit.KIND_ENCODING else f"the copy of {name}"


def _strays(stores: Stores, inventory: _Inventory, known: list[Deposit]) -> Iterator[_Problem]:
    for space in sorted(inventory.spaces - {deposit.id for deposit in known}):
        yield _Problem(f"stray space {space}", partial(drop_space, stores, space))
    contents = {content.id for deposit in known for content in deposit.contents}
    for content in sorted(inventory.features.union(*inventory.keys.values()) - contents):
        yield _Problem(
            f"stray content {content}", partial(_delete, stores, inventory.space, content)
        )
    paths = {path for deposit in known for path in deposits.paths_of(deposit)}
    for path in sorted(inventory.paths - paths):
        yield _Problem(f"stray file {path}", partial(stores.files.delete, path))


def _delete(stores: Stores, space: str, content: str) -> None:
    stores.vectors.delete(space, [content])
    stores.features.delete(space, [content])
