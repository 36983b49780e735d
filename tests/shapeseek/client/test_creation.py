from unittest.mock import Mock

import pytest

import shapeseek
from shapeseek.client import creation
from shapeseek.errors import LibraryStateError
from shapeseek.parameters.semantic import FULL
from tests.support.folders import write_files


@pytest.fixture
def fetch(monkeypatch):
    monkeypatch.setattr(creation, "is_converted", lambda parameters: False)
    monkeypatch.setattr(creation, "fetch_checkpoint", stub := Mock())
    return stub


def test_the_caller_downloads_the_weights_and_so_sees_the_progress(indexer, tmp_path, fetch):
    with shapeseek.open(tmp_path / "library", preset="full"):
        fetch.assert_called_once_with(FULL)


def test_a_failed_download_leaves_the_preset_open(indexer, tmp_path, models, fetch):
    fetch.side_effect = LibraryStateError("no weights")
    with pytest.raises(LibraryStateError, match="no weights"):
        shapeseek.open(tmp_path / "library", preset="full")
    with shapeseek.open(tmp_path / "library", preset="classic") as library:
        assert library.add(write_files(models, {"a.stl": "a"})).added == ("a.stl",)


def test_a_server_elsewhere_gets_its_own_weights(indexer, fetch):
    with shapeseek.connect(indexer.address, token="remote-token", preset="full") as library:
        assert library.info().preset == "full"
    fetch.assert_not_called()
