"""Times every feature through every interface, beside what a user would assemble instead.

    python -m benchmarks.speed DATA_FOLDER WORK_FOLDER [SECTION...]

It needs the extras `dev` and `benchmarks`, and Mesa's EGL driver. The work folder keeps the
libraries, as classic-models, full-models, classic-30000 and so on. Any that is missing is built
first; `shapeseek restore` a backup there to save the time. See docs/speed.md.
"""

import argparse
import time
from importlib import import_module
from pathlib import Path

from benchmarks.speed.bench import Bench
from shapeseek_encoder.allocator import keep_freed_memory

# A module is imported only to run its section, so that a missing alternative costs only that one.
SECTIONS = {
    "contour": "alternatives.contour",
    "rendering": "alternatives.rendering",
    "words": "alternatives.words",
    "siglip": "alternatives.siglip",
    "meshes": "meshes",
    "images": "images",
    "indexing": "indexing",
    "searching": "searching",
    "libraries": "libraries",
    "upkeep": "upkeep",
    "starting": "starting",
    "page": "page",
    "duplicates": "duplicates",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds shrec13/ and eth80/")
    parser.add_argument("work", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--presets", nargs="+", default=Bench.presets, choices=Bench.presets)
    parser.add_argument(
        "--models", nargs="+", type=int, default=Bench.sizes, help="sizes of synthetic libraries"
    )
    parser.add_argument("--effort", type=float, default=1, help="scales the number of repeats")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")

    keep_freed_memory()  # as the encoder does; the alternatives gain from it too
    bench = Bench(options.data, options.work, options.presets, options.models, options.effort)
    for name in options.sections or SECTIONS:
        start = time.perf_counter()
        import_module(f"{__package__}.{SECTIONS[name]}").run(bench)
        print(f"\n({name}: {time.perf_counter() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
