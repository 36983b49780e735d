"""Makes a preset's vocabulary. The npz files beside this one are written by scripts/train_*.py."""

from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files

from shapeseek.arrays import Arrays
from shapeseek.errors import InvalidInputError
from shapeseek.presets import DEFAULT_PRESET, Channel, Preset, preset_named
from shapeseek.v1 import encoder_pb2, library_pb2
from shapeseek.vocabulary import Vocabulary, load_arrays
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.inputs import read_parts, read_view_set
from shapeseek_encoder.subjects import Mesh, Photo

_CHANNELS: tuple[Channel, ...] = ("contour", "words", "semantic")


def make_vocabulary(recipe: encoder_pb2.VocabularyRecipe) -> encoder_pb2.MakeVocabularyResponse:
    """Fit a vocabulary on the recipe's samples or, if it has none, give the shipped one."""
    preset = preset_named(recipe.preset or DEFAULT_PRESET)
    if recipe.samples:
        vocabulary = fitted_vocabulary(preset, *_read_samples(recipe.samples), seed=recipe.seed)
    else:
        vocabulary = shipped_vocabulary(preset)
    return encoder_pb2.MakeVocabularyResponse(preset=preset.name, artifact=vocabulary.to_artifact())


def shipped_vocabulary(preset: Preset) -> Vocabulary:
    if preset.fitted_on_library:
        raise InvalidInputError(
            f"the preset {preset.name} fits its vocabulary on the first batch of models, "
            "so it must start with a folder of them"
        )
    return Vocabulary(preset, {name: _shipped(name) for name in _CHANNELS if getattr(preset, name)})


def fitted_vocabulary(
    preset: Preset, meshes: list[Mesh], view_sets: list[list[Photo]], *, seed: int
) -> Vocabulary:
    """Fit the words, and the contours of a paper preset. The other channels stay as shipped.

    The shipped contour projection was learned from people's sketches, which a library lacks.
    """
    from shapeseek_encoder.contour import fitting as contour  # scikit-learn is slow to import
    from shapeseek_encoder.words import fitting as words

    if not meshes:
        preset.channels_for("photo")
    arrays = {} if preset.fitted_on_library else dict(shipped_vocabulary(preset).arrays)
    if preset.contour and preset.fitted_on_library:
        arrays["contour"] = contour.fit(preset.contour, meshes, seed=seed)
    if preset.words:
        arrays["words"] = words.fit(preset.words, meshes, view_sets, seed=seed)
    return Vocabulary(preset, arrays)


def _shipped(channel: Channel) -> Arrays:
    return load_arrays(files(__name__).joinpath(f"{channel}.npz").read_bytes())


def _read_samples(samples: Iterable[library_pb2.Model]) -> tuple[list[Mesh], list[list[Photo]]]:
    meshes, view_sets = [], []
    for sample in samples:
        # A bad file is reported when its turn comes to be indexed.
        with suppress(InvalidInputError):
            if sample.HasField("mesh"):
                meshes += [prepare(mesh) for _, mesh in read_parts(sample)]
            else:
                view_sets.append(list(read_view_set(sample.photos)[0].values()))
    if not (meshes or view_sets):
        raise InvalidInputError("none of the models to fit the vocabulary on can be read")
    return meshes, view_sets
