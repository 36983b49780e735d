from contextlib import closing
from unittest.mock import Mock

import pytest

from shapeseek.presets import PRESETS
from shapeseek.v1 import indexer_pb2, library_pb2
from shapeseek_encoder.semantic import channel
from shapeseek_encoder.service import EncoderService
from shapeseek_encoder.vocabularies import shipped_vocabulary


@pytest.fixture
def towers(monkeypatch):
    """Count how often each tower is loaded in this process."""
    spies = [Mock(wraps=channel.ImageTower), Mock(wraps=channel.TextTower)]
    monkeypatch.setattr(channel, "ImageTower", spies[0])
    monkeypatch.setattr(channel, "TextTower", spies[1])
    return lambda: [spy.call_count for spy in spies]


def test_only_a_full_warm_up_loads_the_towers(towers):
    indexer = Mock()
    indexer.GetGeneration().generation = library_pb2.Generation(vocabulary="hash")
    artifact = shipped_vocabulary(PRESETS["full"]).to_artifact()
    indexer.GetArtifact.return_value = indexer_pb2.GetArtifactResponse(artifact=artifact)
    with closing(EncoderService(indexer)) as service:
        service.warm_up()
        assert towers() == [0, 0]
        service.warm_up_fully()
        assert towers() == [1, 1]
