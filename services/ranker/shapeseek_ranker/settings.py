"""How each preset ranks. Nothing here is stored, so a release can improve it for old libraries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from shapeseek.presets import Channel, QueryKind

Reranking: TypeAlias = Literal["emr", "manifold", "none"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The second stage of a search."""

    weights: Mapping[QueryKind, Mapping[Channel, float]]
    """What a standard score in each channel is worth."""
    graph: Mapping[Channel, float]
    """Each channel's share in the distance between two models."""
    candidates: int = 400
    """How many models the second stage takes, whatever `top` is."""
    keep: float = 0.2
    """The share of a model's views that alignment keeps."""
    reranking: Reranking = "emr"
    anchors: int = 1000
    nearest: int = 10
    alpha: float = 0.9
    seed_sharpness: float = 2.0
    graph_weight: float = 1.0


SETTINGS = {
    "full": Settings(
        weights={
            "sketch": {"semantic": 1, "contour": 0.3},
            "photo": {"semantic": 1, "words": 0.1},
            "mesh": {"semantic": 1, "contour": 0.3, "words": 0.2},
            "text": {"semantic": 1},
        },
        graph={"semantic": 1},
    ),
    "classic": Settings(
        weights={
            "sketch": {"contour": 1},
            "photo": {"words": 1},
            "mesh": {"contour": 0.5, "words": 0.5},
        },
        graph={"contour": 1, "words": 1},
    ),
    "paper-sketch": Settings(
        weights={"sketch": {"contour": 1}, "mesh": {"contour": 1}},
        graph={"contour": 1},
    ),
    "paper-views": Settings(
        weights={"photo": {"words": 1}, "mesh": {"words": 1}},
        graph={"words": 1},
        reranking="none",
    ),
}
