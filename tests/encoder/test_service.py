from contextlib import closing
from unittest.mock import Mock

import pytest

from shapeseek.presets import PRESETS
from shapeseek.v1 import features_pb2, indexer_pb2, library_pb2
from shapeseek_encoder import practice
from shapeseek_encoder.channels import Channels
from shapeseek_encoder.queries import QueryEncoder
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


def test_a_streamed_sketchs_contours_are_encoded_once():
    channels = Mock(wraps=Channels(shipped_vocabulary(PRESETS["full"]), threads=1))
    channels.preset = PRESETS["full"]
    whole = practice.sketch_query()
    expected = QueryEncoder(Mock()).encode(whole, channels)

    queries = QueryEncoder(Mock())
    queries.encode(practice.sketch_query(channels=[features_pb2.CHANNEL_CONTOUR]), channels)
    assert queries.encode(whole, channels) == expected
    assert "contour" in channels.encode_sketch.call_args.args[1]
