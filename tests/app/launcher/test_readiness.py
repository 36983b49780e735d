"""When an encoder of the full preset says that it is ready. Nothing real is loaded."""

import threading

import pytest

from shapeseek.errors import LibraryStateError, UnavailableError
from shapeseek.rpc.server import Server
from shapeseek.v1 import indexer_pb2, indexer_pb2_grpc, library_pb2
from shapeseek_app.launcher import readiness
from shapeseek_app.launcher.settings import Settings
from shapeseek_encoder.semantic import weights


class Indexer(indexer_pb2_grpc.IndexerServiceServicer):
    """Gives each of `presets` in turn. None stands for an outage, and "" for no library."""

    def __init__(self, presets):
        self.presets = iter(presets)

    def GetLibrary(self, request, context):
        if (preset := next(self.presets)) is None:
            raise UnavailableError("Redis is starting")
        return indexer_pb2.GetLibraryResponse(generation=library_pb2.Generation(preset=preset))


class Encoder:
    def __init__(self, story):
        self.story = story

    def warm_up_fully(self):
        if "no weights" not in self.story:
            self.story.append("no weights")
            raise LibraryStateError("cannot download the weights")
        self.story.append("towers")


LOADING = ["no weights", "towers", True]


@pytest.mark.parametrize(
    ("presets", "create", "expected"),
    [
        ([None, None, "full"], False, LOADING),
        (["", None, "", "full"], False, [True, False, *LOADING]),
        (["", "full"], True, ["download", True, False, *LOADING]),
    ],
    ids=["library exists", "a client creates it", "an indexer creates it"],
)
def test_an_encoder_is_ready_only_with_all_that_the_library_needs(
    presets, create, expected, monkeypatch
):
    story = []
    monkeypatch.setattr(weights, "ensure_weights", lambda _: story.append("download"))
    monkeypatch.setattr(readiness, "_FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(readiness, "_WATCH_SECONDS", 0)
    settings = Settings(services=("encoder",), peers={"indexer": "127.0.0.1:1"}, create=create)
    with Server() as server:
        server.start([Indexer(presets)])
        channels = {"indexer": server.direct_channel()}
        process = readiness.Readiness(settings, channels, story.append, threading.Event())
        process.attain([Encoder(story)])
    assert story == expected
