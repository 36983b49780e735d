from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from shapeseek.arrays import unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.parameters.words import CLASSIC, PAPER
from shapeseek_app.demo import generate
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.shading import shade
from shapeseek_encoder.subjects import Photo
from shapeseek_encoder.words.channel import WordsEncoder
from shapeseek_encoder.words.codebooks import Quantiser
from shapeseek_encoder.words.fitting import fit, fit_descriptors, fit_second_term, true_matches
from shapeseek_ranker.voting import vote, weigh
from tests.support.shapes import lump, prepared

SMALL = replace(PAPER, codebook_size=100)


def random_descriptors(count, seed=0):
    return unit_rows(np.random.default_rng(seed).random((count, 128), np.float32) ** 4)


def photographs(shape, azimuths):
    renders = shade(prepared(shape), np.array([camera(a, 20) for a in azimuths]), size=128)
    return [Photo("view", render[..., :3].copy(), render[..., 3] > 127) for render in renders]


@pytest.mark.parametrize(
    "parameters", [SMALL, replace(SMALL, grid=None, codebook_size=50), replace(SMALL, whitened=32)]
)
def test_a_fitted_vocabulary_finds_objects_from_new_sides(parameters):
    shapes = [shape for _, _, shape in generate(3, kinds=("chair", "mug", "gear"))]
    view_sets = [photographs(shape, range(0, 360, 30)) for shape in shapes]
    vocabulary = fit(parameters, view_sets=view_sets, seed=0)
    encoder = WordsEncoder(parameters, vocabulary)
    models = [weigh(encoder.encode_photos(photos)[0], vocabulary) for photos in view_sets]
    queries = [encoder.encode_photos(photographs(shape, [45, 165]))[0] for shape in shapes]
    queries = [weigh(query, vocabulary) for query in queries]
    assert [vote(q, models, vocabulary, merging="bayes").argmax() for q in queries] == [0, 1, 2]


def test_the_codebooks_are_independent_and_a_seed_repeats_them():
    parameters, meshes = replace(CLASSIC, codebook_size=50), [prepared(lump())]
    one, again, other = (fit(parameters, meshes, seed=seed)["codebooks"] for seed in (0, 0, 1))
    assert one.shape == (2, 50, 64)
    assert np.array_equal(one, again)
    assert cdist(one[0], one[1]).min() > 0
    assert cdist(one[0], other[0]).min() > 0


def test_quantisation_finds_the_nearest_words():
    codebooks = random_descriptors(80).reshape(2, 40, 128) * np.linspace(0.5, 1, 40)[:, None]
    descriptors = random_descriptors(300, seed=1)
    expected = np.column_stack([cdist(descriptors, words).argmin(axis=1) for words in codebooks])
    assert np.array_equal(Quantiser({"codebooks": codebooks})(descriptors), expected)


def test_idf_counts_the_views_that_have_a_word():
    views = np.split(random_descriptors(1200), 40)
    vocabulary = fit_descriptors(replace(SMALL, codebook_size=20), [views], seed=0)
    words = [Quantiser(vocabulary)(view) for view in views]
    having = [[sum(w in view[:, book] for view in words) for w in range(20)] for book in (0, 1)]
    assert vocabulary["idf"] == pytest.approx(np.log(41 / np.maximum(having, 1)))


def test_true_matches_join_the_same_features_of_one_object_only():
    view = random_descriptors(5)
    matches = true_matches([[view], [], [view, view[::-1]]])
    assert sorted(matches.tolist()) == [[feature, 19 - feature] for feature in range(5, 15)]


def test_the_second_term_is_the_line_through_the_shares_of_matches_in_both_lists():
    # Features 0 and 1 have r = 2/4, and features 4 and 5 have r = 2/8.
    words = np.array([(0, 0)] * 2 + [(0, 1)] * 2 + [(2, 2)] * 2 + [(3, 2)] * 6)
    three_of_four = [(0, 1), (1, 0), (0, 1), (0, 2)]
    one_of_two = [(4, 5), (4, 6)]
    in_neither_list = [(0, 4), (5, 2)]
    matches = np.array(three_of_four + one_of_two + in_neither_list)
    assert fit_second_term(words, matches, 4) == pytest.approx([1, 0.25])


def test_a_batch_with_too_few_features_is_refused():
    with pytest.raises(InvalidInputError, match=r"too small.* has 30 features and needs 5,500"):
        fit_descriptors(PAPER, [[random_descriptors(30)]], seed=0)
    with pytest.raises(InvalidInputError, match="has 0 features"):
        fit(PAPER, seed=0)


def test_a_batch_of_single_views_is_refused():
    with pytest.raises(InvalidInputError, match="0 features seen in two views of one object"):
        fit_descriptors(SMALL, [[random_descriptors(500)], [random_descriptors(500)]], seed=0)
