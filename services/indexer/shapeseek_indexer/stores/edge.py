"""Keys in Qdrant Edge, which runs in a child process and is filled again if it is lost."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Any

from shapeseek.arrays import Floats
from shapeseek.errors import UnavailableError
from shapeseek_indexer.identifiers import id_of, point_of
from shapeseek_indexer.stores.scores import unsquashed

# The arguments of `put` for every content that the store should hold.
type KeySource = Callable[[], Iterable[tuple[str, Mapping[str, Mapping[str, Floats]]]]]

# Run by path, so that the child loads neither NumPy nor gRPC.
_PROGRAM = Path(__file__).with_name("edge_process.py")
# Searches wait for a write, so each is kept to a few milliseconds.
_POINTS_AT_ONCE = 32


class EdgeVectors:
    def __init__(self, folder: Path, stored_keys: KeySource) -> None:
        self._folder = folder
        self._stored_keys = stored_keys
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = False

    def put(self, space: str, contents: Mapping[str, Mapping[str, Floats]]) -> None:
        for batch in batched(contents.items(), _POINTS_AT_ONCE, strict=False):
            points = {
                point_of(content): {channel: rows.tolist() for channel, rows in keys.items()}
                for content, keys in batch
                if keys
            }
            if points:
                self._call("put", space, points)

    def search(
        self, space: str, channel: str, query: Floats, limit: int, only: Collection[str] | None
    ) -> list[tuple[str, float]]:
        points = None if only is None else set(map(point_of, only))
        hits = self._call("search", space, channel, query.tolist(), limit, points)
        return [(id_of(point), unsquashed(score)) for point, score in hits]

    def contents(self, space: str, channel: str) -> set[str]:
        return set(map(id_of, self._call("points", space, channel)))

    def delete(self, space: str, contents: Sequence[str]) -> None:
        self._call("delete", space, list(map(point_of, contents)))

    def spaces(self) -> set[str]:
        return self._call("spaces")

    def drop(self, space: str) -> None:
        self._call("drop", space)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _call(self, method: str, *arguments: object) -> Any:
        with self._lock:
            if self._closed:
                raise UnavailableError("the library is closed")
            if self._child is None or self._child.poll() is not None:
                self._start()
            return self._ask(method, *arguments)

    def _start(self) -> None:
        self._stop()
        command = [sys.executable, "-P", str(_PROGRAM), str(self._folder)]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        try:
            if not self._ask("open"):
                for space, contents in self._stored_keys():
                    self.put(space, contents)
                self._ask("mark_complete")
        except BaseException:
            self._stop()
            raise

    def _ask(self, method: str, *arguments: object) -> Any:
        assert self._child and self._child.stdin and self._child.stdout
        try:
            self._child.stdin.write(pickle.dumps((method, arguments)))
            self._child.stdin.flush()
            result, failure = pickle.load(self._child.stdout)
        except OSError, EOFError, pickle.UnpicklingError:
            self._stop()
            raise UnavailableError("the vector store has stopped; is the disk full?") from None
        if failure:
            raise UnavailableError(f"the vector store failed: {failure}")
        return result

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(OSError), child:  # closes the pipes, then waits
                pass
