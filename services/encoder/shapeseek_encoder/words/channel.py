"""Turn a mesh or a set of photos into visual words."""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.features import Words
from shapeseek.parameters.words import WordsParameters
from shapeseek.tfidf import tf_idf, word_counts
from shapeseek_encoder.subjects import Mesh, Photo
from shapeseek_encoder.words.codebooks import Quantiser
from shapeseek_encoder.words.local_features import describe_picture, distinct_pictures
from shapeseek_encoder.words.pictures import mesh_pictures, photo_picture

_MOST_PROBLEMS_NAMED = 10


class WordsEncoder:
    """Holds no state between calls, so threads may share one."""

    def __init__(self, parameters: WordsParameters, vocabulary: Arrays) -> None:
        self._parameters = parameters
        self._vocabulary = vocabulary
        self._quantise = Quantiser(vocabulary)

    def encode_mesh(self, mesh: Mesh) -> Words:
        """Encode a prepared mesh in any orientation. One too thin to be seen has no words."""
        return self.encode_descriptors(describe_mesh(mesh, self._parameters))

    def encode_photos(self, photos: Sequence[Photo]) -> tuple[Words, list[str]]:
        """Encode the photos of one object, and say which of them had no features."""
        views, problems = describe_photos(photos, self._parameters)
        if not views:
            raise InvalidInputError(_in_one_line(problems) or "there are no photos")
        return self.encode_descriptors(views), problems

    def encode_descriptors(self, views: Sequence[Floats]) -> Words:
        """Encode the (N, 128) descriptors of each view of one object."""
        size = self._parameters.codebook_size
        words = self._quantise(np.concatenate(views)) if views else np.zeros((0, 2), np.intp)
        codes, counts = np.unique(words[:, 0] * size + words[:, 1], return_counts=True)
        kept = np.sort(_largest(counts, self._parameters.most_pairs))
        pairs, counts = np.column_stack(np.divmod(codes[kept], size)), counts[kept]
        weights = tf_idf(word_counts(pairs, counts, size), self._vocabulary).ravel()
        best = _largest(weights, self._parameters.terms)
        best = best[weights[best] > 0]
        terms = np.column_stack(np.divmod(best, size))
        return Words(
            pairs.astype(np.uint16), counts, terms.astype(np.uint16), unit_rows(weights[best])
        )


def describe_mesh(mesh: Mesh, parameters: WordsParameters) -> list[Floats]:
    """The (N, 128) descriptors of each distinct view that has any."""
    pictures = mesh_pictures(mesh, parameters)
    distinct = [pictures[i] for i in distinct_pictures(pictures, parameters)]
    return [view for picture in distinct if len(view := describe_picture(picture, parameters))]


def describe_photos(
    photos: Sequence[Photo], parameters: WordsParameters
) -> tuple[list[Floats], list[str]]:
    """The descriptors of each distinct photo that has any, and a message for each that has none."""
    pictures = [photo_picture(photo, parameters) for photo in photos]
    views = [describe_picture(picture, parameters) for picture in pictures]
    problems = [
        f"{photo.name} has no features: "
        + ("it is blank" if picture.cover.any() else "its mask is empty")
        for photo, picture, view in zip(photos, pictures, views, strict=True)
        if not len(view)
    ]
    return [views[i] for i in distinct_pictures(pictures, parameters) if len(views[i])], problems


def _in_one_line(problems: Sequence[str]) -> str:
    rest = len(problems) - _MOST_PROBLEMS_NAMED
    return "; ".join(problems[:_MOST_PROBLEMS_NAMED]) + (f"; and {rest} more" if rest > 0 else "")


def _largest(values: Floats | Integers, count: int | None) -> Integers:
    """Ties go to the lower word, so that all models leave out the same rare words."""
    return np.argsort(-values, kind="stable")[:count]
