import io

import numpy as np
import pytest
from PIL import Image

from shapeseek_app import demo


@pytest.mark.parametrize("kind", demo.SKETCH_KINDS)
def test_a_sketch_has_ink_under_its_strokes_and_is_otherwise_paper(kind):
    pixels = np.asarray(Image.open(io.BytesIO(demo.sketch(kind))))
    x, y = (np.vstack(demo.strokes(kind)) * len(pixels)).astype(int).T

    assert kind in demo.KINDS
    assert (pixels[y, x] == 0).mean() > 0.9
    assert (pixels == 255).mean() > 0.9
