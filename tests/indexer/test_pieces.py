import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shapeseek_indexer import pieces


@pytest.fixture
def helpers(monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(pieces, "_threads", lambda: 4)
        monkeypatch.setattr(pieces, "_helpers", lambda: pool)
        yield pool


@pytest.mark.parametrize(("count", "asked"), [(1, 5), (3, 5), (10, 0), (10, 3), (101, 50)])
def test_pieces_cover_each_item_once_and_in_order(helpers, count, asked):
    items = np.arange(count)

    assert pieces.in_pieces(items.__getitem__, count, pieces=asked).tolist() == items.tolist()


def test_a_scan_does_not_wait_for_busy_helpers(helpers):
    done = threading.Event()
    other_search = helpers.submit(done.wait, 60)

    assert len(pieces.in_pieces(np.arange(9).__getitem__, 9, pieces=4)) == 9

    assert not other_search.done()
    done.set()
