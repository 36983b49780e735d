"""What the encoder makes of a model or a query, as NumPy arrays."""

from dataclasses import dataclass

from shapeseek.arrays import Floats, Integers


@dataclass(frozen=True)
class ViewVectors:
    """One channel's vectors. All rows have length 1, compare by dot product and are stored as int8.

    A model has a row for each view. A query has a row for each variant, such as its mirror image.

    Attributes:
        vectors: (V, D), aligned with the query's in the second stage.
        keys: (K, D), the few vectors by which the vector store finds candidates.
        node: (G,), the whole model as one node of the EMR graph. Sketches and text have none.
        cameras: (V, 3, 3) for a mesh. The rows of each are right, up and towards the viewer.
        photos: (V,) for a view set: the photo that each row came from.
    """

    vectors: Floats
    keys: Floats
    node: Floats | None = None
    cameras: Floats | None = None
    photos: Integers | None = None


@dataclass(frozen=True)
class Words:
    """The visual words of all the views of a model or a query.

    Attributes:
        pairs: (P, 2) distinct pairs of a word of the first codebook and a word of the second.
        counts: (P,) how many features fell on each pair.
        terms: (T, 2) codebook and word of the few most telling words, best first. A model is
            posted under these in the inverted files, and a query reads these lists.
        weights: (T,) in (0, 1]. A candidate scores the sum of query weight × model weight.
    """

    pairs: Integers
    counts: Integers
    terms: Integers
    weights: Floats


@dataclass(frozen=True)
class Features:
    """The channels of one model or query. A channel that does not apply is None.

    `shape` is not searched by users: it is the pose-free signature that finds duplicates.
    """

    contour: ViewVectors | None = None
    semantic: ViewVectors | None = None
    words: Words | None = None
    shape: ViewVectors | None = None
