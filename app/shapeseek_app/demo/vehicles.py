"""Vehicles, in metres, heading along +Z."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from shapeseek_app.demo.solids import (
    around,
    block,
    circle,
    curve,
    join,
    lathe,
    loft,
    moved,
    pair,
    tube,
    turned,
)


def airplane(rng: Generator) -> Trimesh:
    radius, span, chord, rake = rng.uniform((0.9, 8, 3.2, 0.5), (1.3, 11, 4.6, 4.5))
    outline = curve([(0.25, -10), (radius, -5), (radius, 0), (radius, 8.5), (0.1, 10)])
    parts = [
        turned(lathe(outline, sides=24), 90, (1, 0, 0)),
        pair(moved(_wing(span, chord, rake), (0, -0.3, 1.5))),
        pair(moved(_wing(span * 0.38, 2, rake * 0.35), (0, 0, -8.4))),
        moved(turned(_wing(rng.uniform(3.2, 4.4), 2.8, 1.5), 90, (0, 0, 1)), (0, 0, -8.2)),
    ]
    if rng.random() < 0.6:
        parts.append(pair(tube([(3.4, -0.9, 1), (3.4, -0.9, 3.4)], (0.4, 0.55))))
    return join(*parts)


def rocket(rng: Generator) -> Trimesh:
    radius, body, nose, fin = rng.uniform((0.7, 4.5, 2.2, 1.1), (1.1, 7, 3.5, 1.8))
    tip = curve([(radius, body), (radius, body + nose / 2), (0.03, body + nose)])
    blade = turned(_wing(radius + fin, 2.4, 1.6), -90, (1, 0, 0))
    return join(
        lathe([(radius * 0.7, -0.5), (radius * 0.45, 0), (radius, 0), *tip]),
        around(moved(blade, (0, 1.2, 0)), int(rng.integers(3, 5))),
    )


def car(rng: Generator) -> Trimesh:
    length, width, waist, roof = rng.uniform((3.7, 1.6, 0.85, 1.35), (4.6, 1.85, 1.0, 1.6))
    tyre, boot = rng.uniform((0.33, 0.28), (0.42, 0.46))
    corners = np.array([(1, 0, 1), (-1, 0, 1), (-1, 0, -1), (1, 0, -1)]) / 2
    cabin = [
        corners * (width, 0, length * (0.22 + boot)) + (0, waist, length * (0.11 - boot / 2)),
        corners * (width * 0.8, 0, length * boot) + (0, roof, length * (0.1 - boot / 2)),
    ]
    profile = [(tyre * 0.55, -0.05), (tyre * 0.55, -0.12), (tyre, -0.12), (tyre, 0.12)]
    wheel = turned(lathe(profile, sides=24), 90, (0, 0, 1))
    return join(
        block((width, waist - 0.3, length), (0, (waist + 0.3) / 2, 0)),
        loft(cabin),
        *(pair(moved(wheel, (width / 2 - 0.04, tyre, z * length))) for z in (-0.3, 0.3)),
    )


def sailboat(rng: Generator) -> Trimesh:
    beam, draught, mast = rng.uniform((1.0, 0.9, 6.5), (1.5, 1.3, 9))
    stations = curve([(0.65, -4), (1.1, -1), (0.9, 2), (0.03, 4.2)], rounds=2)
    x, y = circle(24)[12:].T
    x, y = np.append(x, 1), np.append(y, 0)
    hull = [
        np.column_stack([x * beam * size, y * draught * size**0.4, np.full(len(x), z)])
        for size, z in stations
    ]
    sails = [
        [(0.6, 0.5), (0.6, -3.6), (mast - 0.2, 0.5)],
        [(0.5, 0.9), (0.5, 3.9), (mast - 1, 0.9)],
    ]
    return join(
        loft(hull),
        tube([(0, 0, 0.65), (0, mast, 0.65)], 0.08),
        *(loft([[(side, *at) for at in sail] for side in (-0.03, 0.03)]) for sail in sails),
    )


def _wing(span: float, chord: float, rake: float) -> Trimesh:
    """A tapered wing along +X whose tip trails the root by `rake`."""
    z, y = circle(16).T * chord / 2
    root = np.column_stack([np.zeros(16), y * 0.1, z])
    return loft([root, root * 0.4 + (span, 0, -rake)])
