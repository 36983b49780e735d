"""Furniture, in metres, facing +Z."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from shapeseek_app.demo.solids import around, block, curve, join, lathe, moved, pair, tube, turned


def chair(rng: Generator) -> Trimesh:
    width, depth, seat = rng.uniform(0.4, 0.5, 3)
    back, post = rng.uniform(0.42, 0.58), rng.uniform(0.03, 0.05)
    x, z = (width - post) / 2, (depth - post) / 2
    parts = [
        block((width + 0.02, 0.04, depth + 0.02), (0, seat, 0)),
        _legs(rng, x, z, seat, post),
        pair(block((post, back, post), (x, seat + back / 2, -z))),
        moved(_backrest(rng, 2 * x, back), (0, seat, -z)),
    ]
    if rng.random() < 0.3:
        parts.append(pair(block((post * 1.2, 0.03, depth), (x, seat + 0.22, 0))))
        parts.append(pair(block((post, 0.22, post), (x, seat + 0.11, z))))
    return join(*parts)


def table(rng: Generator) -> Trimesh:
    width, depth, height = rng.uniform((1.1, 0.65, 0.55), (1.7, 0.95, 0.78))
    leg, inset = rng.uniform(0.05, 0.09), rng.uniform(0.06, 0.12)
    x, z = width / 2 - inset, depth / 2 - inset
    parts = [
        block((width, rng.uniform(0.04, 0.07), depth), (0, height, 0)),
        _legs(rng, x, z, height, leg),
    ]
    if rng.random() < 0.4:
        parts.append(block((2 * x, 0.1, 2 * z), (0, height - 0.05, 0)))
    return join(*parts)


def stool(rng: Generator) -> Trimesh:
    radius, height, splay = rng.uniform((0.15, 0.45, 1.1), (0.2, 0.75, 1.4))
    leg = tube([(radius * splay, 0, 0), (radius * 0.6, height, 0)], 0.018)
    reach = radius * (0.65 * splay + 0.35 * 0.6)
    footrest = [(reach + 0.01 * np.cos(t), 0.35 * height + 0.01 * np.sin(t)) for t in range(6)]
    return join(
        lathe([(radius, height), (radius, height + 0.04)]),
        around(leg, int(rng.integers(3, 5))),
        lathe(footrest, looped=True),
    )


def sofa(rng: Generator) -> Trimesh:
    seats = int(rng.integers(2, 4))
    cushion, depth, arm, back = rng.uniform((0.55, 0.8, 0.12, 0.8), (0.7, 0.95, 0.24, 0.95))
    width = seats * cushion
    parts = [
        block((width, 0.22, depth - 0.02), (0, 0.21, 0)),
        block((width, back - 0.1, 0.16), (0, back / 2 + 0.05, 0.08 - depth / 2)),
        pair(block((arm, 0.55, depth), ((width + arm) / 2, 0.375, 0))),
        _legs(rng, width / 2, depth / 2 - 0.08, 0.1, 0.06),
    ]
    for x in (np.arange(seats) - (seats - 1) / 2) * cushion:
        parts.append(block((cushion - 0.03, 0.14, depth - 0.16), (x, 0.39, 0.1)))
        pillow = turned(block((cushion - 0.03, back - 0.4, 0.14)), -10, (1, 0, 0))
        parts.append(moved(pillow, (x, back / 2 + 0.25, 0.24 - depth / 2)))
    return join(*parts)


def bookcase(rng: Generator) -> Trimesh:
    width, height, depth = rng.uniform((0.7, 1.1, 0.28), (1.2, 1.9, 0.38))
    levels = np.linspace(0.02, height - 0.02, rng.integers(4, 7))
    return join(
        pair(block((0.04, height, depth), (width / 2, height / 2, 0))),
        block((width, height, 0.01), (0, height / 2, -depth / 2)),
        *(block((width - 0.04, 0.04, depth), (0, y, 0)) for y in levels),
    )


def lamp(rng: Generator) -> Trimesh:
    foot, stem, shade = rng.uniform((0.08, 0.22, 0.17), (0.12, 0.4, 0.24))
    wide, narrow = rng.uniform((0.16, 0.07), (0.21, 0.11))
    belly = float(rng.choice([0.012, 0.012, rng.uniform(0.05, 0.11)]))
    column = curve([(0.02, 0), (belly, stem * 0.3), (0.012, stem * 0.7), (0.012, stem + 0.1)])
    top = stem + shade
    cone = [(wide, stem), (narrow, top), (narrow - 0.004, top), (wide - 0.004, stem)]
    return join(lathe([(foot, 0), (foot, 0.025)]), lathe(column), lathe(cone, looped=True))


def _legs(rng: Generator, x: float, z: float, height: float, width: float) -> Trimesh:
    """Four legs at (±x, ±z), either square or round and tapered."""
    if rng.random() < 0.6:
        leg = block((width, height, width), (0, height / 2, 0))
    else:
        leg = lathe([(width * 0.35, 0), (width * 0.55, height)], sides=16)
    return pair(join(moved(leg, (x, 0, z)), moved(leg, (x, 0, -z))))


def _backrest(rng: Generator, width: float, height: float) -> Trimesh:
    """A panel, a ladder or a row of spindles, to stand between a chair's posts."""
    style = rng.integers(3)
    if style == 0:
        panel = rng.uniform(0.4, 0.8) * height
        return block((width, panel, 0.02), (0, height - panel / 2, 0))
    if style == 1:
        rungs = np.linspace(height - 0.04, 0.15, rng.integers(2, 5))
        return join(*(block((width, 0.06, 0.02), (0, y, 0)) for y in rungs))
    spindles = np.linspace(-width / 2, width / 2, rng.integers(5, 7))[1:-1]
    return join(
        block((width, 0.08, 0.025), (0, height - 0.04, 0)),
        *(block((0.025, height - 0.04, 0.015), (x, height / 2, 0)) for x in spindles),
    )
