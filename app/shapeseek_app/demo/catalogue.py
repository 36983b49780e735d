"""Every kind of model that can be generated, and seeded collections of them."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from trimesh import Trimesh
from trimesh.exchange.stl import export_stl

from shapeseek_app.demo import freeform, furniture, parts, tableware, vehicles

_EVERYDAY = (
    furniture.chair,
    furniture.table,
    tableware.mug,
    furniture.lamp,
    vehicles.airplane,
    tableware.bottle,
    tableware.vase,
    tableware.wine_glass,
    tableware.teapot,
    furniture.stool,
    furniture.sofa,
    furniture.bookcase,
    vehicles.car,
    vehicles.rocket,
    vehicles.sailboat,
)
_MECHANICAL = (
    parts.gear,
    parts.bracket,
    parts.box,
    parts.bolt,
    parts.nut,
    parts.flange,
    parts.pipe,
    parts.pulley,
    parts.spring,
)
_FREEFORM = (freeform.blob, freeform.creature, freeform.plant, freeform.assembly)
_BUILDERS = {build.__name__: build for build in (*_EVERYDAY, *_MECHANICAL, *_FREEFORM)}

KINDS = tuple(_BUILDERS)
MECHANICAL_KINDS = tuple(build.__name__ for build in _MECHANICAL)
FREEFORM_KINDS = tuple(build.__name__ for build in _FREEFORM)
RECOGNISABLE_KINDS = tuple(kind for kind in KINDS if kind not in FREEFORM_KINDS)


def generate(
    count: int, seed: int = 0, kinds: Sequence[str] | None = None
) -> Iterator[tuple[str, str, Trimesh]]:
    """Yield (name, kind, mesh) for `count` models, taking `kinds` (all by default) in turn.

    A name such as "chair-02" and a seed fix the shape, whatever else is generated with it.
    """
    kinds = kinds or KINDS
    for position in range(count):
        lap, kind = position // len(kinds), kinds[position % len(kinds)]
        name = f"{kind}-{lap + 1:02}"
        yield name, kind, _BUILDERS[kind](np.random.default_rng([seed, zlib.crc32(name.encode())]))


def write_models(
    folder: Path, count: int = 48, seed: int = 0, kinds: Sequence[str] = RECOGNISABLE_KINDS
) -> list[Path]:
    """Write models as "objects/chair-01.stl", "parts/gear-01.stl" and so on."""
    paths = []
    for name, kind, mesh in generate(count, seed, kinds):
        path = folder / ("parts" if kind in MECHANICAL_KINDS else "objects") / f"{name}.stl"
        path.parent.mkdir(parents=True, exist_ok=True)
        content = export_stl(mesh)
        # An untouched file keeps its time, so indexing the folder again has nothing to do.
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)
        paths.append(path)
    return paths
