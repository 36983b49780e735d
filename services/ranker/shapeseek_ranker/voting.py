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

from shapeseek.arrays import Arrays, Floats, Integers
from shapeseek.features import Words
from shapeseek.parameters.words import Merging
from shapeseek.tfidf import tf_idf, word_counts

_FALSE_MATCH_FACTOR = 30  # Zheng et al.'s c
_LEAST_SECOND_TERM = 0.01
_NODE_SIZE = 1024
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # in 64 bits, for Fibonacci hashing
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
    weights = tf_idf(histograms, vocabulary).astype(np.float32)
    pairs, counts = words.pairs.astype(np.uint16), words.counts.astype(np.uint32)
    node, shares, energies = _share_out(pairs, counts, histograms, weights, _signs(weights.size))
    return WeighedWords(node, pairs, counts, shares, energies)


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
    table, asked = _hash_table(query.pairs), np.vstack([np.zeros((1, 2), np.float32), query.shares])
    in_either, in_both = np.zeros((2, size)), np.zeros(len(asked))
    twice = np.zeros((len(models), len(asked)), np.float32)
    votes = np.array([
        _count_votes(m.pairs, m.counts, m.shares, offers, table, asked, in_either, in_both, own)
        for m, own in zip(models, twice, strict=True)
    ])  # fmt: skip
    if merging == "bayes":
        union = in_either[[0, 1], query.pairs].sum(axis=1) - in_both[1:]
        overlap = in_both[1:] / np.maximum(union, 1)
        trust = match_probability(overlap, vocabulary["second_term"], models=len(models))
        votes -= twice[:, 1:] @ (1 - trust).astype(np.float32)
    energies = np.array([model.energies for model in models]) @ used
    return votes / np.maximum(np.sqrt(energies * (query.energies @ used)), 1e-12)


def match_probability(overlap: Floats, second_term: Floats, *, models: int) -> Floats:
    """Equation 5: w for each r, given the slope and intercept of t₂."""
    true_overlap = np.clip(np.polyval(second_term, overlap), _LEAST_SECOND_TERM, 1)
    return 1 / (1 + overlap / true_overlap * np.log(models * _FALSE_MATCH_FACTOR))


@cache
def _signs(size: int) -> Floats:
    return np.random.default_rng(0).choice([-1.0, 1.0], size).astype(np.float32)


# Each loop below takes microseconds, and keeps the GIL rather than wait for it again.
@njit(cache=True, fastmath=True)
def _share_out(
    pairs: Integers, counts: Integers, histograms: Floats, weights: Floats, signs: Floats
) -> tuple[Floats, Floats, Floats]:
    """Give the node, the shares and the energies of `weights` (2, K), brought to length 1."""
    energies = np.array([np.square(weights[0]).sum(), np.square(weights[1]).sum()])
    total = max(energies.sum(), np.float32(1e-24))
    each = weights / np.sqrt(total) / np.maximum(histograms, np.float32(1))
    shares = np.empty((len(pairs), 2), np.float32)
    for pair in range(len(pairs)):
        for book in range(2):
            shares[pair, book] = each[book, pairs[pair, book]] * np.float32(counts[pair])
    # A count sketch (Charikar et al. 2002) shortens a vector and roughly keeps cosines.
    node, signed = np.zeros(_NODE_SIZE, np.float32), weights.ravel() * signs
    for start in range(0, len(signed), _NODE_SIZE):
        for place, value in enumerate(signed[start : start + _NODE_SIZE]):
            node[place] += value
    node /= max(np.sqrt(np.square(node).sum()), np.float32(1e-12))
    return node, shares, energies / total


@njit(cache=True)
def _hash_table(pairs: Integers) -> Integers:
    """Give slots (S, 2), most of them zeros, with each pair's code and its row from 1."""
    table = np.zeros((1 << int(np.log2(len(pairs) + 1) + 4), 2), np.uint32)
    for row in range(len(pairs)):
        slot, code = _find(table, pairs[row, 0], pairs[row, 1])
        table[slot, 0], table[slot, 1] = code, row + 1
    return table


@njit(cache=True, inline="always")
def _find(table: Integers, first: int, second: int) -> tuple[np.uint64, np.uint32]:
    """Give the slot that holds a pair or else an empty one, and the pair's code."""
    code, last = np.uint32(first << 16 | second), np.uint64(len(table) - 1)
    slot = np.uint64(code) * _GOLDEN_RATIO >> np.uint64(32) & last
    while (table[slot, 0] != code) & (table[slot, 1] != 0):
        slot = slot + np.uint64(1) & last
    return slot, code


@njit(cache=True, fastmath=True)
def _count_votes(
    pairs: Integers,
    counts: Integers,
    shares: Floats,
    offers: Floats,
    table: Integers,
    asked: Floats,
    in_either: Floats,
    in_both: Floats,
    twice: Floats,
) -> float:
    """Give both lists' votes for one model, and add its features to the lengths of the lists.

    `twice` gets the votes of each of the query's pairs that the model has too. Like `asked` and
    `in_both`, it has a first row for all other pairs.
    """
    total = 0.0
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        row = table[_find(table, first, second)[0], 1]
        in_either[0, first] += counts[pair]
        in_either[1, second] += counts[pair]
        in_both[row] += counts[pair]
        twice[row] = asked[row, 0] * shares[pair, 0] + asked[row, 1] * shares[pair, 1]
        total += offers[0, first] * shares[pair, 0] + offers[1, second] * shares[pair, 1]
    return total
