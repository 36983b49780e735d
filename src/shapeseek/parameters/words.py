"""Parameters of the words channel."""

from dataclasses import dataclass
from typing import Literal

type Merging = Literal["bayes", "sum", "first", "second"]


@dataclass(frozen=True)
class WordsParameters:
    """How views become visual words, and how those vote.

    Attributes:
        image_size: Side in pixels of the square that each view is fitted into.
        outline: Share of a view's contrast that goes to the edge of its mask, 0 to 1.
        azimuths: A mesh is seen from this many sides around each of its three principal axes.
        view_similarity: A view this similar to an earlier one is dropped. None keeps all.
        grid: Features along each side of a dense grid. None detects keypoints instead.
        cell: Width of a SIFT cell on the grid, as a share of the image.
        folded: Whether grid features ignore quarter turns and mirroring. Otherwise upright.
        smallest_domain: The first domain size pooled, as a multiple of a feature's own.
        largest_domain: The last one.
        domains: How many evenly spaced sizes are pooled. One size of 1 is plain SIFT.
        whitened: Dimensions of whitened RootSIFT. None keeps the 128 of SIFT as they are.
        codebook_size: Words in each of the two codebooks.
        count_power: A word that a model has n times counts n to this power, against bursts.
        most_pairs: A model keeps this many of its commonest pairs of words. None keeps all.
        terms: A model is posted under this many words in the inverted files.
        merging: How the votes of the two codebooks combine.
    """

    image_size: int
    outline: float
    azimuths: int
    view_similarity: float | None
    grid: int | None
    cell: float
    folded: bool
    smallest_domain: float
    largest_domain: float
    domains: int
    whitened: int | None
    codebook_size: int
    count_power: float
    most_pairs: int | None
    terms: int
    merging: Merging


CLASSIC = WordsParameters(
    image_size=64,
    outline=0.4,
    azimuths=12,
    view_similarity=0.995,
    grid=12,
    cell=1 / 16,
    folded=True,
    smallest_domain=1,
    largest_domain=2,
    domains=3,
    whitened=64,
    codebook_size=2048,
    count_power=0.5,
    most_pairs=2000,
    terms=256,
    merging="bayes",
)

PAPER = WordsParameters(
    image_size=128,
    outline=0,
    azimuths=12,
    view_similarity=None,
    grid=12,
    cell=1 / 20,
    folded=False,
    smallest_domain=1 / 6,
    largest_domain=3,
    domains=10,
    whitened=None,
    codebook_size=1100,
    count_power=1,
    most_pairs=None,
    terms=256,
    merging="bayes",
)
