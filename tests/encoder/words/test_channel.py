from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image

from shapeseek.errors import InvalidInputError
from shapeseek.parameters.words import CLASSIC
from shapeseek.tfidf import tf_idf, word_counts
from shapeseek.vocabulary import load_arrays
from shapeseek.wire import pack_words
from shapeseek_app.demo import generate
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.shading import shade
from shapeseek_encoder.subjects import Mesh, Photo
from shapeseek_encoder.words.background import guess_mask
from shapeseek_encoder.words.channel import WordsEncoder
from shapeseek_ranker.voting import vote, weigh
from tests.support.shapes import disguised, lump, prepared

VOCABULARY = load_arrays((files("shapeseek_encoder") / "vocabularies" / "words.npz").read_bytes())
ENCODER = WordsEncoder(CLASSIC, VOCABULARY)
KINDS = ("chair", "mug", "gear", "lamp")


@pytest.fixture(scope="module")
def meshes():
    """Two of each kind, in turn, that the vocabulary has not seen."""
    return [prepared(shape) for _, _, shape in generate(2 * len(KINDS), seed=77, kinds=KINDS)]


@pytest.fixture(scope="module")
def models(meshes):
    return [ENCODER.encode_mesh(mesh) for mesh in meshes]


def photograph(mesh, azimuth=40, elevation=15):
    [render] = shade(mesh, camera(azimuth, elevation)[None], size=160)
    return Photo(f"{azimuth}.png", render[..., :3].copy(), render[..., 3] > 127)


def likeness(one, other):
    return vote(weigh(one, VOCABULARY), [weigh(other, VOCABULARY)], VOCABULARY, merging="sum")[0]


def words_of(*photos):
    return ENCODER.encode_photos(photos)[0]


def best(query, models):
    query, *models = (weigh(words, VOCABULARY) for words in (query, *models))
    return int(vote(query, models, VOCABULARY, merging="bayes").argmax())


@pytest.mark.parametrize("seed", range(4))
def test_a_mesh_has_the_same_words_however_it_lies(seed):
    moved = prepared(disguised(lump(), seed, mirrored=seed % 2 == 1))
    assert likeness(ENCODER.encode_mesh(moved), ENCODER.encode_mesh(prepared(lump()))) > 0.98


def test_colours_do_not_change_a_meshs_words(meshes, models):
    black = replace(meshes[0], colours=np.zeros((len(meshes[0].faces), 3), np.uint8))
    assert pack_words(ENCODER.encode_mesh(black)) == pack_words(models[0])


def test_meshes_find_their_own_kind_by_votes_and_by_terms_alone(models):
    queries, library = models[:4], models[4:]

    def term_score(query, model):
        same = (query.terms[:, None] == model.terms).all(axis=2)
        return query.weights @ same @ model.weights

    assert [best(query, library) for query in queries] == [0, 1, 2, 3]
    assert [np.argmax([term_score(q, m) for m in library]) for q in queries] == [0, 1, 2, 3]


def test_one_photo_finds_its_mesh(meshes, models):
    assert [best(words_of(photograph(mesh)), models[:4]) for mesh in meshes[:4]] == [0, 1, 2, 3]


def test_terms_are_the_heaviest_words(models):
    words = models[0]
    histograms = word_counts(words.pairs, words.counts, VOCABULARY["idf"].shape[1])
    weights = tf_idf(histograms, VOCABULARY)
    chosen = weights[tuple(words.terms.T)]
    assert chosen == pytest.approx(np.sort(weights, axis=None)[::-1][:256])
    assert words.weights == pytest.approx(chosen / np.linalg.norm(chosen), rel=1e-5)


def test_an_object_with_very_many_features_stays_within_its_bytes():
    descriptors = np.random.default_rng(0).random((10_000, 128), np.float32) ** 8
    words = ENCODER.encode_descriptors([descriptors])
    assert (len(words.pairs), len(words.terms)) == (2000, 256)
    assert pack_words(words).ByteSize() < 14_500


def test_a_wire_is_encoded():
    wire = Mesh(np.array([[0, 0, -1], [0, 0, 1], [0, 1e-6, 1]], np.float32), np.array([[0, 1, 2]]))
    assert ENCODER.encode_mesh(wire).counts.sum() > 0


def test_a_repeated_photo_counts_once(meshes):
    photo = photograph(meshes[0])
    assert pack_words(words_of(photo, photo, photo)) == pack_words(words_of(photo))


def test_a_mask_hides_the_background_and_the_objects_place_and_size(meshes):
    photo = photograph(meshes[0])
    pixels = np.random.default_rng(0).integers(0, 256, (900, 1300, 3), np.uint8)
    mask = np.zeros(pixels.shape[:2], bool)
    mask[50:530, 700:1180] = photo.mask.repeat(3, axis=0).repeat(3, axis=1)
    pixels[mask] = photo.pixels.repeat(3, axis=0).repeat(3, axis=1)[mask[50:530, 700:1180]]
    assert likeness(words_of(Photo("large", pixels, mask)), words_of(photo)) > 0.97


def test_a_plain_background_is_removed_without_a_mask(meshes, models):
    photo = photograph(meshes[1])
    margins = ((9, 60), (30, 5))
    mask = np.pad(photo.mask, margins)
    pixels = np.pad(photo.pixels, (*margins, (0, 0)))
    pixels[~mask] = (40, 160, 60)
    guess = guess_mask(pixels)
    assert (guess & mask).sum() / (guess | mask).sum() > 0.93
    assert np.array_equal(guess_mask(pixels), guess)
    assert best(words_of(Photo("green", pixels)), models[:4]) == 1


@pytest.mark.parametrize("shape", [(2, 2), (1, 3000), (2048, 3), (7, 9)])
def test_photos_of_odd_shapes_are_encoded(shape):
    ramp = np.array(Image.radial_gradient("L").crop((0, 0, 160, 160)).resize(shape).convert("RGB"))
    assert words_of(Photo("odd", ramp)).counts.sum() > 0


def test_views_without_features_are_named_and_the_rest_is_kept(meshes):
    good = photograph(meshes[0])
    blank = Photo("wall.jpg", np.full((61, 90, 3), 173, np.uint8))
    hidden = Photo("hidden.png", good.pixels, np.zeros_like(good.mask))
    words, problems = ENCODER.encode_photos([blank, good, hidden])
    assert problems == [
        "wall.jpg has no features: it is blank",
        "hidden.png has no features: its mask is empty",
    ]
    assert pack_words(words) == pack_words(words_of(good))


@pytest.mark.parametrize("shape", [(1, 1), (300, 200)])
@pytest.mark.parametrize("grey", [0, 255])
def test_an_object_with_no_features_at_all_is_refused(shape, grey):
    with pytest.raises(InvalidInputError, match=r"^a\.png has no features: it is blank$"):
        words_of(Photo("a.png", np.full((*shape, 3), grey, np.uint8)))


def test_the_refusal_of_many_blank_views_stays_short():
    photos = [Photo(f"{i}.png", np.zeros((4, 4, 3), np.uint8)) for i in range(13)]
    with pytest.raises(InvalidInputError, match=r"; 9\.png has no features: [^;]*; and 3 more$"):
        words_of(*photos)


def test_the_shipped_vocabulary_was_fitted_for_classic():
    assert VOCABULARY["codebooks"].shape == (2, CLASSIC.codebook_size, CLASSIC.whitened)
    assert VOCABULARY["count_power"] == CLASSIC.count_power


def test_no_photos_are_refused():
    with pytest.raises(InvalidInputError, match="there are no photos"):
        words_of()
