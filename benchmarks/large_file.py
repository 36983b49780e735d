"""Time and peak memory to read and prepare a binary STL of 10 million triangles. Linux only.

python -m benchmarks.large_file
"""

import resource
import time

import numpy as np

from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.meshes import read_models

SIDE = 2236
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def wavy_sheet() -> bytes:
    x, y = np.meshgrid(*[np.linspace(0, 1, SIDE + 1, dtype=np.float32)] * 2)
    grid = np.dstack([x, y, 0.1 * np.sin(9 * x) * np.cos(7 * y)])
    records = np.zeros((2, SIDE, SIDE), _RECORD)
    records["corners"][0] = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:]], axis=2)
    records["corners"][1] = np.stack([grid[:-1, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
    return bytes(80) + records.size.to_bytes(4, "little") + records.tobytes()


def main() -> None:
    data = wavy_sheet()
    start = time.process_time()
    ((_, mesh),) = read_models("sheet.stl", data, {})
    read = time.process_time()
    prepare(mesh)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(data) / 1e6:.0f} MB, {len(mesh.faces):,} triangles, peak {peak:.1f} GiB")
    print(f"read in {read - start:.1f} s, prepared in {time.process_time() - read:.1f} s")


if __name__ == "__main__":
    main()
