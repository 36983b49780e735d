"""The vocabulary and the learned classes, which one pointer in the header swaps."""

from shapeseek.errors import ConflictError, LibraryStateError, NotFoundError
from shapeseek.v1.encoder_pb2 import VocabularyRecipe
from shapeseek.v1.library_pb2 import Generation
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.library import Library
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State


def create(
    library: Library, encoder: Encoder, recipe: VocabularyRecipe, *, default_preset: str
) -> Generation:
    """Give a library its first vocabulary, or give the generation that it has."""
    wanted = recipe.preset
    with library.view() as state:
        generation = state.header.generation
    if not generation.vocabulary:
        recipe.preset = wanted or default_preset
        made = encoder.make_vocabulary(recipe)
        space = write_artifact(library, Deposit.KIND_VOCABULARY, made.artifact)

        def decide(state: State, edit: Edit) -> Generation:
            if not state.header.space:
                switch(state, edit, space, made.preset)
            return edit.header.generation

        generation = library.commit(decide)
    if wanted and wanted != generation.preset:
        raise LibraryStateError(
            f"the library has the preset {generation.preset}, not {wanted}: "
            "rebuild it with that preset, or use another library"
        )
    return generation


def switch(state: State, edit: Edit, space: Deposit, preset: str) -> None:
    """Make a written vocabulary the current one, and with it all that is encoded in its space."""
    deposits.publish(state, edit, space)
    edit.header.space = space.id
    edit.header.generation.CopyFrom(Generation(preset=preset, vocabulary=space.digest))


def set_classes(library: Library, vocabulary: str, artifact: bytes) -> Generation:
    with library.view() as state:
        check_vocabulary(state, vocabulary)
    deposit = write_artifact(library, Deposit.KIND_CLASSES, artifact) if artifact else None

    def decide(state: State, edit: Edit) -> Generation:
        check_vocabulary(state, vocabulary)
        edit.header.generation.classes = deposit.digest if deposit else ""
        if deposit:
            deposits.publish(state, edit, deposit)
        return edit.header.generation

    return library.commit(decide)


def check_vocabulary(state: State, vocabulary: str) -> None:
    if state.generation().vocabulary != vocabulary:
        raise ConflictError("the library's vocabulary has changed; try again")


def write_artifact(library: Library, kind: Deposit.Kind.ValueType, artifact: bytes) -> Deposit:
    draft = Deposit(kind=kind, digest=deposits.hash_of(artifact))
    return deposits.write_file(library, draft, artifact)


def read_artifact(library: Library, digest: str) -> bytes:
    """Read an artifact at any stage: a rebuild encodes with a vocabulary before publishing it."""
    with library.view() as state:
        candidates = state.deposits_of(digest)
    for deposit in candidates:
        artifact = library.stores.files.read(deposits.paths_of(deposit)[0])
        if artifact and deposits.hash_of(artifact) == digest:
            return artifact
    raise NotFoundError(f"the library has no intact artifact {digest!r}")
