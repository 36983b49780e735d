"""Processes that can be killed, so that a file which crashes or hangs a reader costs that file."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

import psutil

from shapeseek.errors import InvalidInputError, UnavailableError
from shapeseek.limits import GIBIBYTE, MAX_WORKER_BYTES, MAX_WORKER_SECONDS, MEBIBYTE
from shapeseek.machine import memory_limit, usable_cores, usable_memory
from shapeseek_encoder.allocator import keep_freed_memory

_USUAL_WORKER_BYTES = GIBIBYTE
_POLL_SECONDS = 0.05
_NICENESS = 10


class Workers:
    """Runs functions in spawned processes, which start when needed and stop when long idle.

    Each worker is a pool of one, because a process pool that loses a process fails all its tasks.

    Attributes:
        count: The most that run at once.
        kept: How many stay however long they are idle.
    """

    def __init__(
        self,
        count: int | None = None,
        *,
        idle_seconds: float = 120.0,
        memory_bytes: int | None = None,
    ) -> None:
        self.count = count or _affordable_count()
        self.kept = 0
        self._memory_bytes = memory_bytes or _affordable_bytes()
        self._slots = threading.Semaphore(self.count)
        self._lock = threading.Lock()
        self._busy: set[_Worker] = set()
        self._idle: dict[_Worker, float] = {}  # each with the time it fell idle, oldest first
        self._closed = threading.Event()
        threading.Thread(target=self._release_idle, args=(idle_seconds,), daemon=True).start()

    def run[Result](
        self, function: Callable[..., Result], *args: Any, timeout: float = MAX_WORKER_SECONDS
    ) -> Result:
        """Wait for a free worker, and return what `function(*args)` returns or raises there.

        Raises:
            InvalidInputError: The call crashed, or went past `timeout` seconds or the memory limit.
        """
        with self._slots:
            worker = self._take()
            try:
                return worker.run(function, args, timeout=timeout, memory_bytes=self._memory_bytes)
            except BrokenProcessPool:
                self._check_open()
                raise InvalidInputError("the file crashed its reader; it may be damaged") from None
            except RuntimeError:
                self._check_open()  # a pool that was closed this instant takes no more calls
                raise
            finally:
                self._put_back(worker)

    def close(self) -> None:
        """Kill every worker. Calls in progress raise UnavailableError."""
        with self._lock:
            self._closed.set()
            workers = [*self._busy, *self._idle]
        for worker in workers:
            worker.stop()

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise UnavailableError("the encoder is shutting down")

    def _take(self) -> _Worker:
        with self._lock:
            self._check_open()
            while self._idle:
                worker, _ = self._idle.popitem()
                if worker.is_usable():
                    break
                worker.stop()
            else:
                worker = _Worker()
            self._busy.add(worker)
        return worker

    def _put_back(self, worker: _Worker) -> None:
        with self._lock:
            self._busy.remove(worker)
            self._idle[worker] = time.monotonic()

    def _release_idle(self, idle_seconds: float) -> None:
        while not self._closed.wait(idle_seconds / 4):
            with self._lock:
                for worker, since in list(self._idle.items()):
                    if time.monotonic() - since > idle_seconds and len(self._idle) > self.kept:
                        del self._idle[worker]
                        worker.stop()


class Parcel:
    """A large argument for `Workers.run`, which this process lets go of once it is sent."""

    def __init__(self, contents: object) -> None:
        self._contents = [contents]

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self._contents.pop().__reduce__()


class _Worker:
    """One process, and the watch on its time and memory."""

    def __init__(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(1, mp_context=spawn, initializer=_set_up_process)
        self._pid = self._pool.submit(os.getpid)
        self._stopped = False

    def run[Result](
        self,
        function: Callable[..., Result],
        args: tuple[Any, ...],
        *,
        timeout: float,
        memory_bytes: int,
    ) -> Result:
        if failure := self._pid.exception():
            raise UnavailableError("a worker process could not start") from failure
        deadline = time.monotonic() + timeout
        outcome = self._pool.submit(_call, function, args, timeout)
        if not wait([outcome], _POLL_SECONDS).done:
            with suppress(BrokenProcessPool):
                self._pool.submit(int)  # the pool holds its latest call's pickle, a whole model
        while not wait([outcome], _POLL_SECONDS).done:
            if time.monotonic() > deadline:
                self.stop()
                raise InvalidInputError(f"the file took more than {timeout:g} seconds to read")
            if self._memory() > memory_bytes:
                self.stop()
                raise InvalidInputError(
                    f"the file needs more than {memory_bytes // MEBIBYTE:,} MiB of memory to read"
                )
        self._stopped |= isinstance(outcome.exception(), BrokenProcessPool)
        return outcome.result()

    def is_usable(self) -> bool:
        return not self._stopped and self._memory() > 0

    def stop(self) -> None:
        self._stopped = True
        if process := self._process():
            process.kill()
        self._pool.shutdown()

    def _process(self) -> multiprocessing.process.BaseProcess | None:
        pid = None if self._pid.exception() else self._pid.result()
        return next((each for each in multiprocessing.active_children() if each.pid == pid), None)

    def _memory(self) -> int:
        """Return the resident bytes of the process, or 0 if it has ended."""
        with suppress(psutil.Error):
            if process := self._process():
                return psutil.Process(process.pid).memory_info().rss
        return 0


def _affordable_count() -> int:
    # The service itself needs about as much as one more.
    return max(1, min(usable_cores(), usable_memory() // _USUAL_WORKER_BYTES - 1))


def _affordable_bytes() -> int:
    """Stop a greedy worker before the kernel would, which in a container kills the service too."""
    spare = memory_limit() - _affordable_count() * _USUAL_WORKER_BYTES
    return min(max(spare, _USUAL_WORKER_BYTES), MAX_WORKER_BYTES)


def _set_up_process() -> None:
    """Make this worker single-threaded, lower in priority than searches, and tied to its parent."""
    from threadpoolctl import threadpool_limits

    # The variables reach the libraries that load later, threadpoolctl those loaded already.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    import cv2

    threadpool_limits(1)
    cv2.setNumThreads(1)
    keep_freed_memory()
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call[Result](function: Callable[..., Result], args: tuple[Any, ...], timeout: float) -> Result:
    # A reader that hangs while it holds the GIL stalls _exit_with_parent. This timer needs no GIL.
    faulthandler.dump_traceback_later(timeout + 5, exit=True, file=2)
    try:
        return function(*args)
    finally:
        faulthandler.cancel_dump_traceback_later()
