"""Plants disguised copies among the SHREC'13 models, and counts those that are found.

    python -m benchmarks.duplicates DATA_FOLDER WORK_FOLDER [--seed N] [--decimator trimesh]

It needs the extra `benchmarks`. The work folder keeps the copies and the library, so a second run
encodes only what changed.
"""

import argparse
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import shapeseek
from benchmarks.planting import DECIMATORS, MESHINGS, Copy, plant
from shapeseek import local

# Lower seeds were seen while the thresholds were set.
SEED = 4
COPIES = 200
# Models that the set itself holds twice. Model-labelled, from pictures of every pair reported.
_HELD_TWICE = """
m1046=m1053 m1057=m1068 m1058=m1071 m1059=m1067 m1152=m1159 m1167=m1258 m1169=m1251 m11=m15
m1201=m1259 m1207=m1265 m1320=m1327 m1523=m1538 m1537=m1549 m1545=m1548 m1729=m1730 m1749=m1752
m1750=m1751 m297=m322 m298=m320 m376=m380 m443=m457 m541=m543 m696=m715 m697=m714 m700=m722
m898=m908 m984=m987
"""
REAL_COPIES = {frozenset(pair.split("=")) for pair in _HELD_TWICE.split()}

type Groups = list[list[shapeseek.Duplicate]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--decimator", choices=DECIMATORS, default="meshlab")
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()

    models = options.data / "shrec13" / "models"
    halve = DECIMATORS[options.decimator]
    originals = sorted(models.glob("*.off"))
    copies = list(plant(originals, count=COPIES, seed=options.seed, halve=halve))
    planted = options.work / "copies"
    write_copies(copies, planted)
    groups = find_groups([models, planted], options.work / "library")
    report_recall(groups, copies)
    report_precision(groups, copies)


def write_copies(copies: list[Copy], folder: Path) -> None:
    """Put these in place of an earlier run's."""
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob("copy-*"):
        earlier.unlink()
    for copy in copies:
        (folder / copy.name).write_bytes(copy.data)


def find_groups(models: list[Path], folder: Path) -> Groups:
    try:
        with shapeseek.open(folder, preset="classic") as library:
            for failure in library.add(models, prune=True).failed:
                print("not indexed:", failure)
            start = time.perf_counter()
            groups = library.duplicates()
            print(f"{len(groups)} groups in {time.perf_counter() - start:.0f} s")
            return groups
    finally:
        local.stop(folder)


def report_recall(groups: Groups, copies: list[Copy]) -> None:
    group_of = {member.name: number for number, group in enumerate(groups) for member in group}
    missed = [c for c in copies if group_of.get(c.name, -1) != group_of.get(c.original.name)]
    for copy in missed:
        print(f"missed: {copy.name}, {copy.meshing} from {copy.original.name}")
    planted, lost = (Counter(copy.meshing for copy in each) for each in (copies, missed))
    for meshing in MESHINGS:
        print(f"{meshing}: {planted[meshing] - lost[meshing]} of {planted[meshing]} found")
    print(f"recall: {1 - len(missed) / len(copies):.1%}")


def report_precision(groups: Groups, copies: list[Copy]) -> None:
    original_of = {copy.name: copy.original.name for copy in copies}
    verdicts: Counter[str] = Counter()
    for pair in (pair for group in groups for pair in combinations(group, 2)):
        originals = frozenset(Path(original_of.get(each.name, each.name)).stem for each in pair)
        verdict = (
            "planted" if len(originals) == 1 else "real" if originals in REAL_COPIES else "false"
        )
        verdicts[verdict] += 1
        if verdict == "false":
            print(f"false pair: {pair[0].name} and {pair[1].name} ({'='.join(sorted(originals))})")
    print(f"pairs: {dict(verdicts)}; precision: {1 - verdicts['false'] / verdicts.total():.1%}")


if __name__ == "__main__":
    main()
