"""A search, as callers put it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from shapeseek.client.entries import Filter, as_list
from shapeseek.client.inputs import (
    ImageInput,
    MeshInput,
    PhotoInput,
    image_message,
    mesh_message,
    photo_messages,
)
from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_RESULTS
from shapeseek.v1 import ranker_pb2

type Reranking = Literal["emr", "manifold", "none"]
type Merging = Literal["bayes", "sum", "first", "second"]

_RERANKINGS = {
    "emr": ranker_pb2.RERANKING_EMR,
    "manifold": ranker_pb2.RERANKING_MANIFOLD,
    "none": ranker_pb2.RERANKING_NONE,
}
_MERGINGS = {
    "bayes": ranker_pb2.MERGING_BAYES,
    "sum": ranker_pb2.MERGING_SUM,
    "first": ranker_pb2.MERGING_FIRST,
    "second": ranker_pb2.MERGING_SECOND,
}


@dataclass(frozen=True, kw_only=True)
class Query:
    """The arguments of `Library.search`, which describes them, as one value."""

    sketch: ImageInput | None = None
    photo: PhotoInput | None = None
    mesh: MeshInput | None = None
    like: str | None = None
    text: str | None = None
    top: int = 10
    filters: Filter | None = None
    lean: float = 0.0
    good: Sequence[str] = ()
    bad: Sequence[str] = ()
    reranking: Reranking | None = None
    merging: Merging | None = None

    def to_message(self) -> ranker_pb2.SearchRequest:
        if not 1 <= self.top <= MAX_RESULTS:
            raise InvalidInputError(f"top must be from 1 to {MAX_RESULTS:,}, not {self.top}")
        return ranker_pb2.SearchRequest(
            sketch=None if self.sketch is None else image_message(self.sketch, "the sketch"),
            photos=None if self.photo is None else photo_messages(self.photo),
            mesh=None if self.mesh is None else mesh_message(self.mesh),
            like=self.like or "",
            text=self.text or "",
            top=self.top,
            filter=(self.filters or Filter()).to_message(),
            lean=self.lean,
            good=as_list(self.good),
            bad=as_list(self.bad),
            reranking=_choose("reranking", self.reranking, _RERANKINGS)
            or ranker_pb2.RERANKING_UNSPECIFIED,
            merging=_choose("merging", self.merging, _MERGINGS) or ranker_pb2.MERGING_UNSPECIFIED,
        )


def _choose[Choice](option: str, name: str | None, choices: Mapping[str, Choice]) -> Choice | None:
    if name is not None and name not in choices:
        raise InvalidInputError(f"{option} must be one of {', '.join(choices)}, not {name!r}")
    return None if name is None else choices[name]
