"""A vocabulary: all that decides a library's features, as the artifact that the library stores."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from shapeseek.arrays import Arrays
from shapeseek.parameters.contour import ContourParameters
from shapeseek.parameters.semantic import SemanticParameters
from shapeseek.parameters.words import WordsParameters
from shapeseek.presets import Preset

_PARAMETERS = {
    "contour": ContourParameters,
    "words": WordsParameters,
    "semantic": SemanticParameters,
}


@dataclass(frozen=True)
class Vocabulary:
    """A preset, as it was when the library was created, and the fitted arrays of each channel."""

    preset: Preset
    arrays: Mapping[str, Arrays]

    def to_artifact(self) -> bytes:
        """Give an npz file: the preset as JSON under "preset", arrays under "channel/name"."""
        members = {
            f"{channel}/{name}": array
            for channel, arrays in self.arrays.items()
            for name, array in arrays.items()
        }
        return save_arrays({"preset": np.array(json.dumps(asdict(self.preset))), **members})

    @classmethod
    def from_artifact(cls, artifact: bytes) -> Self:
        members = dict(load_arrays(artifact))
        preset = _preset_from(json.loads(members.pop("preset").item()))
        arrays: dict[str, dict[str, Any]] = {channel: {} for channel in _PARAMETERS}
        for key, array in members.items():
            channel, _, name = key.partition("/")
            arrays[channel][name] = array
        return cls(preset, arrays)


def save_arrays(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def load_arrays(npz: bytes) -> Arrays:
    with np.load(io.BytesIO(npz)) as arrays:
        return dict(arrays)


def _preset_from(fields: dict[str, Any]) -> Preset:
    for channel, parameters in _PARAMETERS.items():
        if values := fields[channel]:
            fields[channel] = parameters(**{name: _frozen(each) for name, each in values.items()})
    return Preset(**fields)


def _frozen(value: Any) -> Any:
    """Undo JSON's turning of tuples into lists."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
