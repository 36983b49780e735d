"""Finding the duplicates among all the SHREC'13 models. benchmarks.duplicates counts the misses."""

from benchmarks.speed.bench import Bench, served
from benchmarks.speed.measuring import PeakMemory, core_seconds, heading, row, seconds, server_of


def run(bench: Bench) -> None:
    heading("Duplicates in SHREC'13, through Python", "Seconds", "Core-seconds", "Peak MB")
    folder = bench.real_library(bench.presets[0])
    with served(folder) as library:
        server = server_of(folder)
        with PeakMemory(server) as memory:
            elapsed = seconds(library.duplicates)
        row(elapsed, core_seconds(server), memory.peak)
