import pytest

import shapeseek
from tests.support.folders import served_by_fake_encoder


@pytest.fixture
def indexer(tmp_path):
    with served_by_fake_encoder(tmp_path / "library") as indexer:
        yield indexer


@pytest.fixture
def library(indexer, tmp_path):
    """An empty library whose models are plain text: see tests/support/fake_encoder.py."""
    with shapeseek.open(tmp_path / "library") as library:
        yield library


@pytest.fixture
def remote(indexer):
    """The same library, as a client on another machine sees it."""
    with shapeseek.connect(indexer.address, token="remote-token") as library:
        yield library


@pytest.fixture
def models(tmp_path):
    folder = tmp_path / "models"
    folder.mkdir()
    return folder
