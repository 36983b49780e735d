"""Random shapes of no particular kind, so that a vocabulary sees more than tidy products."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from shapeseek_app.demo.solids import (
    block,
    curve,
    ellipsoid,
    join,
    lathe,
    moved,
    pair,
    tube,
    turned,
)


def blob(rng: Generator) -> Trimesh:
    """A sphere with lobes and dents."""
    sphere = ellipsoid((1, 1, 1))
    count = rng.integers(5, 16)
    poles = sphere.vertices[rng.choice(len(sphere.vertices), count)]
    bumps = np.exp((sphere.vertices @ poles.T - 1) * rng.uniform(4, 25, count))
    radii = np.exp(bumps @ rng.uniform(-0.4, 0.7, count))
    return Trimesh(sphere.vertices * radii[:, None] * rng.uniform(0.5, 1, 3), sphere.faces)


def creature(rng: Generator) -> Trimesh:
    """A symmetric animal with a head, ears, a tail and one to four pairs of limbs."""
    width, height, length = rng.uniform((0.25, 0.25, 0.4), (0.5, 0.6, 1.1))
    head = np.array([0, rng.uniform(0, 1.1), length + rng.uniform(0, 0.5)])
    parts = [
        ellipsoid((width, height, length)),
        tube(np.array([(0, 0, length * 0.6), head]), (width * 0.55, 0.12)),
        ellipsoid(rng.uniform(0.17, (0.27, 0.27, 0.42)), head),
        pair(_limb(rng, head, np.array([0.5, 1, 0]) * rng.uniform(0.25, 0.6), 0.07)),
        _limb(
            rng, np.array([0, 0, -length * 0.9]), rng.uniform((0, -0.6, -1.2), (0, 0.6, -0.3)), 0.1
        ),
    ]
    reach = rng.uniform((0, -1.4, 0), (1.1, -0.5, 0))
    for z in np.linspace(-0.6, 0.6, rng.choice([1, 2, 2, 2, 3, 4])) * length:
        parts.append(pair(_limb(rng, np.array([width / 2, 0, z]), reach, width * 0.4)))
    return join(*parts)


def plant(rng: Generator) -> Trimesh:
    """A branching stem, bare or with a leaf or a crown at the end of each branch."""
    parts = [tube([(0, 0, 0), (0, 1.5, 0)], (rng.uniform(0.05, 0.16), 0.04))]
    leaf = ellipsoid(rng.uniform(0.04, 0.4, 3)) if rng.random() < 0.7 else None
    for y in rng.uniform(0.5, 1.5, rng.integers(3, 9)):
        start, reach = np.array([0, y, 0]), rng.uniform((-0.8, 0.1, -0.8), 0.8)
        parts.append(_limb(rng, start, reach, 0.05))
        if leaf is not None:
            parts.append(moved(turned(leaf, rng.uniform(0, 180), reach), start + reach))
    return join(*parts)


def assembly(rng: Generator) -> Trimesh:
    """Blocks and turned pieces, each fixed at a right angle to an earlier one."""
    parts = [block(rng.uniform(0.2, 1.4, 3))]
    for _ in range(rng.integers(2, 9)):
        piece = turned(_piece(rng), 90, np.eye(3)[rng.integers(3)])
        host = parts[rng.integers(len(parts))]
        parts.append(moved(piece, host.triangles_center[rng.integers(len(host.faces))]))
    return pair(join(*parts)) if rng.random() < 0.5 else join(*parts)


def _limb(rng: Generator, start: np.ndarray, reach: np.ndarray, radius: float) -> Trimesh:
    joint = start + reach / 2 + rng.normal(0, 0.15, 3) * np.linalg.norm(reach)
    path = curve([start, joint, start + reach])
    return tube(path, np.linspace(radius, radius * 0.35, len(path)), sides=12)


def _piece(rng: Generator) -> Trimesh:
    if rng.random() < 0.45:
        return block(rng.uniform(0.06, 1, 3))
    steps = rng.integers(1, 4)
    radii = np.repeat(rng.uniform(0.04, 0.4, steps), 2)
    heights = np.repeat(np.linspace(-0.5, 0.5, steps + 1), 2)[1:-1] * rng.uniform(0.2, 1.6)
    return lathe(np.column_stack([radii, heights]), sides=int(rng.choice([6, 24, 24])))
