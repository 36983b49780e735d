"""Runs ghz with one of the configurations in this folder, and reads its report."""

import json
import math
import os
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deploy.load.payloads import payloads

_MOST_PER_SECOND = {"sketch": 300, "photo": 100, "text": 200, "mesh": 20, "add": 20}


@dataclass(frozen=True)
class Report:
    seconds: float
    answered_ms: list[float]
    refused: int
    errors: Counter[str]

    @property
    def rate(self) -> float:
        """Answers a second."""
        return len(self.answered_ms) / self.seconds

    @property
    def failed(self) -> int:
        return self.refused + self.errors.total()

    def percentiles(self) -> list[float]:
        """p50, p95 and p99 of the calls that were answered, in milliseconds."""
        return np.percentile(self.answered_ms or [math.nan], [50, 95, 99]).tolist()


class Run:
    """A ghz process."""

    def __init__(self, kind: str, process: subprocess.Popen[str], output: Path) -> None:
        self._kind, self._process, self._output = kind, process, output

    def lasts(self, seconds: float) -> bool:
        """Wait, and say whether it is still running."""
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return True
        return False

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def report(self) -> Report:
        complaint = self._process.communicate()[0]
        if self._process.returncode:
            raise RuntimeError(f"ghz failed: {complaint.strip()}")
        report = json.loads(self._output.read_text())
        payloads(self._kind).sent += report["count"]
        answered, refused, errors = [], 0, Counter[str]()
        for call in report["details"]:
            if call["status"] == "OK":
                answered.append(call["latency"] / 1e6)
            elif call["status"] == "ResourceExhausted":
                refused += 1
            else:
                errors[call["error"]] += 1
        return Report(report["total"] / 1e9, answered, refused, errors)


@contextmanager
def running(
    kind: str, address: str, seconds: float, *, callers: int = 0, rate: int = 0, most: float = 0
) -> Iterator[Run]:
    """Have `callers` each wait for an answer, or send `rate` calls a second whatever happens.

    Without a rate, requests are prepared for `most` calls a second.
    """
    most = most or _MOST_PER_SECOND[kind]
    config = json.loads(Path(__file__).with_name(f"{kind}.json").read_text())
    with TemporaryDirectory() as scratch:
        requests, settings, output = (Path(scratch, n) for n in ("in.bin", "ghz.json", "out.json"))
        payloads(kind).write(requests, math.ceil((seconds + 1) * (rate or most)))
        config |= {"host": address, "duration": f"{seconds}s", "binary-file": str(requests)}
        config |= {"format": "json", "output": str(output)}
        if callers:
            config["concurrency"] = callers
        if rate:
            config |= {"rps": rate, "async": True}
        if token := os.environ.get("SHAPESEEK_TOKEN"):
            config["metadata"] = config["reflect-metadata"] = {"authorization": f"Bearer {token}"}
        settings.write_text(json.dumps(config))
        with subprocess.Popen(
            ["ghz", "--config", settings],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                yield Run(kind, process, output)
            finally:
                process.kill()


def run(kind: str, address: str, seconds: float, **pace: float) -> Report:
    with running(kind, address, seconds, **pace) as started:
        return started.report()
