"""Fit the words channel's vocabulary. No labels are needed.

The arrays are `codebooks` (2, K, D), `idf` (2, K), `second_term` (slope, intercept),
`count_power`, and `whitening` (128, D) if the parameters ask for it.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.parameters.words import WordsParameters
from shapeseek.tfidf import word_counts
from shapeseek_encoder.subjects import Mesh, Photo
from shapeseek_encoder.words.channel import describe_mesh, describe_photos
from shapeseek_encoder.words.codebooks import Quantiser, fit_codebook, fit_whitening, whiten

_LEAST_FEATURES_PER_WORD = 5
_MOST_FEATURES_PER_WORD = 80
_LEAST_MATCHES = 100


def fit(
    parameters: WordsParameters,
    meshes: Iterable[Mesh] = (),
    view_sets: Iterable[Sequence[Photo]] = (),
    *,
    seed: int,
) -> Arrays:
    """Fit on prepared meshes and on photographed objects."""
    objects = [describe_mesh(mesh, parameters) for mesh in meshes]
    objects += [describe_photos(photos, parameters)[0] for photos in view_sets]
    return fit_descriptors(parameters, objects, seed=seed)


def fit_descriptors(
    parameters: WordsParameters, objects: Sequence[Sequence[Floats]], *, seed: int
) -> Arrays:
    """Fit on the (N, 128) descriptors of each view of each object."""
    views = [view for views in objects for view in views]
    _require(sum(map(len, views)), _LEAST_FEATURES_PER_WORD * parameters.codebook_size, "features")
    matches = true_matches(objects)
    _require(len(matches), _LEAST_MATCHES, "features seen in two views of one object")

    descriptors = np.concatenate(views)
    quantiser = _fit_quantiser(descriptors, parameters, np.random.default_rng(seed))
    words = Quantiser(quantiser)(descriptors)
    view_of_feature = np.repeat(np.arange(len(views)), [len(view) for view in views])
    return {
        **quantiser,
        "idf": _idf(words, view_of_feature, parameters.codebook_size),
        "second_term": fit_second_term(words, matches, parameters.codebook_size),
        "count_power": np.array(parameters.count_power),
    }


def true_matches(objects: Sequence[Sequence[Floats]]) -> Integers:
    """(M, 2): features that are each other's nearest in neighbouring views of one object.

    Features are numbered through all views of all objects.
    """
    matches = [np.zeros((0, 2), np.intp)]
    first = 0
    for views in objects:
        starts = first + np.cumsum([0, *map(len, views)])
        first = starts[-1]
        for one, other in _neighbouring_views(views):
            matches.append(_mutual_nearest(views[one], views[other]) + starts[[one, other]])
    return np.concatenate(matches)


def fit_second_term(words: Integers, matches: Integers, size: int) -> Floats:
    """Slope and intercept of Zheng et al.'s second term, against r = |A∩B| / |A∪B|.

    The term is the chance that a true match lies in both of a feature's lists, given that it lies
    in one. `words` is (N, 2), and `matches` (M, 2) indexes it.
    """
    _, pair, pair_counts = np.unique(words @ [size, 1], return_inverse=True, return_counts=True)
    in_each = word_counts(words, np.ones(len(words), int), size)[[0, 1], words]
    overlap = pair_counts[pair] / (in_each.sum(axis=1) - pair_counts[pair])
    agree = words[matches[:, 0]] == words[matches[:, 1]]
    listed = agree.any(axis=1)
    design = np.vander(overlap[matches[listed, 0]], 2)
    return np.linalg.lstsq(design, agree[listed].all(axis=1).astype(float))[0]


def _require(count: int, least: int, what: str) -> None:
    if count < least:
        raise InvalidInputError(
            f"the first batch is too small to fit the codebooks: it has {count:,} {what} and "
            f"needs {least:,}; index more objects at once, each with several views"
        )


def _fit_quantiser(
    descriptors: Floats, parameters: WordsParameters, random: np.random.Generator
) -> Arrays:
    size = parameters.codebook_size
    sample = descriptors[random.permutation(len(descriptors))[: _MOST_FEATURES_PER_WORD * size]]
    arrays = {}
    if parameters.whitened is not None:
        arrays["whitening"] = fit_whitening(sample, dimensions=parameters.whitened)
    points = whiten(sample, arrays.get("whitening"))
    codebooks = [fit_codebook(points, size=size, random=random) for _ in range(2)]
    return {**arrays, "codebooks": np.array(codebooks, np.float16)}


def _idf(words: Integers, view_of_feature: Integers, size: int) -> Floats:
    """(2, K). A document is a view, because nearly every object has nearly every word."""
    views_with_word = np.array(
        [np.bincount(np.unique(view_of_feature * size + w) % size, minlength=size) for w in words.T]
    )
    views = view_of_feature[-1] + 1
    return np.log((views + 1) / np.maximum(views_with_word, 1)).astype(np.float32)


def _neighbouring_views(views: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """Pair each view with the one most like it, since photos come without their cameras."""
    if len(views) > 1:
        means = unit_rows(np.array([view.mean(axis=0) for view in views]))
        similarity = means @ means.T
        np.fill_diagonal(similarity, -1)
        yield from enumerate(similarity.argmax(axis=1).tolist())


def _mutual_nearest(one: Floats, other: Floats) -> Integers:
    similarity = one @ other.T
    nearest = similarity.argmax(axis=1)
    mutual = np.flatnonzero(similarity.argmax(axis=0)[nearest] == np.arange(len(one)))
    return np.column_stack([mutual, nearest[mutual]])
