"""Times warm searches through gRPC, one at a time, each with a query that is new to the server.

python -m benchmarks.search_speed LIBRARY_FOLDER SKETCHES_CSV
"""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

import shapeseek
from shapeseek import local
from shapeseek_app.spreadsheets import read_image_labels

Item = TypeVar("Item")
COUNT = 100


def report(title: str, search: Callable[[Item], object], queries: Sequence[Item]) -> None:
    """The first third of the queries warms the server up."""
    times = []
    for query in queries:
        start = time.perf_counter()
        search(query)
        times.append(1000 * (time.perf_counter() - start))
    median, p95 = np.percentile(times[len(times) // 3 :], [50, 95])
    print(f"{title}: median {median:.0f} ms, p95 {p95:.0f} ms", flush=True)


def main(folder: Path, listing: Path) -> None:
    images = read_image_labels(listing)
    sketches = [path.read_bytes() for path, _ in images[:: len(images) // COUNT]]
    local.stop(folder)
    with shapeseek.open(folder) as library:
        report("sketch", lambda sketch: library.search(sketch=sketch), sketches)
        names = [entry.name for entry in library.entries()]
        report("like", lambda name: library.search(like=name), names[:: len(names) // 45 + 1])
        if library.info().preset == "full":
            labels = sorted({label for _, label in images})[:45]
            report("text", lambda label: library.search(text=label), labels)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
