"""Fetches a preset's pretrained weights in the foreground, where their progress bar shows."""

from shapeseek import Library
from shapeseek.presets import preset_named
from shapeseek_app.cli.options import Target


def fetch_weights(target: Target, preset: str) -> None:
    """A server elsewhere fetches its own."""
    if not target.server and (parameters := preset_named(preset).semantic):
        from shapeseek_encoder.semantic.weights import ensure_weights

        ensure_weights(parameters)


def open_for_indexing(target: Target, preset: str | None) -> Library:
    """Open a library. If it is new, fetch what its preset needs before that preset is fixed."""
    with target.open() as library:
        info = library.info()
    if not info.created:
        fetch_weights(target, preset or info.preset)
    return target.open(preset=preset)
