"""Clocks, a gauge of memory, and Markdown tables."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from shapeseek.run_folder import RunFolder

_SETTLING_SECONDS = 0.3  # BLAS threads spin for a while after earlier work, and would be counted
_SAMPLE_SECONDS = 0.05
_SAMPLES_A_CENSUS = 10  # looking for new processes costs far more than reading the known ones


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def milliseconds[Item](work: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    """Give the time on the clock for each item."""
    return [1000 * seconds(work, item) for item in items]


def core_milliseconds[Item](work: Callable[[Item], object], items: Sequence[Item]) -> float:
    """Give the mean CPU time for an item, on one thread, once the code is loaded."""
    with one_thread():
        work(items[0])
        time.sleep(_SETTLING_SECONDS)
        start = time.process_time()
        for item in items:
            work(item)
        return 1000 * (time.process_time() - start) / len(items)


@contextmanager
def one_thread() -> Iterator[None]:
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(-1)


def server_of(folder: Path) -> psutil.Process:
    record = RunFolder(folder).read_record()
    assert record, f"{folder} is not being served"
    return psutil.Process(record.pid)


def core_seconds(server: psutil.Process) -> float:
    """Give the CPU time so far of a server and its workers."""
    return sum(sum(each.cpu_times()[:2]) for each in [server, *server.children(recursive=True)])


class PeakMemory:
    """Watches the resident memory of a process, and its children unless `alone`, in a block.

    Attributes:
        first: Megabytes at the start.
        peak: The most megabytes at any one time.
    """

    def __init__(self, process: psutil.Process, *, alone: bool = False) -> None:
        self._process = process
        self._alone = alone
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self.first = self.peak = _megabytes(self._family())

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._watcher.join()

    def _family(self) -> list[psutil.Process]:
        return [self._process, *([] if self._alone else self._process.children(recursive=True))]

    def _watch(self) -> None:
        while not self._done.is_set():
            family = self._family()
            for _ in range(_SAMPLES_A_CENSUS):
                self._done.wait(_SAMPLE_SECONDS)
                self.peak = max(self.peak, _megabytes(family))


def _megabytes(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return round(total / 1e6)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(_cell, cells)), "|", flush=True)


def ratio(theirs: float, ours: float) -> str:
    return f"{theirs / ours:.1f}×"


def spread(times: Sequence[float]) -> str:
    """Give the median, and the 95th percentile in brackets."""
    median, tail = np.percentile(times, [50, 95])
    return f"{median:,.{int(median < 100)}f} ({tail:,.0f})"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
    return f"{value:,}" if isinstance(value, int) else "–" if value is None else str(value)
