import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

from shapeseek.presets import PRESETS
from shapeseek.v1.ranker_pb2 import SearchRequest
from shapeseek_ranker.search import Searcher
from tests.support.waiting import PATIENCE_SECONDS, eventually

CALLERS = 5


def test_searches_wait_for_a_turn_only_once_they_are_encoded(monkeypatch):
    all_encoding, go_on, answering = threading.Barrier(CALLERS), threading.Event(), []

    def answer(*_):
        answering.append(go_on.is_set())
        go_on.wait(PATIENCE_SECONDS)
        return []

    searcher = Searcher(Mock(), Mock(), at_once=2)
    source = Mock(preset=PRESETS["classic"])
    source.of_request.side_effect = lambda *_: all_encoding.wait(PATIENCE_SECONDS)
    monkeypatch.setattr(searcher, "clue_source", lambda generation: source)
    monkeypatch.setattr(searcher, "_answer", answer)
    with ThreadPoolExecutor(CALLERS) as pool:
        answers = pool.map(searcher.search, [SearchRequest(like="chair.stl")] * CALLERS)
        eventually(lambda: len(answering) >= 2)
        go_on.set()
    assert list(answers) == [[]] * CALLERS
    assert answering == [False, False, True, True, True]
