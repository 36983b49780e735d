"""The load tests. Each prints Markdown, and returns whether the server passed."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache

from deploy.load import ghz
from deploy.load.payloads import ADDED_TAG
from deploy.load.servers import Replicas, Target
from shapeseek import Filter

_COLUMNS = ("Answered a second", "p50 ms", "p95 ms", "p99 ms", "Refused", "Errors")
_WARM_UP_SECONDS = 3
_HOLD_SHARE = 0.8
_OVERLOAD_FACTOR = 3
_MEMORY_SAMPLES = 10
_FLAT_MEMORY_GROWTH = 1.05
_LONGEST_RESTART_SECONDS = 600


def peak(target: Target, kinds: Sequence[str], seconds: float) -> bool:
    """One caller alone, then enough to keep the server busy."""
    _heading("Load", *_COLUMNS, "Server cores")
    reports = []
    for kind in kinds:
        busy, cores = _peak_of(target, kind, seconds)
        if kind != "add":
            reports.append(
                ghz.run(kind, target.address, seconds / 2, callers=1, most=2 * busy.rate)
            )
            _row(f"{kind}, one caller", *_figures(reports[-1]), "")
        _row(f"{kind}, peak", *_figures(busy), cores)
        reports.append(busy)
    return _are_clean(*reports)


def hold(target: Target, kind: str, seconds: float, *, hold_seconds: float) -> bool:
    """Stay below the peak for long. Memory is flat if its second half grows by under 5%."""
    rate = _share_of_peak(target, kind, seconds, _HOLD_SHARE)
    memory = {}
    with ghz.running(kind, target.address, hold_seconds, rate=rate) as run:
        started = time.monotonic()
        for _ in range(_MEMORY_SAMPLES):
            run.lasts(hold_seconds / _MEMORY_SAMPLES)
            memory[f"{time.monotonic() - started:.0f} s"] = target.usage()[1]
        report = run.report()
    _heading("Load", *_COLUMNS)
    _row(f"{kind}, {rate} a second for {hold_seconds:g} s", *_figures(report))
    if not target.process:
        return _are_clean(report)
    _heading("After", *memory)
    _row("Resident MB", *memory.values())
    later = list(memory.values())[len(memory) // 2 :]
    return _are_clean(report) and later[-1] < later[0] * _FLAT_MEMORY_GROWTH


def overload(target: Target, kind: str, seconds: float) -> bool:
    """Send far more than the peak, and then half of it."""
    rate = _share_of_peak(target, kind, seconds, _OVERLOAD_FACTOR)
    calm = _share_of_peak(target, kind, seconds, 0.5)
    during = ghz.run(kind, target.address, seconds, rate=rate)
    after = ghz.run(kind, target.address, seconds / 2, rate=calm)
    _heading("Load", *_COLUMNS)
    _row(f"{kind}, {rate} a second for {seconds:g} s", *_figures(during))
    _row(f"then {calm} a second", *_figures(after))
    return _are_clean(after) and during.refused > 0 and during.rate > 0 and not during.errors


def indexing(target: Target, kind: str, seconds: float) -> bool:
    """Search at half the peak while more callers add models than there are workers."""
    rate = _share_of_peak(target, kind, seconds, 0.5)
    ghz.run("add", target.address, _WARM_UP_SECONDS)
    with ghz.running("add", target.address, 2 * seconds, callers=16) as adding:
        searches = ghz.run(kind, target.address, seconds, rate=rate)
        adding.interrupt()
        adds = adding.report()
    remove_added(target)
    _heading("Load", *_COLUMNS)
    _row(f"{kind}, {rate} a second", *_figures(searches))
    _row("and add, 16 callers", *_figures(adds))
    return _are_clean(searches, adds)


def restart(options: Sequence[str], kind: str) -> bool:
    """Replace every replica in turn, while searches are always in progress."""
    with ExitStack() as running:
        replicas = Replicas(options, running)
        # Requests may come round again here, where only failures count.
        with ghz.running(
            kind, replicas.address, _LONGEST_RESTART_SECONDS, callers=2, most=1
        ) as run:
            run.lasts(_WARM_UP_SECONDS)
            replaced = replicas.replace_each()
            was_loaded = run.lasts(_WARM_UP_SECONDS)
            run.interrupt()
            report = run.report()
    _heading("Load", *_COLUMNS)
    _row(f"{kind}, while {replaced} replicas restart in {report.seconds:.0f} s", *_figures(report))
    return _are_clean(report) and was_loaded


def remove_added(target: Target) -> None:
    with target.connect() as library:
        if names := [entry.name for entry in library.entries(Filter(tags=[ADDED_TAG]))]:
            library.remove([name for name in names if name.startswith(f"{ADDED_TAG}/")])


@cache
def _peak_of(target: Target, kind: str, seconds: float) -> tuple[ghz.Report, float]:
    """Return the report at full load, and the cores that the server used meanwhile."""
    warming = ghz.run(kind, target.address, _WARM_UP_SECONDS)
    with ghz.running(kind, target.address, seconds, most=20 + 2 * warming.rate) as run:
        before = target.usage()[0]
        report = run.report()
    cores = (target.usage()[0] - before) / report.seconds
    if kind == "add":
        remove_added(target)
    return report, cores


def _share_of_peak(target: Target, kind: str, seconds: float, share: float) -> int:
    return max(1, round(share * _peak_of(target, kind, seconds)[0].rate))


def _are_clean(*reports: ghz.Report) -> bool:
    return all(report.answered_ms and not report.failed for report in reports)


def _figures(report: ghz.Report) -> list[float]:
    for error, count in report.errors.most_common(5):
        print(f"{count} × {error}", file=sys.stderr)
    return [report.rate, *report.percentiles(), report.refused, report.errors.total()]


def _heading(*columns: str) -> None:
    print()
    _row(*columns)
    print("|---" * len(columns) + "|")


def _row(*cells: str | float) -> None:
    print("|", " | ".join(map(_cell, cells)), "|", flush=True)


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return ""
    return f"{value:.1f}" if isinstance(value, float) and value < 100 else f"{value:,.0f}"
