"""Choose among the views of one model, given a unit vector for each."""

import numpy as np

from shapeseek.arrays import Floats, Integers, unit_rows


def distinct_views(vectors: Floats, *, similarity: float) -> Integers:
    """Indices, in order, of the rows (V, D) that are not this similar to an earlier one kept."""
    alike = vectors @ vectors.T >= similarity
    kept = np.ones(len(vectors), bool)
    for view in range(len(vectors)):
        if kept[view]:
            kept[view + 1 :] &= ~alike[view, view + 1 :]
    return np.flatnonzero(kept)


def key_views(vectors: Floats, *, count: int) -> Integers:
    """Indices of at most `count` rows (V, D) that stand for all the rest, the most typical first.

    Greedy facility location: each pick adds the most to every view's similarity to its nearest key.
    """
    similarities = vectors @ vectors.T
    covered = np.full(len(vectors), -1.0, similarities.dtype)
    keys: list[int] = []
    while len(keys) < count:
        gains = np.maximum(similarities - covered, 0).sum(axis=1)
        if gains.max() < 1e-4:
            break
        keys.append(int(gains.argmax()))
        covered = np.maximum(covered, similarities[keys[-1]])
    return np.array(keys)


def key_means(vectors: Floats, *, count: int) -> Floats:
    """The unit mean (K, D) of the rows nearest each key view. It stands for them better."""
    keys = vectors[key_views(vectors, count=count)]
    members = np.arange(len(keys))[:, None] == (vectors @ keys.T).argmax(axis=1)
    return unit_rows(members @ vectors)
