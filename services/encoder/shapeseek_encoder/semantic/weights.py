"""Fetch SigLIP's weights once, and keep them as int8 ONNX graphs in the user's cache."""

import hashlib
import os
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from shapeseek.arrays import Floats
from shapeseek.errors import LibraryStateError, UnavailableError
from shapeseek.parameters.semantic import SemanticParameters

FOLDER_VARIABLE = "SHAPESEEK_WEIGHTS"
IMAGE_GRAPH = "image.onnx"
TEXT_GRAPH = "text.onnx"
TOKENISER = "tokenizer.json"

_CHECKPOINT = "model.safetensors"
_DOWNLOAD_SIZE = "815 MB"
_GRAPH_VERSION = 1  # Raise this when siglip.py changes, so that cached graphs are built again.


def ensure_weights(parameters: SemanticParameters) -> Path:
    """Return the folder of the two graphs and the tokeniser. Only the first call ever does work."""
    folder = user_cache_path("shapeseek") / f"siglip-{parameters.checksum[:12]}-{_GRAPH_VERSION}"
    try:
        if not _is_complete(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not _is_complete(folder):
                    _convert(_find_checkpoint(parameters), folder)
    except OSError as error:
        raise UnavailableError(f"cannot keep SigLIP's weights in {folder}: {error}") from error
    return folder


def _is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (IMAGE_GRAPH, TEXT_GRAPH, TOKENISER))


def _find_checkpoint(parameters: SemanticParameters) -> Path:
    chosen = os.environ.get(FOLDER_VARIABLE)
    source = Path(chosen).expanduser() if chosen else _download(parameters)
    for name in (_CHECKPOINT, TOKENISER):
        if not (source / name).is_file():
            raise _unobtainable(parameters, f"{source} has no {name}")
    # Any other weights would give vectors that look fine and match nothing in the library.
    with (source / _CHECKPOINT).open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != parameters.checksum:
            raise _unobtainable(parameters, f"{source / _CHECKPOINT} is damaged or another model")
    return source


def _download(parameters: SemanticParameters) -> Path:
    from huggingface_hub import hf_hub_download

    print(f"Fetching {parameters.model} ({_DOWNLOAD_SIZE}, once).", file=sys.stderr, flush=True)
    try:
        for name in (TOKENISER, _CHECKPOINT):
            path = hf_hub_download(parameters.model, name, revision=parameters.revision)
    except Exception as error:  # The client passes on whatever its transports raise.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise _unobtainable(parameters, f"the download failed: {cause}") from error
    return Path(path).parent


def _unobtainable(parameters: SemanticParameters, cause: str) -> LibraryStateError:
    return LibraryStateError(
        f"cannot get the weights of {parameters.model} ({cause}); set {FOLDER_VARIABLE} to a folder"
        f" with its {_CHECKPOINT} and {TOKENISER}, or use the preset classic, which needs none"
    )


def _convert(source: Path, folder: Path) -> None:
    from safetensors import safe_open

    from shapeseek_encoder.semantic.siglip import image_tower, text_tower

    def read_tensor(name: str) -> Floats:
        # Opened anew each time, because mapped pages count as memory until the file is closed.
        with safe_open(source / _CHECKPOINT, "numpy") as checkpoint:
            return checkpoint.get_tensor(name)

    folder.mkdir(exist_ok=True)
    _write_whole(folder / IMAGE_GRAPH, image_tower(read_tensor).SerializeToString())
    _write_whole(folder / TEXT_GRAPH, text_tower(read_tensor).SerializeToString())
    _write_whole(folder / TOKENISER, (source / TOKENISER).read_bytes())


def _write_whole(path: Path, data: bytes) -> None:
    """An interrupted write leaves only a partial file, which the next one overwrites."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(data)
    partial.replace(path)
