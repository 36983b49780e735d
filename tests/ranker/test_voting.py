import math

import numpy as np
import pytest

from shapeseek.features import Words
from shapeseek.wire import pack_words, unpack_words
from shapeseek_ranker import voting
from tests.support.equation_six import reference_votes

MERGINGS = ["bayes", "sum", "first", "second"]


def vote(query, models, vocabulary, *, merging):
    query, *models = (voting.weigh(words, vocabulary) for words in (query, *models))
    return voting.vote(query, models, vocabulary, merging=merging)


def words_of(features):
    pairs, counts = np.unique(np.array(features, int).reshape(-1, 2), axis=0, return_counts=True)
    return unpack_words(pack_words(Words(pairs, counts, np.zeros((0, 2), int), np.zeros(0))))


def vocabulary_of(idf, *, second_term=(0.8, 0.3), count_power=1.0):
    return {"idf": idf, "second_term": np.array(second_term), "count_power": np.array(count_power)}


def random_library(seed, *, count_power):
    """The words are high enough for a pair's code to overflow the 16 bits they are stored in."""
    random = np.random.default_rng(seed)
    objects = []
    for _ in range(random.integers(3, 9)):
        first = random.integers(1060, 1097, random.integers(1, 400))
        objects.append(
            words_of(np.column_stack([first, first + random.integers(-9, 4, len(first))]))
        )
    idf = random.uniform(0.1, 4, (2, 1100))
    return objects, vocabulary_of(idf, second_term=random.normal(size=2), count_power=count_power)


@pytest.mark.parametrize("merging", MERGINGS)
@pytest.mark.parametrize("count_power", [1, 0.5])
@pytest.mark.parametrize("seed", range(5))
def test_vote_equals_equation_six_read_feature_by_feature(seed, count_power, merging):
    (query, *others), vocabulary = random_library(seed, count_power=count_power)
    models = [words_of([]), *others, words_of([]), query]
    expected = reference_votes(query, models, vocabulary, merging=merging)
    assert vote(query, models, vocabulary, merging=merging) == pytest.approx(expected, abs=1e-5)


def test_a_feature_in_both_lists_votes_2w_and_in_one_list_1():
    models = [words_of([pair]) for pair in [(0, 0), (0, 1), (1, 0), (1, 1)]]
    overlap = 1 / 3
    w = 1 / (1 + overlap / (0.8 * overlap + 0.3) * math.log(4 * 30))
    scores = vote(models[0], models, vocabulary_of(np.ones((2, 2))), merging="bayes")
    assert 2 * scores == pytest.approx([2 * w, 1, 1, 0])


@pytest.mark.parametrize("merging", MERGINGS)
def test_repeating_all_of_a_models_features_does_not_raise_its_score(merging):
    features = [(0, 0), (0, 0), (1, 2), (2, 2)]
    models = [words_of(features), words_of(features * 500)]
    vocabulary = vocabulary_of(np.ones((2, 3)), count_power=0.5)
    once, often = vote(words_of([(0, 0), (1, 1)]), models, vocabulary, merging=merging)
    assert often == pytest.approx(once, rel=1e-5)


@pytest.mark.parametrize("merging", MERGINGS)
def test_no_words_or_no_models_score_nothing(merging):
    vocabulary, some = vocabulary_of(np.ones((2, 2))), words_of([(0, 1)])
    assert vote(words_of([]), [some], vocabulary, merging=merging).tolist() == [0]
    assert vote(some, [words_of([])], vocabulary, merging=merging).tolist() == [0]
    assert vote(some, [], vocabulary, merging=merging).tolist() == []


def test_nodes_compare_much_as_plain_addition_does():
    objects, vocabulary = random_library(0, count_power=0.5)
    nodes = np.array([voting.weigh(words, vocabulary).node for words in objects])
    expected = reference_votes(objects[0], objects, vocabulary, merging="sum")
    assert nodes @ nodes[0] == pytest.approx(expected, abs=2 / math.sqrt(len(nodes[0])))
