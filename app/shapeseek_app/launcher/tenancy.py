"""A server's hold on a library folder. `shapeseek.run_folder` describes the files."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from shapeseek.errors import LibraryStateError, UnavailableError
from shapeseek.local import VERSION
from shapeseek.run_folder import POLL_SECONDS, Record, RunFolder

# A command that looks for a server holds the server's lock for an instant.
_LOCK_SECONDS = 2


class Tenancy:
    """Holds a library folder while it is entered."""

    def __init__(self, folder: Path, *, on_demand: bool) -> None:
        self._run = RunFolder(folder)
        self._on_demand = on_demand
        self._lock = FileLock(self._run.server_lock_file)
        self._starting = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as starting:
            # On demand, the command that started this process holds the start lock for it.
            if not self._on_demand:
                starting.enter_context(self._run.starting())
                self._take_over()
            try:
                self._lock.acquire(_LOCK_SECONDS, POLL_SECONDS)
            except Timeout:
                raise LibraryStateError(f"{self._run.library} is served already") from None
            self._lock_identity = self._run.server_lock_file.stat()
            self._starting = starting.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        self._starting.close()

    def publish(self, address: str, token: str) -> None:
        """Let commands attach."""
        self._run.write_record(Record(address, token, VERSION, os.getpid(), self._on_demand))
        self._starting.close()

    def withdraw(self) -> None:
        """Have new commands wait for this server to end, and then start another."""
        self._run.remove_record()

    def withdraw_if_idle(self, idle_seconds: Callable[[], float], limit: float) -> None:
        """Withdraw if for `limit` seconds no call has come and no command has attached."""
        if idle_seconds() < limit:
            return
        with suppress(UnavailableError, FileNotFoundError), self._run.starting(timeout=0):
            if time.time() - self._run.record_file.stat().st_mtime >= limit:
                self.withdraw()

    def is_withdrawn(self) -> bool:
        """Say whether the record is gone, which is how `shapeseek stop` asks."""
        return not self._run.record_file.exists()

    def is_lost(self) -> bool:
        """Say whether the folder was deleted or moved, even if another has taken its place."""
        try:
            return not os.path.samestat(self._lock_identity, self._run.server_lock_file.stat())
        except OSError:
            return True

    def _take_over(self) -> None:
        if record := self._run.server():
            if not record.on_demand:
                raise LibraryStateError(
                    f"{self._run.library} is served already, by process {record.pid}; "
                    "`shapeseek stop` ends it"
                )
            self._run.stop_server()
