"""Fit the contour vocabulary that Shapeseek ships, on generated shapes and on human sketches.

Run `python scripts/train_contour.py SKETCHES_CSV`. The file has the columns `path` and `label`.
The shipped vocabulary uses 3,700 sketches by Eitz, Hays and Alexa (2012, CC BY 4.0), from 148
classes that are not in the SHREC'13 benchmark.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import shapeseek_encoder
from shapeseek.parameters.contour import CLASSIC
from shapeseek_app.demo import KINDS, generate
from shapeseek_encoder.contour.fitting import fit
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.subjects import Mesh

MODELS_PER_KIND = 10
DESTINATION = Path(shapeseek_encoder.__file__).parent / "vocabularies" / "contour.npz"


def main(listing: Path) -> None:
    with listing.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    shapes = list(generate(MODELS_PER_KIND * len(KINDS), seed=0))
    vocabulary = fit(
        CLASSIC,
        [prepare(Mesh(shape.vertices, shape.faces)) for _, _, shape in shapes],
        (read_ink(row["path"], (listing.parent / row["path"]).read_bytes()) for row in rows),
        mesh_kinds=[kind for _, kind, _ in shapes],
        sketch_kinds=[row["label"] for row in rows],
        view_count=6000,
    )
    np.savez_compressed(DESTINATION, allow_pickle=False, **vocabulary)
    print(f"Wrote {DESTINATION}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches_csv", type=Path)
    main(parser.parse_args().sketches_csv)
