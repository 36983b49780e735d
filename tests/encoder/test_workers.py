import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info

from shapeseek.errors import InvalidInputError, UnavailableError
from shapeseek.limits import GIBIBYTE, MEBIBYTE, check_limit
from shapeseek_encoder.workers import Workers
from tests.support.waiting import eventually

# Workers are spawned and cannot import this file, so their tasks are built-ins.
HOARD = "import time; kept = b'x' * 400_000_000; time.sleep(60)"
PARENT = """
import os, time
from shapeseek_encoder.workers import Workers
workers = Workers(1)
print(workers.run(os.getpid), flush=True)
workers.run(time.sleep, 60)
"""


@pytest.fixture(scope="module")
def workers():
    workers = Workers(2, memory_bytes=300 * MEBIBYTE)
    yield workers
    workers.close()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_many_threads_share_the_workers(workers):
    with ThreadPoolExecutor(8) as threads:
        roots = list(threads.map(lambda n: workers.run(np.sqrt, n * n), range(40)))
        pids = set(threads.map(lambda _: workers.run(os.getpid), range(40)))
    assert roots == list(range(40))
    assert len(pids) <= 2
    assert os.getpid() not in pids


def test_an_error_passes_through_and_the_worker_lives_on(workers):
    pid = workers.run(os.getpid)
    with pytest.raises(InvalidInputError, match=r"^cube has 7 faces; the limit is 6$"):
        workers.run(check_limit, "cube", 7, 6, "faces")
    assert workers.run(os.getpid) == pid


def test_a_worker_has_one_thread_a_library(workers):
    assert {library["num_threads"] for library in workers.run(threadpool_info)} == {1}


@pytest.mark.parametrize(
    ("task", "timeout", "cause"),
    [
        ((os._exit, 11), 60, "crashed its reader"),
        ((time.sleep, 60), 0.2, "took more than 0.2 seconds"),
        ((exec, HOARD), 60, "needs more than 300 MiB"),
    ],
)
def test_a_crash_a_hang_or_greed_costs_only_that_call(workers, task, timeout, cause):
    with ThreadPoolExecutor(1) as threads:
        bystander = threads.submit(workers.run, eval, "__import__('time').sleep(1) or 'done'")
        with pytest.raises(InvalidInputError, match=cause):
            workers.run(*task, timeout=timeout)
        assert bystander.result() == "done"
    assert workers.run(abs, -3) == 3


def test_a_worker_killed_while_idle_is_not_blamed_on_the_next_file(workers):
    pid = workers.run(os.getpid)
    psutil.Process(pid).kill()
    eventually(lambda: has_ended(pid))
    assert workers.run(os.getpid) != pid


def test_an_idle_worker_is_released():
    workers = Workers(1, idle_seconds=0.1)
    pid = workers.run(os.getpid)
    eventually(lambda: has_ended(pid))
    workers.close()


def test_a_kept_worker_outlasts_its_idle_time():
    workers = Workers(1, idle_seconds=0.02)
    workers.kept = 1
    pid = workers.run(os.getpid)
    time.sleep(0.2)
    assert workers.run(os.getpid) == pid
    workers.close()


def test_a_worker_is_stopped_short_of_a_containers_limit(monkeypatch):
    for name in ("usable_memory", "memory_limit"):
        monkeypatch.setattr(f"shapeseek_encoder.workers.{name}", lambda: 2 * GIBIBYTE)
    workers = Workers()
    assert workers.count == 1
    with pytest.raises(InvalidInputError, match="needs more than 1,024 MiB"):
        workers.run(exec, HOARD.replace("400_", "1_200_"))
    workers.close()


def test_closing_ends_the_calls_in_progress(tmp_path):
    workers = Workers(1)
    started = tmp_path / "started"
    with ThreadPoolExecutor(1) as threads:
        task = f"import time; open({str(started)!r}, 'w'); time.sleep(60)"
        call = threads.submit(workers.run, exec, task)
        eventually(started.exists)
        workers.close()
        with pytest.raises(UnavailableError):
            call.result()
    with pytest.raises(UnavailableError):
        workers.run(abs, -3)


def test_workers_die_with_a_parent_that_is_killed():
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    eventually(lambda: has_ended(pid))
