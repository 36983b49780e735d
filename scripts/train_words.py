"""Fit the words vocabulary that Shapeseek ships, on generated shapes alone.

Run `python scripts/train_words.py` from the repository root.
"""

from pathlib import Path

import numpy as np

import shapeseek_encoder
from shapeseek.parameters.words import CLASSIC
from shapeseek_app.demo import KINDS, generate
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.subjects import Mesh
from shapeseek_encoder.words.fitting import fit

MODELS_PER_KIND = 6
DESTINATION = Path(shapeseek_encoder.__file__).parent / "vocabularies" / "words.npz"


def main() -> None:
    shapes = generate(MODELS_PER_KIND * len(KINDS), seed=0)
    meshes = (prepare(Mesh(shape.vertices, shape.faces)) for _, _, shape in shapes)
    np.savez_compressed(DESTINATION, allow_pickle=False, **fit(CLASSIC, meshes, seed=0))
    print(f"Wrote {DESTINATION}")


if __name__ == "__main__":
    main()
