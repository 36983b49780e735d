"""How each preset ranks. Nothing here is stored, so a release can improve it for old libraries."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from shapeseek.presets import Channel, QueryKind

type Reranking = Literal["emr", "manifold", "none"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The second stage of a search."""

    weights: Mapping[QueryKind, Mapping[Channel, float]]
    """What a unit of similarity in each channel is worth."""
    graph: Mapping[Channel, float]
    """What each of the query's channels weighs when models are compared with each other."""
    candidates: int = 400
    """How many models the second stage takes, whatever `top` is."""
    least_voters: int = 128
    """How many of those have their words voted on in a small library."""
    keep: float = 0.2
    """The share of a model's views that alignment keeps."""
    reranking: Reranking = "emr"
    nearest: int = 8
    """The anchors, or the neighbours, that each model is tied to."""
    alpha: float = 0.9
    smooths_sketches: bool = False
    """Whether a sketch's scores are averaged among close neighbours before they are spread."""
    direct_weight: float = 0
    """What a unit of contour fit is worth, beyond what a mere likeness reaches."""
    same_drawing: float = 0.77
    """What a mere likeness reaches for a sketch. It is more where the kind tells more."""
    class_weight: float = 20
    """What learned classes count for. Less suits a preset that knows kinds without them."""
    crowding_weight: float = 0
    """How much of a model's likeness to its own neighbours comes off its fit to a mesh."""

    def voters(self, library_size: int) -> int:
        """The more models there are, the more of them the first stage cannot tell apart."""
        root = 2 * math.isqrt(library_size)
        return max(self.least_voters, root + min(root, self.least_voters))


SETTINGS = {
    "full": Settings(
        weights={
            "sketch": {"semantic": 1, "contour": 0.3},
            "photo": {"semantic": 1, "words": 0.1},
            "mesh": {"semantic": 1, "contour": 0.5, "words": 0.2},
            "text": {"semantic": 1},
        },
        graph={"semantic": 1, "contour": 0.3},
        smooths_sketches=True,
        direct_weight=40,
        same_drawing=0.8,
        class_weight=2,
    ),
    "classic": Settings(
        weights={
            "sketch": {"contour": 1},
            "photo": {"words": 1},
            "mesh": {"contour": 1, "words": 0.25},
        },
        graph={"contour": 1, "words": 1},
        smooths_sketches=True,
        crowding_weight=0.2,
        direct_weight=40,
    ),
    "paper-sketch": Settings(
        weights={"sketch": {"contour": 1}, "mesh": {"contour": 1}},
        graph={"contour": 1},
    ),
    "paper-views": Settings(
        weights={"photo": {"words": 1}, "mesh": {"words": 1}},
        graph={"words": 1},
        least_voters=400,
        reranking="none",
    ),
}
