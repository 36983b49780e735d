"""The process that owns Qdrant Edge, which holds the GIL through every call.

It answers pickled calls on its standard input, and ends when its parent closes that or dies.
The shards are a cache. A marker file vouches for them while they are complete and flushed;
without it they are thrown away.
"""

import os
import pickle
import queue
import shutil
import signal
import sys
import threading
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import qdrant_edge as edge
from filelock import FileLock

_IDLE_SECONDS = 5.0
_MAX_SIM = edge.MultiVectorConfig(edge.MultiVectorComparator.MaxSim)
_DATATYPE = edge.VectorStorageDatatype.Float16


class Shards:
    """A shard for each space, in which a point has a named multivector for each channel."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._marker = folder / "flushed"
        self._release = version("qdrant-edge-py").encode()
        self._flushed = False
        self._shards: dict[str, edge.EdgeShard] = {}
        self._complete = False

    def open(self) -> bool:
        """Load the shards. If they cannot be trusted, start empty and return False."""
        with suppress(Exception):  # Edge raises nothing more specific
            if self._marker.read_bytes() == self._release:
                folders = [path for path in self._folder.iterdir() if path.is_dir()]
                self._shards = {path.name: edge.EdgeShard.load(str(path)) for path in folders}
                self._complete = self._flushed = True
                return True
        if self._folder.exists():
            self._write_marker(b"")
            shutil.rmtree(self._folder)
        self._folder.mkdir()
        return False

    def mark_complete(self) -> None:
        self._complete = True

    def put(self, space: str, points: dict[int, dict[str, Any]]) -> None:
        self._withdraw_marker()
        sizes = {name: len(rows[0]) for keys in points.values() for name, rows in keys.items()}
        for channel, size in sizes.items():
            self._make_channel(space, channel, size)
        update = edge.UpdateOperation.upsert_points([edge.Point(*each) for each in points.items()])
        self._shards[space].update(update)

    def search(
        self, space: str, channel: str, alternatives: list[Any], limit: int, only: set[Any] | None
    ) -> list[tuple[Any, float]]:
        if not self._has_channel(space, channel):
            return []
        request = edge.QueryRequest(
            limit,
            query=edge.Query.RecommendBestScore(edge.RecommendQuery(alternatives, []), channel),
            filter=None if only is None else edge.Filter(must=[edge.HasIdCondition(only)]),
            params=edge.SearchParams(exact=True),
        )
        return [(hit.id, hit.score) for hit in self._shards[space].query(request)]

    def points(self, space: str, channel: str) -> list[Any]:
        if not self._has_channel(space, channel):
            return []
        shard = self._shards[space]
        request = edge.ScrollRequest(
            limit=shard.info().points_count + 1,
            filter=edge.Filter(must=[edge.HasVectorCondition(channel)]),
            with_payload=False,
        )
        return [record.id for record in shard.scroll(request)[0]]

    def delete(self, space: str, points: list[Any]) -> None:
        if space in self._shards:
            self._withdraw_marker()
            self._shards[space].update(edge.UpdateOperation.delete_points(points))

    def spaces(self) -> set[str]:
        return set(self._shards)

    def drop(self, space: str) -> None:
        if space in self._shards:
            self._withdraw_marker()
            self._shards.pop(space).close()
            shutil.rmtree(self._folder / space)

    def settle(self) -> None:
        """Reclaim deleted points, flush, and put the marker back."""
        if self._complete and not self._flushed:
            try:
                for shard in self._shards.values():
                    shard.optimize()
                    shard.flush()
                self._write_marker(self._release)
            except Exception as error:
                # As on a full disk. Searches go on, but the files are never trusted again.
                self._complete = False
                print(f"the vector store will be filled again: {error}", file=sys.stderr)

    def close(self) -> None:
        self.settle()
        while self._shards:
            self._shards.popitem()[1].close()

    def _has_channel(self, space: str, channel: str) -> bool:
        return space in self._shards and (self._folder / space / f"has-{channel}").exists()

    def _make_channel(self, space: str, channel: str, size: int) -> None:
        if self._has_channel(space, channel):
            return
        if space in self._shards:
            self._shards[space].update(
                edge.UpdateOperation.create_dense_vector(
                    channel, size, edge.Distance.Dot, _MAX_SIM, _DATATYPE
                )
            )
        else:
            self._shards[space] = _create_shard(self._folder / space, channel, size)
        (self._folder / space / f"has-{channel}").touch()

    def _withdraw_marker(self) -> None:
        if self._flushed:
            self._write_marker(b"")

    def _write_marker(self, release: bytes) -> None:
        with self._marker.open("wb", buffering=0) as marker:
            marker.write(release)
            os.fsync(marker.fileno())
        self._flushed = bool(release)


def _create_shard(path: Path, channel: str, size: int) -> edge.EdgeShard:
    vectors = edge.EdgeVectorParams(
        size, edge.Distance.Dot, multivector_config=_MAX_SIM, datatype=_DATATYPE
    )
    # Searches are exact, so no graph is built.
    optimizers = edge.EdgeOptimizersConfig(default_segment_number=1, indexing_threshold=0)
    config = edge.EdgeConfig({channel: vectors}, optimizers=optimizers, wal_enabled=False)
    return edge.EdgeShard.create(str(path), config)


def _read_calls(calls: queue.SimpleQueue[Any]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    calls.put(None)


def _serve(shards: Shards) -> None:
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_read_calls, args=(calls,), daemon=True).start()
    while True:
        try:
            call = calls.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            shards.settle()
            continue
        if call is None:
            return
        method, arguments = call
        try:
            answer = getattr(shards, method)(*arguments), ""
        except Exception as error:
            answer = None, str(error)
        sys.stdout.buffer.write(pickle.dumps(answer))
        sys.stdout.buffer.flush()


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    lock = folder.with_suffix(".lock")
    lock.touch()  # fails if the library was just deleted, where FileLock would make its folder anew
    # The child of an indexer that was killed may still be flushing.
    with FileLock(lock):
        shards = Shards(folder)
        with suppress(BrokenPipeError):
            _serve(shards)
        shards.close()
    os._exit(0)  # the reading thread may hold standard input, which an orderly exit waits for


if __name__ == "__main__":
    main(Path(sys.argv[1]))
