"""Indexing a sample of SHREC'13 into a new library, then finding duplicates and removing."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.bench import Bench, served
from benchmarks.speed.interfaces import INTERFACES, connected
from benchmarks.speed.measuring import (
    PeakMemory,
    core_seconds,
    heading,
    milliseconds,
    row,
    seconds,
    server_of,
)
from shapeseek_app.demo import write_models

_MODELS = {"classic": 80, "full": 40}
_WARMING_MODELS = 4
_REMOVED = 3


def run(bench: Bench) -> None:
    heading(
        "Indexing a sample of SHREC'13, with the workers started",
        *("Preset", "Through", "Models", "Models a second", "Core-seconds a model", "Peak MB"),
        *("Duplicates among them, s", "Removing one, ms"),
    )
    for preset in bench.presets:
        # In full, SigLIP hides any difference between the interfaces.
        for interface in INTERFACES if preset == "classic" else ["Python"]:
            with bench.scratch() as scratch:
                models = bench.some_models(_MODELS[preset])
                row(preset, interface, len(models), *_measure(scratch, preset, interface, models))


def _measure(scratch: Path, preset: str, through: str, models: Sequence[Path]) -> list[float]:
    folder, sample = scratch / "library", scratch / "sample"
    sample.mkdir()
    for path in models:
        shutil.copy2(path, sample)
    write_models(scratch / "warming", count=_WARMING_MODELS)
    with served(folder, preset) as library, connected(folder, [through]) as (interface,):
        library.remove(library.add(scratch / "warming").added)
        server = server_of(folder)
        before = core_seconds(server)
        with PeakMemory(server) as memory:
            elapsed = seconds(interface.index, sample)
        cost = core_seconds(server) - before
        names = interface.names()
        assert len(names) == len(models)
        return [
            len(models) / elapsed,
            cost / len(models),
            memory.peak,
            seconds(interface.duplicates),
            np.median(milliseconds(interface.remove, names[:_REMOVED])),
        ]
