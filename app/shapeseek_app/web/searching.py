"""Routes that answer in steps: searching and finding duplicates."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from shapeseek import Entry, Hits, Progress, Query, View
from shapeseek.errors import ShapeseekError
from shapeseek_app.web.failures import Failure
from shapeseek_app.web.inputs import TheFilter, TheLibrary, image_file, mesh_file

router = APIRouter(tags=["search"])


class SearchForm(BaseModel):
    """One of a sketch, photos, a mesh and `like`, or text, or text with one of those."""

    sketch: UploadFile | None = None
    photos: list[UploadFile] = Field([], description="Pictures of one object.")
    mesh: UploadFile | None = None
    attachments: list[UploadFile] = Field([], description="The mesh's side files.")
    like: str | None = Field(None, description="The name of a model in the library.")
    text: str | None = None
    top: int = 10
    lean: float = Field(0, description="From -1, this kind of object, to 1, this exact shape.")
    good: list[str] = Field([], description="Names of models that were good answers.")
    bad: list[str] = Field([], description="Names of models that were bad answers.")


@dataclass(frozen=True)
class Match(Entry):
    """A model, its score, and the view of it that matched."""

    score: float
    view: View | None


@dataclass(frozen=True)
class Answer:
    """Hits, best first. Unless it is `final`, a better answer follows."""

    hits: list[Match]
    final: bool


@dataclass(frozen=True)
class Copy(Entry):
    """A member of a group of duplicates, and how it differs from the group's first."""

    differences: tuple[str, ...]


@dataclass(frozen=True)
class ScanStep:
    """Progress, or one group of duplicates."""

    progress: Progress | None = None
    group: tuple[Copy, ...] = ()


class JsonLines(StreamingResponse):
    """A line of JSON for each message.

    The first message is awaited before the headers go, so that most errors get their status code.
    A later error becomes the last line.
    """

    media_type = "application/jsonl"

    def __init__(self, messages: Generator[Any], status_code: int = 200) -> None:
        first = next(messages, None)
        super().__init__([] if first is None else self._lines(first, messages), status_code)
        # Tells nginx to pass each line on at once.
        self.headers["X-Accel-Buffering"] = "no"

    @staticmethod
    def _lines(first: Any, rest: Generator[Any]) -> Iterator[bytes]:
        with closing(rest):
            yield to_json(first) + b"\n"
            try:
                yield from (to_json(message) + b"\n" for message in rest)
            except ShapeseekError as error:
                yield to_json(Failure(str(error))) + b"\n"


@router.post("/search", response_class=JsonLines, responses={200: {"model": Answer}})
def search(
    form: Annotated[SearchForm, Form(media_type="multipart/form-data")],
    filters: TheFilter,
    library: TheLibrary,
) -> JsonLines:
    """Rank the library's models. A quick first answer may come before the final one."""
    query = Query(
        sketch=image_file(form.sketch) if form.sketch else None,
        photo=[image_file(photo) for photo in form.photos] or None,
        mesh=mesh_file(form.mesh, form.attachments) if form.mesh else None,
        filters=filters,
        **form.model_dump(include={"like", "text", "top", "lean", "good", "bad"}),
    )
    return JsonLines(_answer(hits) for hits in library.stream_search(query))


@router.get("/duplicates", response_class=JsonLines, responses={200: {"model": ScanStep}})
def find_duplicates(library: TheLibrary) -> JsonLines:
    """Group the models that are the same shape. Nothing is changed."""
    return JsonLines(
        ScanStep(progress=step)
        if isinstance(step, Progress)
        else ScanStep(group=tuple(Copy(**vars(d.entry), differences=d.differences) for d in step))
        for step in library.stream_duplicates()
    )


def _answer(hits: Hits) -> Answer:
    matches = [Match(**vars(hit.entry), score=hit.score, view=hit.view) for hit in hits]
    return Answer(matches, hits.final)
