"""Every kind of search through every interface, one at a time, each new to a warm server."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.speed.bench import Bench, served
from benchmarks.speed.interfaces import INTERFACES, CommandLine, Interface, connected
from benchmarks.speed.measuring import PeakMemory, heading, milliseconds, row, server_of, spread
from shapeseek import Library, Query
from shapeseek.presets import preset_named

_COMMANDS = 3  # each starts a process, which outweighs the search
_WARMING = 30

type Queries = Callable[[int], list[Query]]


def run(bench: Bench) -> None:
    for preset in bench.presets:
        folder = bench.real_library(preset)
        heading(f"Searching SHREC'13, {preset}: median ms (95th percentile)", "Query", *INTERFACES)
        with (
            served(folder) as library,
            connected(folder) as interfaces,
            PeakMemory(server_of(folder)) as memory,
        ):
            _search(bench, library, interfaces, is_full=bool(preset_named(preset).semantic))
        print(f"\nPeak memory of the server and its workers: {memory.peak:,} MB")


def _search(
    bench: Bench, library: Library, interfaces: Sequence[Interface], *, is_full: bool
) -> None:
    sketches = partial(bench.queries, "sketch")
    for query in [*sketches(_WARMING), *bench.queries("like", _WARMING)]:
        library.search(**vars(query))
    _time("Sketch", interfaces, sketches, 25 if is_full else 100)
    if is_full:
        _time_streams(interfaces, sketches)
        _time("Text", interfaces, partial(bench.queries, "text"), 25)
    _time("More like this", interfaces, partial(bench.queries, "like"), 50)
    _time("Sketch again, with feedback", interfaces, partial(_with_feedback, sketches, library), 12)
    _time("Photo", interfaces, partial(bench.queries, "photo"), 10)
    _time("Mesh file", interfaces, lambda n: [Query(mesh=m) for m in bench.some_models(n)], 7)


def _time(title: str, interfaces: Sequence[Interface], queries: Queries, count: int) -> None:
    def search(interface: Interface, query: Query) -> None:
        hits = interface.search(query)
        assert hits, f"{query} found nothing"

    search(interfaces[0], queries(1)[0])
    cells = []
    for interface in interfaces:
        chosen = queries(_COMMANDS if isinstance(interface, CommandLine) else count)
        cells.append(spread(milliseconds(partial(search, interface), chosen)))
    row(title, *cells)


def _time_streams(interfaces: Sequence[Interface], sketches: Queries) -> None:
    def first_and_final(interface: Interface, query: Query) -> list[float]:
        start = time.perf_counter()
        times = [1000 * (time.perf_counter() - start) for _ in interface.stream(query)]
        return [times[0], times[-1]]

    times = [
        np.array([first_and_final(interface, query) for query in sketches(15)])
        if hasattr(interface, "stream")
        else None
        for interface in interfaces
    ]
    for column, answer in enumerate(("first", "final")):
        cells = (None if each is None else spread(each[:, column]) for each in times)
        row(f"Sketch streamed, {answer} answer", *cells)


def _with_feedback(sketches: Queries, library: Library, count: int) -> list[Query]:
    """Search, and mark two of the hits good and one bad."""
    marked = []
    for query in sketches(count):
        names = [hit.name for hit in library.search(**vars(query))]
        marked.append(replace(query, good=names[1:3], bad=names[:1]))
    return marked
