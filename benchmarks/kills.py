"""Kills an embedded indexer during adds, replacements, deletes, training and rebuilds.

    python -m benchmarks.kills [--kills 200] [--seed 0]

After each kill the library must hold what it held before the write or, if the write was
acknowledged, after it, with every model whole. Repeating the write must then finish it.
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.kills import KINDS, run_kills

_OUTCOMES = {
    "undone": "Cut off, no trace",
    "done": "Cut off, whole",
    "acknowledged": "Acknowledged, whole",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts = run_kills(Path(folder), kills=options.kills, seed=options.seed)
    print(f"| Write | {' | '.join(_OUTCOMES.values())} |\n|---|---|---|---|")
    for kind in KINDS:
        print(f"| {kind} | {' | '.join(str(counts[kind, each]) for each in _OUTCOMES)} |")
    print(f"\nNothing was lost in {options.kills} kills.")


if __name__ == "__main__":
    main()
