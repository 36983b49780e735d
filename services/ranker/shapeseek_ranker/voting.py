"""Bayes merging of two codebooks' votes: equations 5 and 6 of the views paper (Zheng et al. 2014).

A query feature hits a list of features A in the first codebook and B in the second. A feature in
one list gets that list's vote. A feature in both gets w times both votes, where

    w = 1 / (1 + r / t₂ · log(N·c)),    r = |A∩B| / |A∪B|,    t₂ = slope · r + intercept.

Features that share both their words vote together: each pair of words gets both lists' votes, less
the excess (1 − w) if the query has that very pair.

Departures: the lists and N are those of the candidates, not of the library. The paper gives no
weights for votes; here a word's vote is its IDF squared, and scores are normalised for length.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.features import Words
from shapeseek.parameters.words import Merging
from shapeseek.tfidf import tf_idf, word_counts

_FALSE_MATCH_FACTOR = 30  # Zheng et al.'s c
_LEAST_SECOND_TERM = 0.01
_NODE_SIZE = 1024
_CODEBOOKS = {"bayes": (1, 1), "sum": (1, 1), "first": (1, 0), "second": (0, 1)}


@dataclass(frozen=True, slots=True)
class WeighedWords:
    """A model's words as the vote needs them.

    Attributes:
        node: (1024,), the weights of both codebooks' words, folded short for the graph.
        pairs: (P, 2) and `counts` (P,), as in `Words`.
        shares: (P, 2), what each pair gives to the weight of each of its words.
        energies: (2,), each codebook's part of the squared weights, which add up to 1.
    """

    node: Floats
    pairs: Integers
    counts: Integers
    shares: Floats
    energies: Floats


def weigh(words: Words, vocabulary: Arrays) -> WeighedWords:
    histograms = word_counts(words.pairs, words.counts, vocabulary["idf"].shape[1])
    weights = unit_rows(tf_idf(histograms, vocabulary).ravel()).astype(np.float32).reshape(2, -1)
    shares = (weights / np.maximum(histograms, 1))[[0, 1], words.pairs] * words.counts[:, None]
    pairs, counts = words.pairs.astype(np.uint16), words.counts.astype(np.uint32)
    node, energies = _fold(weights.ravel()), (weights**2).sum(axis=1)
    return WeighedWords(node, pairs, counts, shares.astype(np.float32), energies)


def vote(
    query: WeighedWords, models: Sequence[WeighedWords], vocabulary: Arrays, *, merging: Merging
) -> Floats:
    """Score each model, (N,) from 0 to 1. Except under "bayes", a score is a cosine."""
    if not models:
        return np.zeros(0)
    used = np.array(_CODEBOOKS[merging], np.float32)
    size = vocabulary["idf"].shape[1]
    weights = [np.bincount(query.pairs[:, book], query.shares[:, book], size) for book in (0, 1)]
    offers = np.array(weights, np.float32) * used[:, None]
    pairs = np.concatenate([model.pairs for model in models])
    counts = np.concatenate([model.counts for model in models])
    rows, overlap = _hit_lists(query.pairs, pairs, counts, size)
    excess = np.zeros((1 + len(query.pairs), 2), np.float32)
    if merging == "bayes":
        trust = match_probability(overlap, vocabulary["second_term"], models=len(models))
        excess[1:] = query.shares * (1 - trust)[:, None]
    shares = np.concatenate([model.shares for model in models])
    starts = np.cumsum([0] + [len(model.pairs) for model in models])
    votes = _count_votes(offers, excess, pairs, rows, shares, starts)
    energies = np.array([model.energies for model in models]) @ used
    return votes / np.maximum(np.sqrt(energies * (query.energies @ used)), 1e-12)


def match_probability(overlap: Floats, second_term: Floats, *, models: int) -> Floats:
    """Equation 5: w for each r, given the slope and intercept of t₂."""
    true_overlap = np.clip(np.polyval(second_term, overlap), _LEAST_SECOND_TERM, 1)
    return 1 / (1 + overlap / true_overlap * np.log(models * _FALSE_MATCH_FACTOR))


def _fold(weights: Floats) -> Floats:
    """Shorten a vector by a count sketch (Charikar et al. 2002), which roughly keeps cosines."""
    places, signs = _sketch(len(weights))
    return unit_rows(np.bincount(places, weights * signs, _NODE_SIZE).astype(np.float32))


@cache
def _sketch(size: int) -> tuple[Integers, Floats]:
    return np.arange(size) % _NODE_SIZE, np.random.default_rng(0).choice([-1.0, 1.0], size)


@njit(cache=True, nogil=True)
def _hit_lists(
    asked: Integers, pairs: Integers, counts: Integers, size: int
) -> tuple[Integers, Floats]:
    """Give the row in `asked` (Q, 2) of each of `pairs`, from 1 or else 0, and each row's r."""
    # The query's words are numbered anew, from 1, so that its table of pairs fits in the cache.
    first, second = _numbered(asked[:, 0], size), _numbered(asked[:, 1], size)
    table = np.zeros((first.max() + 1, second.max() + 1), np.uint32)
    for row in range(len(asked)):
        table[first[asked[row, 0]], second[asked[row, 1]]] = row + 1
    rows = np.empty(len(pairs), np.uint32)
    in_first, in_second, in_both = np.zeros(size), np.zeros(size), np.zeros(len(asked) + 1)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        rows[pair] = table[first[a], second[b]]
        in_first[a] += counts[pair]
        in_second[b] += counts[pair]
        in_both[rows[pair]] += counts[pair]
    in_either = in_first[asked[:, 0]] + in_second[asked[:, 1]] - in_both[1:]
    return rows, in_both[1:] / np.maximum(in_either, 1)


@njit(cache=True, nogil=True)
def _numbered(words: Integers, size: int) -> Integers:
    numbers, count = np.zeros(size, np.uint16), 0
    for word in words:
        if not numbers[word]:
            count += 1
            numbers[word] = count
    return numbers


@njit(cache=True, nogil=True)
def _count_votes(
    offers: Floats,
    excess: Floats,
    pairs: Integers,
    rows: Integers,
    shares: Floats,
    starts: Integers,
) -> Floats:
    """Add up (N,) the votes of the pairs, of which model n has starts[n] to starts[n + 1]."""
    votes = np.zeros(len(starts) - 1)
    for model in range(len(votes)):
        total = 0.0
        for pair in range(np.uint64(starts[model]), np.uint64(starts[model + 1])):
            first = offers[0, pairs[pair, 0]] - excess[rows[pair], 0]
            second = offers[1, pairs[pair, 1]] - excess[rows[pair], 1]
            total += first * shares[pair, 0] + second * shares[pair, 1]
        votes[model] = total
    return votes
