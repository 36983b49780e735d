"""Presets: frozen sets of parameters over the same code, chosen when a library is created."""

from dataclasses import dataclass
from typing import Literal

from shapeseek.errors import InvalidInputError, LibraryStateError
from shapeseek.parameters import contour, semantic, words
from shapeseek.parameters.contour import ContourParameters
from shapeseek.parameters.semantic import SemanticParameters
from shapeseek.parameters.words import WordsParameters

type QueryKind = Literal["sketch", "photo", "mesh", "text"]
type Channel = Literal["contour", "semantic", "words"]

CHANNELS_OF_QUERY: dict[QueryKind, tuple[Channel, ...]] = {
    "sketch": ("semantic", "contour"),
    "photo": ("semantic", "words"),
    "mesh": ("semantic", "contour", "words"),
    "text": ("semantic",),
}


@dataclass(frozen=True)
class Preset:
    """The parameters of each channel that a library has.

    Attributes:
        fitted_on_library: No vocabulary ships, so one is fitted on the library's first batch.
    """

    name: str
    contour: ContourParameters | None = None
    words: WordsParameters | None = None
    semantic: SemanticParameters | None = None
    fitted_on_library: bool = False

    @property
    def answers(self) -> tuple[QueryKind, ...]:
        """The kinds of query that it can answer."""
        return tuple(kind for kind in CHANNELS_OF_QUERY if self._channels(kind))

    def channels_for(self, kind: QueryKind) -> tuple[Channel, ...]:
        """Give the channels that take this kind of input, or say which presets have one."""
        if channels := self._channels(kind):
            return channels
        able = " or ".join(name for name, preset in PRESETS.items() if kind in preset.answers)
        raise LibraryStateError(
            f"the preset {self.name} takes no {kind} input; "
            f"move the library to {able} with `shapeseek train --preset NAME`"
        )

    def _channels(self, kind: QueryKind) -> tuple[Channel, ...]:
        return tuple(channel for channel in CHANNELS_OF_QUERY[kind] if getattr(self, channel))


PRESETS = {
    preset.name: preset
    for preset in (
        Preset("full", contour=contour.CLASSIC, words=words.CLASSIC, semantic=semantic.FULL),
        Preset("classic", contour=contour.CLASSIC, words=words.CLASSIC),
        Preset("paper-sketch", contour=contour.PAPER, fitted_on_library=True),
        Preset("paper-views", words=words.PAPER, fitted_on_library=True),
    )
}
DEFAULT_PRESET = "full"


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise InvalidInputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
