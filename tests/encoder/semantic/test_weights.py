"""A checkpoint of one tensor stands in for the real one, and a stub for the download."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from onnx import numpy_helper
from safetensors.numpy import save

from shapeseek import checkpoint
from shapeseek.errors import LibraryStateError, UnavailableError
from shapeseek.parameters.semantic import FULL
from shapeseek_encoder.semantic import siglip
from shapeseek_encoder.semantic.weights import ensure_weights

CHECKPOINT = save({"only": np.arange(3, dtype=np.float32)})
TINY = replace(FULL, checksum=hashlib.sha256(CHECKPOINT).hexdigest())
FILES = ["image.onnx", "text.onnx", "tokenizer.json"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", Mock(return_value=None))
    for tower in ("image_tower", "text_tower"):
        monkeypatch.setattr(siglip, tower, lambda read: numpy_helper.from_array(read("only")))


@pytest.fixture
def source(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(CHECKPOINT)
    (tmp_path / "tokenizer.json").write_text("{}")
    return tmp_path


@pytest.fixture(autouse=True)
def download(source, monkeypatch):
    stub = Mock(side_effect=lambda model, name, revision: str(source / name))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", stub)
    return stub


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_callers_share_one_download_and_are_told_its_size(download, capsys):
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(ensure_weights, [TINY] * 8))
    assert names(folder) == FILES
    assert download.call_count == 2
    assert capsys.readouterr() == ("", "Fetching google/siglip-base-patch16-224 (815 MB, once).\n")


def test_a_chosen_folder_needs_no_download(source, download, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_WEIGHTS", str(source))
    assert names(ensure_weights(TINY)) == FILES
    download.assert_not_called()


def test_a_failed_download_names_its_cause_and_the_ways_out(download):
    download.side_effect = ConnectionError("no route to host\nand a long story")
    with pytest.raises(LibraryStateError, match=r"no route to host\).*SHAPESEEK_WEIGHTS.*classic"):
        ensure_weights(TINY)


def test_a_chosen_folder_is_never_replaced_by_a_download(source, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_WEIGHTS", str(source / "mistyped"))
    with pytest.raises(LibraryStateError, match=r"mistyped has no model\.safetensors.*classic"):
        ensure_weights(TINY)


def test_other_weights_are_refused():
    with pytest.raises(LibraryStateError, match="damaged or another model"):
        ensure_weights(FULL)


def test_a_full_disk_leaves_nothing_that_passes_for_complete(monkeypatch):
    def write_half(path, data):
        path.write_text("half")
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        with pytest.raises(UnavailableError, match="no space left") as caught:
            ensure_weights(TINY)
    folder = ensure_weights(TINY)
    assert str(folder) in str(caught.value)
    assert names(folder) == FILES
    assert b"half" not in (folder / "image.onnx").read_bytes()


def test_a_file_cleaned_out_of_the_cache_is_made_again():
    (ensure_weights(TINY) / "text.onnx").unlink()
    assert names(ensure_weights(TINY)) == FILES
