"""An entry's files: its pictures, and its original, which is a copy or the user's own file."""

from google.protobuf.message import DecodeError

from shapeseek.digests import digest_of
from shapeseek.errors import InvalidInputError, LibraryStateError, NotFoundError
from shapeseek.sources import load_model
from shapeseek.v1 import indexer_pb2
from shapeseek.v1.library_pb2 import Model
from shapeseek.v1.storage_pb2 import Deposit, Item
from shapeseek_indexer import deposits
from shapeseek_indexer.library import Library
from shapeseek_indexer.names import item_name


def read_entry_file(library: Library, request: indexer_pb2.ReadFileRequest) -> bytes:
    with library.view() as state:
        entry = state.entry(request.name)
        item = state.items[item_name(entry.name, entry.part)]
        encoding = state.encoding(entry.digest)
    if request.kind == indexer_pb2.FILE_KIND_THUMBNAIL:
        return deposits.read_file(library, deposits.thumbnail_path(entry.content))
    if request.kind == indexer_pb2.FILE_KIND_PREVIEW:
        if not encoding or deposits.preview_path(entry.content) not in deposits.paths_of(encoding):
            raise NotFoundError(f"{entry.name!r} has no 3D preview")
        return deposits.read_file(library, deposits.preview_path(entry.content))
    if request.kind != indexer_pb2.FILE_KIND_ORIGINAL:
        raise InvalidInputError("say which file is wanted: thumbnail, preview or original")
    model = load_original(library, item)
    if not model.photos:
        return model.mesh.data
    if request.photo >= len(model.photos):
        raise NotFoundError(f"{entry.name!r} has only {len(model.photos)} photos")
    return model.photos[request.photo].image.data


def load_original(library: Library, item: Item) -> Model:
    """Load the very model that was indexed. Whatever else lies at its path is never given out."""
    model = _load(library, item)
    if digest_of(model) != item.digest:
        raise NotFoundError(f"the original of {item.name!r} has changed since it was indexed")
    return model


def load_indexed(library: Library, digest: str) -> Model | None:
    """Load a model from any item that has it. Gives None if no such item is left."""
    problem = ""
    for item in _items_with(library, digest):
        try:
            return load_original(library, item)
        except NotFoundError as error:
            problem = str(error)
    if not _items_with(library, digest):
        return None
    raise LibraryStateError(f"{problem}; index it again or remove it, then repeat this")


def _load(library: Library, item: Item) -> Model:
    with library.view(refresh=False) as state:
        location = state.location(item.source.root)
        stored = state.stored(Deposit.KIND_ORIGINAL, item.digest)
    try:
        if item.referenced and location:
            return load_model(location, item.source)
        if stored:
            return Model.FromString(deposits.read_file(library, deposits.paths_of(stored)[0]))
    except (InvalidInputError, DecodeError) as error:
        raise NotFoundError(f"the original of {item.name!r} cannot be read: {error}") from error
    raise NotFoundError(f"the original of {item.name!r} is not on the library's machine")


def _items_with(library: Library, digest: str) -> list[Item]:
    with library.view() as state:
        return [state.items[name] for name in sorted(state.items_by_digest.get(digest, ()))]
