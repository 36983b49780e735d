"""Equation 6 of the views paper, read feature by feature: the reference for the fast vote."""

import math
from collections import Counter, defaultdict

FALSE_MATCH_FACTOR = 30
CODEBOOKS = {"bayes": (0, 1), "sum": (0, 1), "first": (0,), "second": (1,)}


def reference_votes(query, models, vocabulary, *, merging="bayes"):
    """Score each of the models' Words, which are also all that the inverted lists hold."""
    books = CODEBOOKS[merging]
    asked = _features(query, vocabulary)
    stored = [_features(model, vocabulary) for model in models]
    lists = defaultdict(set)
    for model, features in enumerate(stored):
        for number, (words, _) in enumerate(features):
            for book in books:
                lists[book, words[book]].add((model, number))

    votes = [0.0] * len(models)
    for words, weights in asked:
        hit = {book: lists[book, words[book]] for book in books}
        union, intersection = set.union(*hit.values()), set.intersection(*hit.values())
        for model, number in union:
            _, its_weights = stored[model][number]
            vote = sum(weights[b] * its_weights[b] for b in books if (model, number) in hit[b])
            if merging == "bayes" and (model, number) in intersection:
                vote *= _equation_five(len(intersection) / len(union), len(models), vocabulary)
            votes[model] += vote
    return [
        total and total / (_length(asked, books) * _length(features, books))
        for total, features in zip(votes, stored, strict=True)
    ]


def _equation_five(overlap, models, vocabulary):
    slope, intercept = vocabulary["second_term"].tolist()
    given_true = min(max(slope * overlap + intercept, 0.01), 1)
    return 1 / (1 + overlap / given_true * math.log(models * FALSE_MATCH_FACTOR))


def _features(words, vocabulary):
    """Each feature's two words, and its weight in each: the word's IDF, less if it is a burst."""
    pairs = words.pairs.repeat(words.counts.astype(int), axis=0).tolist()
    bursts = Counter((book, word) for pair in pairs for book, word in enumerate(pair))
    damping = float(vocabulary["count_power"]) - 1
    idf = vocabulary["idf"].tolist()
    return [
        (pair, [idf[book][word] * bursts[book, word] ** damping for book, word in enumerate(pair)])
        for pair in pairs
    ]


def _length(features, books):
    totals = Counter()
    for words, weights in features:
        for book in books:
            totals[book, words[book]] += weights[book]
    return math.hypot(*totals.values())
