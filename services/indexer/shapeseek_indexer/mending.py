"""Makes a damaged deposit whole again."""

from functools import partial

from shapeseek.errors import LibraryStateError
from shapeseek.presets import preset_named
from shapeseek.v1.encoder_pb2 import VocabularyRecipe
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.library import Library
from shapeseek_indexer.rebuilding import encode_again
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State


def mend(library: Library, encoder: Encoder, deposit: Deposit) -> None:
    """Raise LibraryStateError, with what the user can do, if there is nothing to mend it from."""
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
    if not preset_named(recipe.preset).fitted_on_library:
        shipped = encoder.make_vocabulary(recipe).artifact
        if deposits.hash_of(shipped) == lost.digest:
            library.stores.files.write(deposits.paths_of(lost)[0], shipped)
            return
    raise LibraryStateError("there is no other copy: rebuild the library")


def _give_up(lost: Deposit, state: State, edit: Edit) -> None:
    """Forget a lost file, so that adding or training again writes it anew."""
    if lost.id in state.deposits:
        edit.put(deposits.at_stage(lost, Deposit.STAGE_RETIRED))
    if lost.digest == state.header.generation.classes:
        edit.header.generation.classes = ""
