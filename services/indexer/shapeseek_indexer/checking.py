"""Verifies that the other stores hold just what the catalogue says, and repairs them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from shapeseek.errors import LibraryStateError, NotFoundError
from shapeseek.presets import preset_named
from shapeseek.v1.encoder_pb2 import VocabularyRecipe
from shapeseek.v1.indexer_pb2 import CheckLibraryResponse
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits, postings
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.identifiers import serial_of
from shapeseek_indexer.interfaces import Stores
from shapeseek_indexer.library import Library
from shapeseek_indexer.packing import KEYED_CHANNELS
from shapeseek_indexer.rebuilding import encode_again
from shapeseek_indexer.records import Edit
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
    with library.view() as state:
        needed = [deposit for deposit in whole_in_use(state) if deposit.id in whole]
        known += state.deposits.values()
        problems = [
            _Problem(f"{_label(state, each)}: missing {', '.join(lacking)}", mend)
            for each in needed
            if (lacking := inventory.lacks(each))
            for mend in [partial(_mend, library, encoder, each)]
        ]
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


def _mend(library: Library, encoder: Encoder, deposit: Deposit) -> None:
    if deposit.kind == Deposit.KIND_ENCODING:
        _write_again(library, encoder, deposit)
    elif deposit.kind == Deposit.KIND_VOCABULARY:
        _fetch_vocabulary(library, encoder, deposit)
    else:
        library.commit(partial(_give_up, deposit))
        remedy = "train again" if deposit.kind == Deposit.KIND_CLASSES else "add the model again"
        raise LibraryStateError(f"there is no other copy: {remedy}")


def _write_again(library: Library, encoder: Encoder, damaged: Deposit) -> None:
    """Replace an encoding by a new one, made from what is left of it or else from the original."""
    try:
        parts = deposits.read_encoding(library, damaged)
    except LibraryStateError:
        with library.view() as state:
            vocabulary = state.deposits[damaged.space].digest
        parts = list(encode_again(library, encoder, vocabulary, damaged.digest))
    if not parts:
        return
    fresh = deposits.write_encoding(library, damaged.space, damaged.digest, parts)

    def decide(state: State, edit: Edit) -> None:
        deposits.check_leased(state, fresh)
        if current := state.encoding(damaged.digest, damaged.space):
            edit.put(deposits.at_stage(current, Deposit.STAGE_RETIRED))
        edit.put(deposits.at_stage(fresh, Deposit.STAGE_WHOLE))

    library.commit(decide)


def _fetch_vocabulary(library: Library, encoder: Encoder, lost: Deposit) -> None:
    with library.view() as state:
        recipe = VocabularyRecipe(preset=state.generation().preset)
    shipped = (
        b""
        if preset_named(recipe.preset).fitted_on_library
        else encoder.make_vocabulary(recipe).artifact
    )
    if deposits.hash_of(shipped) != lost.digest:
        raise LibraryStateError("there is no other copy: rebuild the library")
    library.stores.files.write(deposits.paths_of(lost)[0], shipped)


def _give_up(lost: Deposit, state: State, edit: Edit) -> None:
    """Forget a lost file, so that adding or training again writes it anew."""
    edit.put(deposits.at_stage(lost, Deposit.STAGE_RETIRED))
    if lost.digest == state.header.generation.classes:
        edit.header.generation.classes = ""
