"""Listing, re-indexing, backing up and restoring the SHREC'13 library."""

from benchmarks.speed.bench import Bench, served
from benchmarks.speed.interfaces import INTERFACES, connected
from benchmarks.speed.measuring import PeakMemory, heading, row, seconds, server_of


def run(bench: Bench) -> None:
    preset = bench.presets[-1]
    folder = bench.real_library(preset)
    heading(f"Looking after SHREC'13, {preset}: seconds", "Job", *INTERFACES, "Peak MB")
    with bench.scratch() as scratch:
        backup = scratch / "backup"
        jobs = {
            "Listing every model": ("names",),
            "Indexing again, unchanged": ("reindex", bench.models),
            "Backup": ("backup", backup),
        }
        with served(folder), connected(folder) as interfaces:
            interfaces[0].names()
            for title, (job, *arguments) in jobs.items():
                methods = [getattr(interface, job, None) for interface in interfaces]
                with PeakMemory(server_of(folder)) as memory:
                    times = [method and seconds(method, *arguments) for method in methods]
                row(title, *times, memory.peak)
        restored = scratch / "restored"
        with served(restored) as library, PeakMemory(server_of(restored)) as memory:
            elapsed = seconds(library.restore, backup)
        cells = (elapsed if name == "Python" else None for name in INTERFACES)
        row(f"Restoring its {backup.stat().st_size / 1e6:.0f} MB", *cells, memory.peak)
