import psutil
import pytest

from shapeseek.limits import MEBIBYTE
from shapeseek.machine import memory_limit, usable_cores, usable_memory


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_memory_follows_a_containers_limit(name, tmp_path):
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text(f"{MEBIBYTE}\n")
    assert usable_memory(tmp_path) == memory_limit(tmp_path) == MEBIBYTE


@pytest.mark.parametrize("unlimited", ["max", 2**63 - 4096])
def test_without_a_limit_memory_is_the_machines(unlimited, tmp_path):
    (tmp_path / "memory.max").write_text(f"{unlimited}\n")
    assert usable_memory(tmp_path) < memory_limit(tmp_path) == psutil.virtual_memory().total


def test_cores_can_be_capped(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert usable_cores() == 1
