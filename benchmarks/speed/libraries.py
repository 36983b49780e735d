"""How searching and listing grow with the library, beside brute force in NumPy."""

from pathlib import Path

import numpy as np

from benchmarks.speed.alternatives import brute_force
from benchmarks.speed.bench import Bench, served
from benchmarks.speed.measuring import (
    PeakMemory,
    heading,
    milliseconds,
    ratio,
    row,
    seconds,
    server_of,
    spread,
)
from shapeseek import Query

_WARMING = 15
_QUERIES = 40


def run(bench: Bench) -> None:
    """Only classic: in full, SigLIP hides the library's share of a sketch's time."""
    heading(
        "Libraries of several sizes in classic, through Python: median ms (95th percentile)",
        *("Models", "Sketch", "More like this", "Listing all", "Peak MB"),
        *("NumPy over every view", "Its MB", "Ratio"),
    )
    folders = [bench.synthetic_library("classic", models) for models in bench.sizes]
    for folder in [bench.real_library("classic"), *folders]:
        _measure(bench, folder)


def _measure(bench: Bench, folder: Path) -> None:
    with served(folder) as library, PeakMemory(server_of(folder)) as memory:

        def search(query: Query) -> None:
            library.search(**vars(query))

        milliseconds(search, bench.queries("sketch", _WARMING))
        by_sketch = milliseconds(search, bench.queries("sketch", _QUERIES))
        names: list[str] = []
        listing = 1000 * seconds(lambda: names.extend(each.name for each in library.entries()))
        chosen = np.random.default_rng(0).choice(names, len(by_sketch)).tolist()
        by_model = milliseconds(search, [Query(like=name) for name in chosen])
        views = brute_force.views_a_model(folder)
    theirs, megabytes = brute_force.measure(len(names), views)
    ours = (spread(by_sketch), spread(by_model), listing, memory.peak)
    row(len(names), *ours, theirs, megabytes, ratio(theirs, np.median(by_sketch)))
