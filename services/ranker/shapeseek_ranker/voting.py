"""Bayes merging of two codebooks' votes: equations 5 and 6 of the views paper (Zheng et al. 2014).

A query feature hits a list of features A in the first codebook and B in the second. A feature in
one list gets that list's vote. A feature in both gets w times both votes, where

    w = 1 / (1 + r / t₂ · log(N·c)),    r = |A∩B| / |A∪B|,    t₂ = slope · r + intercept.

No feature is visited: adding both lists' votes is a dot product of word histograms, and the excess
(1 − w) that this gives the intersection follows from the counts of each pair of words.

Departures: the lists and N are those of the candidates, not of the library. The paper gives no
weights for votes; here a word's vote is its IDF squared, and scores are normalised for length.
"""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.features import Words
from shapeseek.parameters.words import Merging
from shapeseek.tfidf import tf_idf, word_counts

_FALSE_MATCH_FACTOR = 30  # Zheng et al.'s c
_LEAST_SECOND_TERM = 0.01
_CODEBOOKS = {"bayes": slice(2), "sum": slice(2), "first": slice(1), "second": slice(1, 2)}


def vote(query: Words, models: Sequence[Words], vocabulary: Arrays, *, merging: Merging) -> Floats:
    """Score each model, (N,) from 0 to 1. Except under "bayes", a score is a cosine."""
    if not models:
        return np.zeros(0)
    everyone = [query, *models]
    histograms = np.array([_histogram(words, vocabulary) for words in everyone])
    weights = tf_idf(histograms, vocabulary)
    vectors = weights[:, _CODEBOOKS[merging]].reshape(len(everyone), -1)
    votes = (vectors[1:] @ vectors[0]).astype(float)
    if merging == "bayes":
        votes -= _excess_votes(query, models, histograms, weights, vocabulary)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return votes / np.maximum(lengths[0] * lengths[1:], 1e-12)


def node(words: Words, vocabulary: Arrays) -> Floats:
    """The model as one unit vector (2K,), for the EMR graph."""
    return unit_rows(tf_idf(_histogram(words, vocabulary), vocabulary).ravel())


def match_probability(overlap: Floats, second_term: Floats, *, models: int) -> Floats:
    """Equation 5: w for each r, given the slope and intercept of t₂."""
    true_overlap = np.clip(np.polyval(second_term, overlap), _LEAST_SECOND_TERM, 1)
    return 1 / (1 + overlap / true_overlap * np.log(models * _FALSE_MATCH_FACTOR))


def _histogram(words: Words, vocabulary: Arrays) -> Floats:
    return word_counts(words.pairs, words.counts, vocabulary["idf"].shape[1])


def _excess_votes(
    query: Words, models: Sequence[Words], histograms: Floats, weights: Floats, vocabulary: Arrays
) -> Floats:
    """(N,): what plain addition gives too much. Row 0 of the (1 + N, 2, K) arrays is the query."""
    model, pair, counts = _shared_pairs(query, models, histograms.shape[2])
    in_both = np.bincount(pair, counts, len(query.pairs))
    in_each = histograms[1:].sum(axis=0)[[0, 1], query.pairs]
    overlap = in_both / np.maximum(in_each.sum(axis=1) - in_both, 1)
    excess = 1 - match_probability(overlap, vocabulary["second_term"], models=len(models))

    def feature_weights(rows: Integers | int, pairs: Integers) -> Floats:
        return weights[rows, [0, 1], pairs] / histograms[rows, [0, 1], pairs]

    offered = feature_weights(0, query.pairs) * (query.counts * excess)[:, None]
    taken = feature_weights(1 + model[:, None], query.pairs[pair])
    votes = np.einsum("ij,ij->i", offered[pair], taken) * counts
    return np.bincount(model, votes, len(models)).astype(float)


def _shared_pairs(
    query: Words, models: Sequence[Words], size: int
) -> tuple[Integers, Integers, Integers]:
    """For each pair that a model shares with the query: the model, the query's row, the count."""
    rows = np.zeros((size, size), np.min_scalar_type(len(query.pairs)))
    rows[query.pairs[:, 0], query.pairs[:, 1]] = 1 + np.arange(len(query.pairs))
    pairs = np.concatenate([model.pairs for model in models])
    found = rows.take(pairs[:, 0].astype(np.int32) * size + pairs[:, 1])
    shared = np.flatnonzero(found > 0)
    ends = np.cumsum([len(model.pairs) for model in models])
    counts = np.concatenate([model.counts for model in models])
    return np.searchsorted(ends, shared, side="right"), found[shared] - 1, counts[shared]
