"""Edge is a cache: whatever happens to it, the embedded library answers as before."""

import shutil
from contextlib import closing

import psutil
import pytest

from shapeseek_indexer.stores import embedded_stores
from tests.support.indexer import Indexer
from tests.support.waiting import eventually


def garble(edge):
    for path in edge.rglob("*.json"):
        path.write_text("{")


DAMAGE = {
    "lost": shutil.rmtree,
    "unreadable": garble,
    "another release": lambda edge: (edge / "flushed").write_text("0.0.1"),
}


@pytest.fixture
def folder(tmp_path):
    with closing(Indexer(embedded_stores(tmp_path))) as indexer:
        indexer.add("chair.stl", "chair")
        indexer.add("table.stl", "table")
    return tmp_path


def test_a_shard_that_was_closed_is_used_as_it_is(folder, start_indexer):
    (witness := folder / "index/edge/witness").touch()

    assert start_indexer(embedded_stores(folder)).nearest("table") == ["table.stl"]
    assert witness.exists()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_shard_is_filled_again(folder, start_indexer, damage):
    DAMAGE[damage](folder / "index/edge")

    indexer = start_indexer(embedded_stores(folder))

    assert indexer.nearest("table") == ["table.stl"]
    assert not indexer.check().problems


def test_a_killed_edge_process_is_replaced_and_loses_nothing(folder, start_indexer):
    indexer = start_indexer(embedded_stores(folder))
    indexer.add("lamp.stl", "lamp")
    children = psutil.Process().children()
    (child,) = [each for each in children if str(folder / "index" / "edge") in each.cmdline()]

    child.kill()
    eventually(lambda: child.status() == psutil.STATUS_ZOMBIE and child.num_threads() == 1)

    assert indexer.nearest("lamp") == ["lamp.stl"]
    assert not indexer.check().problems
