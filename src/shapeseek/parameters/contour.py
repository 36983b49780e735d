"""Parameters of the contour channel. Letters in capitals are the sketch paper's."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ContourParameters:
    """How line drawings become vectors. The defaults are the paper's. Lengths are in pixels."""

    views: Literal["grid", "any-up"] = "grid"
    """The paper's 18 × 9 grid around Y, or rings around each axis that might be up."""
    size: int = 64
    """The side of a drawing."""
    crease_angle: float = 50
    """Surfaces that meet at more than this many degrees get a line."""

    radius: int = 15
    """R, of DAISY's outer ring."""
    rings: int = 3
    """Q."""
    points: int = 8
    """T, the histograms on each ring."""
    bins: int = 8
    """H, the directions in each histogram."""
    signed: bool = True
    """Whether the bins cover a whole turn. Half a turn is enough for lines."""
    cell: int = 2
    """The side of the squares over which gradients are summed before they are smoothed."""
    step: int = 4
    """The distance between descriptors, a multiple of `cell`."""
    saturation: float | None = None
    """The gradient at which a cell has half its greatest weight, so that clutter counts less."""
    square_root: bool = False
    """Whether descriptors are compared by the Hellinger kernel instead of by their cosine."""

    pca_size: int | None = None
    """L. None chooses it as the paper does: the 85% rule, then the lowest training error."""
    position_weight: float = 0
    """The spread of a descriptor's x and y against that of its first principal component."""

    coding: Literal["fisher", "bag"] = "fisher"
    components: int = 20
    """K, the Gaussians of a Fisher vector."""
    words: int = 1000
    """K, the centres of a bag of features."""

    dimensions: int = 256
    """The length of a stored vector."""
    discriminative: bool = False
    """Whether the projection learns to ignore how drawings of one thing differ, or is plain PCA."""

    mirror: bool = False
    """Whether a sketch's mirror image is searched for too."""
    turned_weight: float = 0
    """How much a sketch counts when it is turned by quarters. Zero leaves those variants out."""
    distinct_below: float | None = None
    """A view that is at least this similar to an earlier one is dropped."""
    most_views: int = 120
    """If more distinct views than this remain, those that stand best for the rest are kept."""
    keys: int = 12
    """The vectors of a model that the first stage searches."""


PAPER = ContourParameters()

CLASSIC = ContourParameters(
    views="any-up",
    size=128,
    cell=4,
    step=8,
    radius=24,
    rings=2,
    bins=6,
    signed=False,
    saturation=0.5,
    square_root=True,
    pca_size=32,
    position_weight=1,
    components=48,
    dimensions=192,
    discriminative=True,
    mirror=True,
    turned_weight=0.8,
    distinct_below=0.97,
)
