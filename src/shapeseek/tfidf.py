"""The weights of visual words, on which the encoder's terms and the ranker's votes agree."""

import numpy as np

from shapeseek.arrays import Arrays, Floats, Integers


def word_counts(pairs: Integers, counts: Integers, size: int) -> Floats:
    """(2, size): how many features fell on each word of each codebook."""
    return np.array([np.bincount(words, counts, size) for words in pairs.T], np.float32)


def tf_idf(histograms: Floats, vocabulary: Arrays) -> Floats:
    """Damp bursts in word counts (..., 2, K) (Jégou et al. 2009) and weigh them by IDF."""
    return histograms ** float(vocabulary["count_power"]) * vocabulary["idf"]
