"""The files by which commands find the process that serves a library folder.

That process holds `server.lock`, which the system frees however the process ends, and describes
itself in `server.json`. It stops when that file goes, which works where signals do not. Whoever
looks for a server, starts one or stops one holds `start.lock` meanwhile.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from filelock import FileLock, Timeout

from shapeseek.errors import InvalidInputError, UnavailableError

POLL_SECONDS = 0.02
# The longest that a server may take to start or to stop.
PATIENCE_SECONDS = 120.0


@dataclass(frozen=True)
class Record:
    """What a server says about itself."""

    address: str
    token: str = field(repr=False)
    version: str
    pid: int
    on_demand: bool


class RunFolder:
    """The folder `run` inside a library, which only its owner can read."""

    def __init__(self, library: str | os.PathLike[str]) -> None:
        self.library = Path(library).expanduser().resolve()
        self.path = self.library / "run"
        self.record_file = self.path / "server.json"
        self.log_file = self.path / "server.log"
        self.server_lock_file = self.path / "server.lock"

    @contextmanager
    def starting(self, timeout: float = 2 * PATIENCE_SECONDS) -> Iterator[None]:
        """Hold the right to look for a server, start one or stop one. Creates the folder."""
        lock = FileLock(self.path / "start.lock")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(timeout, POLL_SECONDS)
        except Timeout:
            raise UnavailableError(f"another command is still starting {self.library}") from None
        except OSError as error:
            raise InvalidInputError(
                f"cannot use {self.library} as a library: {error.strerror}"
            ) from None
        try:
            yield
        finally:
            lock.release()

    def is_served(self) -> bool:
        """Say whether a process holds the library. A record alone may be stale, or a copy."""
        try:
            with FileLock(self.server_lock_file, timeout=0):
                return False
        except Timeout:
            return True

    def server(self) -> Record | None:
        """Return the record of the running server, after waiting for one that starts or stops."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.is_served():
            if record := self.read_record():
                return record
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"a process holds {self.library} but does not answer; see {self.log_file}"
                )
            time.sleep(POLL_SECONDS)
        self.remove_record()
        return None

    def stop_server(self) -> None:
        """Tell the server to finish its calls and exit, and wait until it lets go."""
        self.remove_record()
        self.server()

    def read_record(self) -> Record | None:
        try:
            values = json.loads(self.record_file.read_bytes())
        except FileNotFoundError:
            return None
        # Another release may have written more.
        return Record(*(values[known.name] for known in fields(Record)))

    def write_record(self, record: Record) -> None:
        draft = self.record_file.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(asdict(record)), encoding="utf-8")
        draft.replace(self.record_file)

    def remove_record(self) -> None:
        self.record_file.unlink(missing_ok=True)
