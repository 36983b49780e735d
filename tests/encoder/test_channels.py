import numpy as np
import pytest

from shapeseek.presets import preset_named
from shapeseek.wire import pack_words
from shapeseek_encoder.channels import Channels
from shapeseek_encoder.vocabularies import shipped_vocabulary
from tests.support.shapes import lump, prepared


@pytest.mark.parametrize("threads", [3, 500])
def test_a_mesh_is_encoded_alike_on_any_number_of_threads(threads):
    vocabulary, mesh = shipped_vocabulary(preset_named("classic")), prepared(lump())
    (alone, pose), (shared, shared_pose) = (
        Channels(vocabulary, threads=count).encode_mesh(mesh) for count in (1, threads)
    )
    np.testing.assert_array_equal(shared_pose, pose)
    np.testing.assert_array_equal(shared.contour.cameras, alone.contour.cameras)
    np.testing.assert_allclose(shared.contour.vectors, alone.contour.vectors, atol=1e-5)
    assert pack_words(shared.words) == pack_words(alone.words)
