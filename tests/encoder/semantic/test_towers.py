"""The reference holds float32 outputs of the same checkpoint, computed with transformers."""

from pathlib import Path

import numpy as np
import pytest

from shapeseek.arrays import unit_rows
from shapeseek.parameters.semantic import FULL
from shapeseek_encoder.semantic.towers import ImageTower, TextTower
from shapeseek_encoder.semantic.weights import ensure_weights

REFERENCE = dict(np.load(Path(__file__).with_name("siglip-reference.npz")))


@pytest.fixture(scope="module")
def texts():
    return TextTower(ensure_weights(FULL), threads=1)


def cosines(found, expected):
    return np.sum(found * unit_rows(expected), axis=1)


def test_pictures_match_the_reference_on_any_number_of_threads():
    one, two = (
        ImageTower(ensure_weights(FULL), threads=threads).embed(REFERENCE["images"])
        for threads in (1, 2)
    )
    assert cosines(one, REFERENCE["image_vectors"]).min() > 0.975
    assert cosines(one, two).min() > 0.99


def test_texts_match_the_reference(texts):
    written = REFERENCE["texts"].tolist()
    np.testing.assert_array_equal(list(map(texts.tokenise, written)), REFERENCE["token_ids"])
    assert cosines(texts.embed(written), REFERENCE["text_vectors"]).min() > 0.995


def test_a_long_text_is_cut_and_still_ends_with_the_end_mark(texts):
    chair = REFERENCE["token_ids"][0, 8]
    assert texts.tokenise("chair " * 500).tolist() == [chair] * 63 + [1]


@pytest.mark.parametrize("text", ["", "?!", "歯車", "\0", "🪑"])
def test_any_text_gives_a_unit_vector(texts, text):
    assert np.linalg.norm(texts.embed([text])) == pytest.approx(1)
