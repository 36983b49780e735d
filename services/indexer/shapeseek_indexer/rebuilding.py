"""Encodes a whole library again with another vocabulary, beside the one in use."""

import contextvars
import os
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from shapeseek.errors import InvalidInputError, LibraryStateError
from shapeseek.limits import MEBIBYTE
from shapeseek.presets import preset_named
from shapeseek.v1.encoder_pb2 import EncodedPart, VocabularyRecipe
from shapeseek.v1.indexer_pb2 import RebuildLibraryRequest, RebuildLibraryResponse
from shapeseek.v1.library_pb2 import Generation, Progress
from shapeseek.v1.storage_pb2 import Deposit
from shapeseek_indexer import deposits, generations
from shapeseek_indexer.encoding import Encoder
from shapeseek_indexer.library import Library
from shapeseek_indexer.originals import load_indexed
from shapeseek_indexer.records import Edit
from shapeseek_indexer.state import State

_MAX_SAMPLES = 200
_MAX_SAMPLE_BYTES = 256 * MEBIBYTE
_AT_ONCE = min(max(2, os.cpu_count() or 1), 8)
_RENEW_SECONDS = 30


def rebuild(
    library: Library, encoder: Encoder, request: RebuildLibraryRequest
) -> Iterator[RebuildLibraryResponse]:
    with library.view() as state:
        preset = request.preset or state.generation().preset
    yield RebuildLibraryResponse(progress=Progress(stage="making the vocabulary", total=1))
    recipe = VocabularyRecipe(preset=preset, seed=request.seed)
    if preset_named(preset).fitted_on_library or request.refit:
        _add_samples(library, recipe)
    made = encoder.make_vocabulary(recipe)
    space = _open_space(library, made.artifact)
    done = 0
    # Models that are added meanwhile are caught up with in further rounds.
    while not (generation := _swap(library, space, made.preset)):
        with library.view() as state:
            digests = _not_encoded(state, space)
        total = done + len(digests)
        for _ in _encode_all(library, encoder, space, digests):
            done += 1
            yield RebuildLibraryResponse(
                progress=Progress(stage="encoding", done=done, total=total)
            )
    progress = Progress(stage="encoding", done=done, total=done)
    yield RebuildLibraryResponse(progress=progress, generation=generation)


def encode_again(
    library: Library, encoder: Encoder, vocabulary: str, digest: str
) -> Sequence[EncodedPart]:
    """Encode a model from its original. Gives no parts if it has been removed meanwhile."""
    if not (model := load_indexed(library, digest)):
        return []
    with library.view(refresh=False) as state:
        items = [state.items[name] for name in sorted(state.items_by_digest.get(digest, ()))]
    try:
        parts = encoder.encode(vocabulary, model).parts
        if lost := {name for item in items for name in item.parts} - {each.part for each in parts}:
            raise InvalidInputError(f"it no longer gives the object {min(lost)!r}")
    except InvalidInputError as error:
        if items:
            raise LibraryStateError(f"{items[0].name!r} cannot be encoded: {error}") from error
        return []
    return parts


def _add_samples(library: Library, recipe: VocabularyRecipe) -> None:
    with library.view() as state:
        digests = sorted(state.items_by_digest)
    room = _MAX_SAMPLE_BYTES
    for digest in random.Random(recipe.seed).sample(digests, min(len(digests), _MAX_SAMPLES)):
        model = load_indexed(library, digest)
        if model and (model.ByteSize() <= room or not recipe.samples):
            recipe.samples.append(model)
            room -= model.ByteSize()
    if not recipe.samples:
        raise LibraryStateError("the library has no models to fit a vocabulary on")


def _open_space(library: Library, artifact: bytes) -> Deposit:
    """Lease a space for a vocabulary, or take up one that an interrupted run left half filled."""
    with library.view() as state:
        earlier = state.deposits_of(deposits.hash_of(artifact))
    for space in earlier:
        is_open = space.stage == Deposit.STAGE_WRITING and space.expires > library.now()
        if is_open and library.stores.files.read(deposits.paths_of(space)[0]) == artifact:
            return space
    return generations.write_artifact(library, Deposit.KIND_VOCABULARY, artifact)


def _not_encoded(state: State, space: Deposit) -> list[str]:
    return [digest for digest in state.items_by_digest if not state.encoding(digest, space.id)]


def _swap(library: Library, space: Deposit, preset: str) -> Generation | None:
    """Make the space the current one, if every model is encoded in it."""

    def decide(state: State, edit: Edit) -> Generation | None:
        deposits.check_leased(state, space)
        if _not_encoded(state, space):
            return None
        generations.switch(state, edit, space, preset)
        return edit.header.generation

    return library.commit(decide)


def _encode_all(
    library: Library, encoder: Encoder, space: Deposit, digests: Sequence[str]
) -> Iterator[None]:
    """Encode several models at a time, and yield as each is stored."""

    def encode(digest: str) -> None:
        if parts := encode_again(library, encoder, space.digest, digest):
            deposit = deposits.write_encoding(library, space.id, digest, parts)
            library.commit(lambda state, edit: deposits.publish(state, edit, deposit))

    waiting = list(digests)
    running: set[Future[None]] = set()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while waiting or running:
            while waiting and len(running) < _AT_ONCE:
                running.add(pool.submit(contextvars.copy_context().run, encode, waiting.pop()))
            finished, running = wait(running, _RENEW_SECONDS, FIRST_COMPLETED)
            deposits.renew(library, space)
            yield from (future.result() for future in finished)
