import numpy as np

from shapeseek.parameters.semantic import FULL
from shapeseek_app.demo import generate, sketch
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.semantic.fitting import fit
from tests.support.shapes import prepared


def test_a_small_fit_resembles_the_shipped_vocabulary(vocabulary):
    meshes = [prepared(shape) for _, _, shape in generate(4, 3, ["chair", "car", "teapot", "lamp"])]
    inks = [read_ink("sketch.png", sketch("mug", seed)) for seed in range(2)]
    fitted = fit(FULL, meshes=meshes[:1], standing=meshes, sketches={"mug": inks}, threads=1)
    assert {name: (array.shape, array.dtype) for name, array in fitted.items()} == {
        name: (array.shape, array.dtype) for name, array in vocabulary.items()
    }
    assert fitted["uprightness"] @ vocabulary["uprightness"] > 0.4
    # Four views vary in three directions and two sketches in one. All others must be left alone.
    assert np.sum(np.linalg.eigvalsh(fitted["whitening"].astype(float)) < 0.99) == 4
