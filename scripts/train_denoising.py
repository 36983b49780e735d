"""Fit the filter for sketches that Shapeseek ships. Run it again after `train_semantic.py`.

Run `python scripts/train_denoising.py SKETCHES_CSV`. The file has the columns `path` and `label`.
The shipped filter uses 3,700 sketches by Eitz, Hays and Alexa (2012, CC BY 4.0), from 148 classes
that are not in the SHREC'13 benchmark.
"""

import argparse
from pathlib import Path

import numpy as np

from shapeseek.parameters.semantic import FULL
from shapeseek.presets import PRESETS
from shapeseek_app.spreadsheets import read_image_labels
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.semantic.denoising import SHIPPED_FILE, fit
from shapeseek_encoder.semantic.pictures import sketch_picture
from shapeseek_encoder.semantic.space import Space
from shapeseek_encoder.semantic.towers import ImageTower
from shapeseek_encoder.semantic.weights import ensure_weights
from shapeseek_encoder.vocabularies import shipped_vocabulary


def main(listing: Path) -> None:
    paths, labels = map(np.array, zip(*read_image_labels(listing), strict=True))
    inks = (read_ink(path.name, path.read_bytes()) for path in paths)
    pictures = (sketch_picture(ink, stroke_width=FULL.stroke_width) for ink in inks)
    space = Space(shipped_vocabulary(PRESETS["full"]).arrays["semantic"])
    vectors = space.place(ImageTower(ensure_weights(FULL), threads=1).embed(pictures), "sketch")
    arrays = fit([vectors[labels == label] for label in np.unique(labels)])
    np.savez_compressed(str(SHIPPED_FILE), allow_pickle=False, **arrays)
    print(f"Wrote {SHIPPED_FILE}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches_csv", type=Path)
    main(parser.parse_args().sketches_csv)
