"""Indexing one binary STL, from a hundred triangles to a scan of 500 MB."""

import numpy as np
import psutil

from benchmarks.speed.bench import Bench, served
from benchmarks.speed.measuring import PeakMemory, heading, row, seconds, server_of

_TRIANGLES = (100, 10_000, 100_000, 1_000_000, 5_000_000, 10_000_000)
_WARMING_TRIANGLES = (50, 30_000)
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def run(bench: Bench) -> None:
    heading(
        "Indexing one binary STL in classic, through Python",
        *("Triangles", "File MB", "Seconds", "Peak MB of server and worker", "Client's added MB"),
        "Peak MB with the client's",
    )
    with bench.scratch() as scratch, served(scratch / "library", "classic") as library:
        path = scratch / "models/ring.stl"
        path.parent.mkdir()

        def index() -> None:
            report = library.add(path)
            assert report.added or report.replaced, report

        for triangles in _WARMING_TRIANGLES:
            path.write_bytes(knobbly_ring(triangles))
            index()
        for triangles in (each for each in _TRIANGLES if each <= bench.effort * _TRIANGLES[-1]):
            size = path.write_bytes(knobbly_ring(triangles))
            with (
                PeakMemory(server_of(scratch / "library")) as server,
                PeakMemory(psutil.Process(), alone=True) as client,
                PeakMemory(psutil.Process()) as both,
            ):
                elapsed = seconds(index)
            peaks = (server.peak, client.peak - client.first, both.peak - client.first)
            row(triangles, size / 1e6, elapsed, *peaks)


def knobbly_ring(triangles: int) -> bytes:
    """Give a closed surface with detail at several scales, in at least this many triangles."""
    side = int(np.ceil(np.sqrt(triangles / 2)))
    turn = np.linspace(0, 2 * np.pi, side + 1, dtype=np.float32)
    u, v = turn[:, None], turn[None]
    tube = 0.4 + 0.1 * np.sin(5 * u) * np.cos(3 * v) + 0.01 * np.sin(61 * u) * np.sin(43 * v)
    reach = 1 + tube * np.cos(v)
    grid = np.dstack([reach * np.cos(u), tube * np.sin(v), reach * np.sin(u)])
    records = np.zeros((side, side, 2), _RECORD)
    for half, middle in enumerate([grid[1:, :-1], grid[:-1, 1:]]):
        corners = [grid[:-1, :-1], middle, grid[1:, 1:]]
        records["corners"][:, :, half] = np.stack(corners[:: (-1) ** half], axis=2)
    return bytes(80) + records.size.to_bytes(4, "little") + records.tobytes()
