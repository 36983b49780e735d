"""Gives a new library its preset, and fetches what a preset needs."""

from collections.abc import Iterable

from shapeseek.checkpoint import fetch_checkpoint, is_converted
from shapeseek.client.services import Services, pieces
from shapeseek.errors import LibraryStateError
from shapeseek.limits import MEBIBYTE
from shapeseek.presets import preset_named
from shapeseek.v1 import encoder_pb2, indexer_pb2, library_pb2

_SAMPLE_MESHES = 150
_SAMPLE_VIEW_SETS = 80
_SAMPLE_BYTES = 256 * MEBIBYTE


def require_preset(services: Services, preset: str) -> None:
    """Refuse a library of another preset. Create a new one now, unless that takes its models."""
    fitted_on_library = preset_named(preset).fitted_on_library
    current = services.describe().generation.preset
    if current and current != preset:
        raise LibraryStateError(
            f"this library has the preset {current}; "
            f"`shapeseek train --preset {preset}` moves it to {preset}"
        )
    if not current and not fitted_on_library:
        create_library(services, preset)


def create_library(
    services: Services, preset: str, models: Iterable[library_pb2.Model] = (), *, seed: int = 0
) -> None:
    """Create a library. A preset that is fitted on it takes the first of `models` as a sample."""
    fetch_weights(services, preset)  # first, so that a failure leaves the preset open
    recipe = encoder_pb2.VocabularyRecipe(preset=preset, seed=seed)
    if preset_named(preset).fitted_on_library:
        recipe.samples.extend(_sample(models))
    services.indexer.CreateLibrary(pieces(recipe, indexer_pb2.CreateLibraryRequest))


def fetch_weights(services: Services, preset: str) -> None:
    """Download a preset's weights here, where progress shows. A server elsewhere gets its own."""
    parameters = preset_named(preset).semantic
    if services.folder and parameters and not is_converted(parameters):
        fetch_checkpoint(parameters)


def _sample(models: Iterable[library_pb2.Model]) -> list[library_pb2.Model]:
    sample: list[library_pb2.Model] = []
    room = _SAMPLE_BYTES
    for model in models:
        if (size := model.ByteSize()) <= room:
            sample.append(model)
            room -= size
        if len(sample) >= (_SAMPLE_VIEW_SETS if model.photos else _SAMPLE_MESHES):
            break
        if room < _SAMPLE_BYTES // 10:
            break
    return sample
