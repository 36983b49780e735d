"""Where SigLIP's weights come from and are kept.

The encoder converts them. A client on its machine downloads them, where the progress bar shows.
"""

import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

from shapeseek.errors import LibraryStateError
from shapeseek.parameters.semantic import SemanticParameters

FOLDER_VARIABLE = "SHAPESEEK_WEIGHTS"
CHECKPOINT = "model.safetensors"
TOKENISER = "tokenizer.json"
IMAGE_GRAPH = "image.onnx"
TEXT_GRAPH = "text.onnx"

_DOWNLOAD_SIZE = "815 MB"
_GRAPH_VERSION = 1  # Raise this when siglip.py changes, so that cached graphs are built again.


def converted_folder(parameters: SemanticParameters) -> Path:
    return user_cache_path("shapeseek") / f"siglip-{parameters.checksum[:12]}-{_GRAPH_VERSION}"


def is_converted(parameters: SemanticParameters) -> bool:
    folder = converted_folder(parameters)
    return all((folder / name).is_file() for name in (IMAGE_GRAPH, TEXT_GRAPH, TOKENISER))


def fetch_checkpoint(parameters: SemanticParameters) -> Path:
    """Return the folder of the published files: the user's own, or else their download."""
    chosen = os.environ.get(FOLDER_VARIABLE)
    source = Path(chosen).expanduser() if chosen else _download(parameters)
    for name in (CHECKPOINT, TOKENISER):
        if not (source / name).is_file():
            raise unobtainable(parameters, f"{source} has no {name}")
    return source


def unobtainable(parameters: SemanticParameters, cause: str) -> LibraryStateError:
    return LibraryStateError(
        f"cannot get the weights of {parameters.model} ({cause}); set {FOLDER_VARIABLE} to a folder"
        f" with its {CHECKPOINT} and {TOKENISER}, or use the preset classic, which needs none"
    )


def _download(parameters: SemanticParameters) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if not try_to_load_from_cache(parameters.model, CHECKPOINT, revision=parameters.revision):
        print(f"Fetching {parameters.model} ({_DOWNLOAD_SIZE}, once).", file=sys.stderr, flush=True)
    try:
        for name in (TOKENISER, CHECKPOINT):
            path = hf_hub_download(parameters.model, name, revision=parameters.revision)
    except Exception as error:  # The client passes on whatever its transports raise.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise unobtainable(parameters, f"the download failed: {cause}") from error
    return Path(path).parent
