"""The answer to a search."""

import base64
import html
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, SupportsIndex, overload

from shapeseek.client.entries import Entry, View
from shapeseek.errors import ShapeseekError
from shapeseek.v1 import ranker_pb2

_NOTEBOOK_HITS = 48


class Hit:
    """One result, read-only. Fields are converted when read, as a ranking may hold thousands."""

    __slots__ = ("_hit",)

    def __init__(self, hit: ranker_pb2.Hit) -> None:
        self._hit = hit

    @property
    def name(self) -> str:
        return self._hit.entry.name

    @property
    def score(self) -> float:
        """Higher is better. Scores compare within one answer only."""
        return self._hit.score

    @property
    def path(self) -> str | None:
        """Where the file lies on the server's machine. None if it was uploaded."""
        return self._hit.entry.path or None

    @property
    def entry(self) -> Entry:
        return Entry.from_message(self._hit.entry)

    @property
    def view(self) -> View | None:
        """The view that matched. None where no view was compared."""
        return View.from_message(self._hit.view)

    @property
    def evidence(self) -> dict[str, float]:
        """What each channel and step added to the score."""
        return dict(sorted(self._hit.evidence.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and self._hit == other._hit

    def __hash__(self) -> int:
        return hash((self.name, self.score))

    def __repr__(self) -> str:
        return f"Hit(name={self.name!r}, score={self.score:.4g})"


class Hits(list[Hit]):
    """A list of hits, best first, that a notebook shows as thumbnails.

    Attributes:
        final: False for an early answer of a streaming search.
    """

    def __init__(
        self, hits: Iterable[Hit], thumbnail: Callable[[str], bytes], *, final: bool = True
    ) -> None:
        super().__init__(hits)
        self.final = final
        self._thumbnail = thumbnail

    @overload
    def __getitem__(self, index: SupportsIndex) -> Hit: ...
    @overload
    def __getitem__(self, index: slice[Any, Any, Any]) -> Hits: ...
    def __getitem__(self, index: SupportsIndex | slice[Any, Any, Any]) -> Hit | Hits:
        if isinstance(index, slice):
            return Hits(super().__getitem__(index), self._thumbnail, final=self.final)
        return super().__getitem__(index)

    def _repr_html_(self) -> str:
        figures = "".join(self._figure(hit) for hit in self[:_NOTEBOOK_HITS])
        hidden = len(self) - _NOTEBOOK_HITS
        note = f"<p>and {hidden:,} more</p>" if hidden > 0 else "" if self else "<p>No hits</p>"
        return f'<div style="display:flex;flex-wrap:wrap;gap:12px">{figures}</div>{note}'

    def _figure(self, hit: Hit) -> str:
        picture = ""
        # The library may have been closed since, or the model removed.
        with suppress(ShapeseekError):
            webp = base64.b64encode(self._thumbnail(hit.name)).decode()
            picture = f'<img src="data:image/webp;base64,{webp}" width="128" alt="">'
        return (
            '<figure style="margin:0;width:128px;text-align:center;overflow-wrap:anywhere">'
            f"{picture}<figcaption><code>{html.escape(hit.name)}</code><br>{hit.score:.3f}"
            "</figcaption></figure>"
        )
