import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.presets import PRESETS
from shapeseek.v1 import features_pb2, library_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek.wire import pack_vectors, unpack_camera, unpack_tensor, unpack_vectors


@pytest.mark.parametrize("seed", range(3))
def test_vectors_come_back_within_half_a_step(seed):
    rows = unit_rows(np.random.default_rng(seed).normal(size=(9, 64)))
    rows[0] = 0
    error = np.abs(unpack_vectors(pack_vectors(rows)) - rows)
    assert (error <= np.abs(rows).max(axis=1, keepdims=True) / 253).all()


@pytest.mark.parametrize(("dtype", "data"), [("object", bytes(16)), ("float32", bytes(4))])
def test_a_tensor_that_does_not_add_up_is_refused(dtype, data):
    with pytest.raises(InvalidInputError, match="tensor"):
        unpack_tensor(features_pb2.Tensor(dtype=dtype, shape=[2], data=data))


def test_a_camera_is_squared_up_or_refused():
    leaning = library_pb2.Camera(towards=[0, 0, 2], up=[0, 1, 1])
    np.testing.assert_allclose(unpack_camera(leaning), np.eye(3))
    with pytest.raises(InvalidInputError, match="different ways"):
        unpack_camera(library_pb2.Camera(towards=[0, 0, 2], up=[0, 0, 1]))


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_a_vocabulary_carries_its_preset_and_arrays(preset):
    artifact = Vocabulary(preset, {"words": {"idf": np.arange(3)}}).to_artifact()
    vocabulary = Vocabulary.from_artifact(artifact)
    assert vocabulary.preset == preset
    assert vocabulary.arrays["words"]["idf"].tolist() == [0, 1, 2]
