"""How long commands take that must start something first. The system's caches are warm."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.bench import Bench
from benchmarks.speed.interfaces import CommandLine, command
from benchmarks.speed.measuring import PeakMemory, heading, row, seconds, server_of
from shapeseek import Query, local
from shapeseek.presets import preset_named


def run(bench: Bench) -> None:
    heading("Starting", "Command", "Median s", "Server's MB")
    helps = [seconds(command, "--help") for _ in range(bench.repeats(7))]
    row("`shapeseek --help`", np.median(helps), None)
    for preset in bench.presets:
        folder = bench.real_library(preset)
        for kind in ("sketch", "text"):
            if kind in preset_named(preset).answers:
                times, megabytes = zip(*_from_cold(folder, bench.queries(kind, 3)), strict=True)
                row(f"`search --{kind}`, {preset}, no server", np.median(times), max(megabytes))


def _from_cold(folder: Path, queries: Sequence[Query]) -> Iterator[tuple[float, int]]:
    for query in queries:
        try:
            yield seconds(CommandLine(folder).search, query), PeakMemory(server_of(folder)).peak
        finally:
            local.stop(folder)
