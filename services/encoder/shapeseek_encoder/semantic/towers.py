"""Run SigLIP's towers on onnxruntime. Both may be called from several threads at once."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapeseek.arrays import Floats, Integers, Pixels, unit_rows
from shapeseek.checkpoint import IMAGE_GRAPH, TEXT_GRAPH, TOKENISER
from shapeseek_encoder.semantic.sizes import TEXT_TOKENS

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_END_OF_TEXT = 1


class ImageTower:
    """Pictures to vectors, given the folder from `ensure_weights`."""

    def __init__(self, folder: Path, *, threads: int) -> None:
        self._session = _open_session(folder / IMAGE_GRAPH, threads)

    def embed(self, pictures: Iterable[Pixels]) -> Floats:
        """RGB pictures (224, 224, 3) to unit vectors (N, 768)."""
        return _run_each(self._session, pictures)


class TextTower:
    """Texts to vectors, given the folder from `ensure_weights`."""

    def __init__(self, folder: Path, *, threads: int) -> None:
        from tokenizers import Tokenizer

        self._session = _open_session(folder / TEXT_GRAPH, threads)
        self._tokeniser = Tokenizer.from_file(folder / TOKENISER).compile()

    def tokenise(self, text: str) -> Integers:
        """The ids (64,) of a text, cut short if need be, then padded with end marks."""
        ids = self._tokeniser.encode(text).ids[: TEXT_TOKENS - 1]
        return np.array([*ids, *[_END_OF_TEXT] * (TEXT_TOKENS - len(ids))], np.int64)

    def embed(self, texts: Iterable[str]) -> Floats:
        """Texts to unit vectors (N, 768)."""
        return _run_each(self._session, (self.tokenise(text)[None] for text in texts))


def _open_session(graph: Path, threads: int) -> InferenceSession:
    import onnxruntime  # only the preset full pays for this

    onnxruntime.disable_telemetry_events()  # in case the host program imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Spinning between operators gains 2% on idle cores, and loses a third or more on busy ones.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _run_each(session: InferenceSession, inputs: Iterable[Integers]) -> Floats:
    """No batches: they would share one int8 scale, so a vector would depend on its neighbours."""
    return unit_rows(np.concatenate([session.run(None, {"input": one})[0] for one in inputs]))
