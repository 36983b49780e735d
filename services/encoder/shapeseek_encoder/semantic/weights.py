"""Convert SigLIP's weights once, and keep them as int8 ONNX graphs in the user's cache."""

import hashlib
from pathlib import Path

from filelock import FileLock

from shapeseek.arrays import Floats
from shapeseek.checkpoint import (
    CHECKPOINT,
    IMAGE_GRAPH,
    TEXT_GRAPH,
    TOKENISER,
    converted_folder,
    fetch_checkpoint,
    is_converted,
    unobtainable,
)
from shapeseek.errors import UnavailableError
from shapeseek.parameters.semantic import SemanticParameters


def ensure_weights(parameters: SemanticParameters) -> Path:
    """Return the folder of the two graphs and the tokeniser. Only the first call ever does work."""
    folder = converted_folder(parameters)
    try:
        if not is_converted(parameters):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not is_converted(parameters):
                    _convert(_verified_checkpoint(parameters), folder)
    except OSError as error:
        raise UnavailableError(f"cannot keep SigLIP's weights in {folder}: {error}") from error
    return folder


def _verified_checkpoint(parameters: SemanticParameters) -> Path:
    """Any other weights would give vectors that look fine and match nothing in the library."""
    source = fetch_checkpoint(parameters)
    with (source / CHECKPOINT).open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != parameters.checksum:
            raise unobtainable(parameters, f"{source / CHECKPOINT} is damaged or another model")
    return source


def _convert(source: Path, folder: Path) -> None:
    from safetensors import safe_open

    from shapeseek_encoder.semantic.siglip import image_tower, text_tower

    def read_tensor(name: str) -> Floats:
        # Opened anew each time, because mapped pages count as memory until the file is closed.
        with safe_open(source / CHECKPOINT, "numpy") as checkpoint:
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
