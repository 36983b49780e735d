"""Kills an embedded indexer at random moments of its writes, and checks it after each kill."""

import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from shapeseek.errors import ShapeseekError
from shapeseek_indexer import deposits, sweeping
from shapeseek_indexer.stores import embedded_stores
from tests.support.indexer import Indexer, IndexerClient

KINDS = ("add", "replace", "delete", "train", "rebuild")
_MODELS = 4


@dataclass(frozen=True)
class Contents:
    """All that a library holds: the text of each model by name, and its two artifacts."""

    models: dict[str, str]
    vocabulary: bytes
    classes: bytes


def run_kills(folder: Path, *, kills: int, seed: int) -> Counter[tuple[str, str]]:
    """Count the outcomes by kind of write. Raises AssertionError if anything is lost."""
    chance, outcomes = random.Random(seed), Counter[tuple[str, str]]()
    victim = _Victim(folder, 0)
    try:
        for number in range(_MODELS):
            started = time.monotonic()
            victim.client.add(f"first-{number}.stl", f"first {number}")
        seconds = dict.fromkeys(KINDS, time.monotonic() - started)
        for step in range(kills):
            kind, before = KINDS[step % len(KINDS)], _verified(victim.client)
            write, after = _plan(kind, step, before, chance)
            took = victim.kill_during(
                write, chance.uniform(0, seconds[kind]), chance.random() < 0.5
            )
            # Aim the next kill anywhere in the write, or just after it.
            seconds[kind] = 1.2 * (took or seconds[kind])
            victim = _Victim(folder, step + 1)
            found = _verified(victim.client)
            assert found == after or (found == before and not took), (kind, before, found)
            outcomes[kind, "acknowledged" if took else "done" if found == after else "undone"] += 1
            write(victim.client)
            assert _verified(victim.client) == after
    finally:
        victim.kill(with_edge=True)
    return outcomes


def _plan(
    kind: str, step: int, before: Contents, chance: random.Random
) -> tuple[Callable[[IndexerClient], object], Contents]:
    """Give a write, and what the library holds after it."""
    name = f"{step}.stl" if kind == "add" else chance.choice(sorted(before.models))
    text = f"text {step}"
    if kind == "delete":
        models = {other: each for other, each in before.models.items() if other != name}
        return lambda client: client.delete(name), replace(before, models=models)
    if kind == "train":
        classes = text.encode()
        return lambda client: client.set_classes(classes), replace(before, classes=classes)
    if kind == "rebuild":
        vocabulary = f"classic fitted on 0 with seed {step}".encode()
        return lambda client: client.rebuild(seed=step), Contents(before.models, vocabulary, b"")
    models = {**before.models, name: text}
    return lambda client: client.add(name, text), replace(before, models=models)


def _verified(client: IndexerClient) -> Contents:
    models = {name: client.read(name).decode() for name in client.names()}
    for name, text in models.items():
        client.assert_whole(name, text)
    assert not client.check().problems
    generation = client.generation()
    classes = client.artifact(generation.classes) if generation.classes else b""
    return Contents(models, client.artifact(generation.vocabulary), classes)


class _Victim:
    def __init__(self, folder: Path, step: int) -> None:
        command = [sys.executable, "-m", __name__, str(folder), str(step)]
        repository = Path(__file__).parents[2]
        pipe = subprocess.PIPE
        self._process = psutil.Popen(command, cwd=repository, stdin=pipe, stdout=pipe, text=True)
        self.client = IndexerClient(self._process.stdout.readline().strip())

    def kill_during(
        self, write: Callable[[IndexerClient], object], delay: float, with_edge: bool
    ) -> float | None:
        """Give the seconds that the write took, or None if it was not acknowledged."""
        killer = threading.Timer(delay, self.kill, kwargs={"with_edge": with_edge})
        started = time.monotonic()
        killer.start()
        try:
            write(self.client)
            return time.monotonic() - started
        except ShapeseekError:
            return None
        finally:
            killer.join()

    def kill(self, *, with_edge: bool) -> None:
        with suppress(psutil.NoSuchProcess), self._process:
            for process in [self._process, *(self._process.children() if with_edge else [])]:
                process.kill()


def _serve(folder: Path, step: int) -> None:
    """Serve until standard input closes. Sweep without pause, so that kills hit sweeps too."""
    indexer = Indexer(embedded_stores(folder))
    indexer.seconds_ahead = step * deposits.LEASE_SECONDS / 2
    print(indexer.address, flush=True)
    orphaned = threading.Thread(target=sys.stdin.read)
    orphaned.start()
    while orphaned.is_alive():
        sweeping.sweep(indexer.library)
        indexer.seconds_ahead += 1
        orphaned.join(0.05)
    indexer.close()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), int(sys.argv[2]))
