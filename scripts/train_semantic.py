"""Fit the semantic vocabulary that Shapeseek ships, on generated shapes and on human sketches.

Run `python scripts/train_semantic.py SKETCHES_CSV`. The file has the columns `path` and `label`.
The shipped vocabulary uses sketches by Eitz, Hays and Alexa (2012, CC BY 4.0), from 148 classes
that are not in the SHREC'13 benchmark.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import shapeseek_encoder
from shapeseek.arrays import Floats
from shapeseek.parameters.semantic import FULL
from shapeseek_app.demo import KINDS, MECHANICAL_KINDS, generate
from shapeseek_app.spreadsheets import read_image_labels
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.semantic.fitting import fit
from shapeseek_encoder.subjects import Mesh

MODELS_PER_KIND = 4
SKETCHES_PER_CLASS = 8
DESTINATION = Path(shapeseek_encoder.__file__).parent / "vocabularies" / "semantic.npz"


def main(listing: Path) -> None:
    classes = defaultdict(list)
    for path, label in read_image_labels(listing):
        classes[label].append(path)
    vocabulary = fit(
        FULL,
        meshes=_meshes(KINDS),
        standing=_meshes([kind for kind in KINDS if kind not in MECHANICAL_KINDS]),
        sketches={label: _inks(paths[:SKETCHES_PER_CLASS]) for label, paths in classes.items()},
        threads=1,
    )
    np.savez_compressed(DESTINATION, allow_pickle=False, **vocabulary)
    print(f"Wrote {DESTINATION}")


def _meshes(kinds: Sequence[str]) -> Iterator[Mesh]:
    for _, _, shape in generate(MODELS_PER_KIND * len(kinds), seed=0, kinds=kinds):
        yield prepare(Mesh(shape.vertices, shape.faces))


def _inks(paths: Sequence[Path]) -> Iterator[Floats]:
    return (read_ink(path.name, path.read_bytes()) for path in paths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches_csv", type=Path)
    main(parser.parse_args().sketches_csv)
