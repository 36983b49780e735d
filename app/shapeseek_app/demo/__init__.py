"""Generated models and sketches, for the demo, the tests and the shipped vocabularies."""

from shapeseek_app.demo.catalogue import (
    FREEFORM_KINDS,
    KINDS,
    MECHANICAL_KINDS,
    RECOGNISABLE_KINDS,
    generate,
    write_models,
)
from shapeseek_app.demo.parts import spur_gear
from shapeseek_app.demo.sketches import SKETCH_KINDS, sketch, strokes

__all__ = [
    "FREEFORM_KINDS",
    "KINDS",
    "MECHANICAL_KINDS",
    "RECOGNISABLE_KINDS",
    "SKETCH_KINDS",
    "generate",
    "sketch",
    "spur_gear",
    "strokes",
    "write_models",
]
