"""Compiles the ranker's loops, or loads them from the cache, so that no search waits for that."""

import numpy as np

from shapeseek.features import Words
from shapeseek_ranker.emr import emr
from shapeseek_ranker.voting import vote, weigh


def load_kernels() -> None:
    one = np.ones((1, 1), np.float32)
    emr(one, one[0], nearest=1, alpha=0.5)
    pairs = np.zeros((2, 2), int)
    vocabulary = {"idf": np.ones((2, 1)), "count_power": np.array(1)}
    words = weigh(Words(pairs, np.ones(2, int), pairs, np.ones(2)), vocabulary)
    vote(words, [words], vocabulary, merging="sum")
