"""Finds the process that serves a library folder, or starts one."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import platformdirs

from shapeseek.errors import LibraryStateError, UnavailableError
from shapeseek.limits import MEBIBYTE
from shapeseek.run_folder import PATIENCE_SECONDS, POLL_SECONDS, Record, RunFolder

VERSION = version("shapeseek")

_MAX_LOG_BYTES = MEBIBYTE
_FOLDER_VARIABLES = ("SHAPESEEK_WEIGHTS", "HF_HOME", "HF_HUB_CACHE", "NUMBA_CACHE_DIR")


@dataclass(frozen=True)
class Connection:
    """How to reach a library's server. The token is its local token."""

    address: str
    token: str = field(repr=False)


def default_folder() -> Path:
    """Return the library that commands use when none is named."""
    return platformdirs.user_data_path("shapeseek", appauthor=False) / "library"


def attach(folder: str | os.PathLike[str]) -> Connection:
    """Return the way to the server of `folder`, creating the folder and the server if need be."""
    run = RunFolder(folder)
    with run.starting():
        record = _current_server(run) or _start_server(run)
        with suppress(FileNotFoundError):
            os.utime(run.record_file)  # so that an idle server waits for this client's first call
    return Connection(record.address, record.token)


def stop(folder: str | os.PathLike[str]) -> bool:
    """Stop the server of `folder` and wait for it. Return whether there was one."""
    run = RunFolder(folder)
    if not run.server_lock_file.exists():
        return False
    with run.starting():
        if run.server() is None:
            return False
        run.stop_server()
    return True


def _current_server(run: RunFolder) -> Record | None:
    """Return the running server if it is of this release, and make way for one if it is not."""
    record = run.server()
    if record is None or record.version == VERSION:
        return record
    if not record.on_demand:
        raise LibraryStateError(
            f"{run.library} is served by release {record.version} (process {record.pid}) "
            f"and this is {VERSION}; run `shapeseek stop` or restart that server"
        )
    run.stop_server()
    return None


def _start_server(run: RunFolder) -> Record:
    process, log_start = _spawn(run)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and not run.record_file.exists():
        if time.monotonic() > deadline:
            process.kill()
        time.sleep(POLL_SECONDS)
    # The server may also be one that an interrupted command started just before.
    if record := run.server():
        return record
    lines = run.log_file.read_bytes()[log_start:].decode(errors="replace").strip().splitlines()
    cause = lines[-1] if lines and process.wait() > 0 else f"it ended with status {process.wait()}"
    raise UnavailableError(f"the library's server did not start: {cause} (log: {run.log_file})")


def _spawn(run: RunFolder) -> tuple[subprocess.Popen[bytes], int]:
    """Start a server that outlives this process. Return it, and where its log begins."""
    is_long = run.log_file.exists() and run.log_file.stat().st_size > _MAX_LOG_BYTES
    with run.log_file.open("wb" if is_long else "ab") as log:
        log_start = log.tell()
        process = subprocess.Popen(
            # -P keeps Python files in the working folder from standing in for installed modules.
            [sys.executable, "-P", "-m", "shapeseek_app.launcher", run.library],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=run.library.anchor,  # the caller's own folder may be deleted later
            env=_environment(),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
    return process, log_start


def _environment() -> dict[str, str]:
    """Return this process's variables, for a server that has another working folder."""
    folders = {
        name: str(Path(folder).expanduser().absolute())
        for name in _FOLDER_VARIABLES
        if (folder := os.environ.get(name))
    }
    return {**os.environ, **folders, "PYTHONIOENCODING": "utf-8"}
