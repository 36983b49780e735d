"""Mechanical parts, in millimetres."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from shapeseek_app.demo.solids import (
    Points,
    block,
    circle,
    curve,
    join,
    lathe,
    loft,
    moved,
    plate,
    sweep,
    tube,
    turned,
)


def spur_gear(teeth: int, *, radius: float = 20, thickness: float = 6, bore: float = 5) -> Trimesh:
    """A gear lying on the ground, with straight flanks. `radius` is that of the pitch circle."""
    module = 2 * radius / teeth
    phases = (np.arange(teeth)[:, None] + [0, 0.3, 0.5, 0.8]).ravel() * 2 * np.pi / teeth
    radii = np.tile(radius + module * np.array([-1.25, -1.25, 1, 1]), teeth)
    outline = radii[:, None] * np.column_stack([np.cos(phases), np.sin(phases)])
    return plate([outline], bore, thickness)


def gear(rng: Generator) -> Trimesh:
    radius = rng.uniform(15, 40)
    thickness, bore = radius * rng.uniform((0.2, 0.18), (0.45, 0.35))
    return spur_gear(int(rng.integers(8, 25)), radius=radius, thickness=thickness, bore=bore)


def bracket(rng: Generator) -> Trimesh:
    pitch, thickness, hole = rng.uniform((16, 2, 2.5), (24, 4, 4.5))
    columns = int(rng.integers(1, 4))

    def leaf(rows: int) -> Trimesh:
        cells = [np.add(_square(), corner) * pitch for corner in np.ndindex(columns, rows)]
        return plate(cells, hole, thickness)

    upright = turned(leaf(int(rng.integers(2, 4))), 90, (1, 0, 0))
    return join(turned(leaf(2), 180, (1, 0, 0)), upright)


def box(rng: Generator) -> Trimesh:
    """An open enclosure, some with a divider."""
    width, height, depth, wall = rng.uniform((60, 20, 40, 2), (120, 55, 80, 4))
    corners = np.array([(1, 0, 1), (-1, 0, 1), (-1, 0, -1), (1, 0, -1)]) / 2
    outer, inner = corners * (width, 0, depth), corners * (width - 2 * wall, 0, depth - 2 * wall)
    up = np.array([0, 1, 0])
    shell = loft([outer, outer + height * up, inner + height * up, inner + wall * up])
    if rng.random() < 0.5:
        return shell
    place = (rng.uniform(-0.25, 0.25) * width, height * 0.45, 0)
    return join(shell, block((wall, height * 0.85, depth - wall), place))


def bolt(rng: Generator) -> Trimesh:
    radius = rng.uniform(3, 6)
    length, head = radius * rng.uniform((5, 1.2), (10, 1.6))
    crests = np.arange(0, length * rng.uniform(0.55, 0.95), radius / 4)
    thread = np.column_stack([radius * np.resize([0.78, 1], len(crests)), crests])
    return join(
        lathe([*thread, (radius, length)], sides=24),
        lathe([(radius * 1.9, length), (radius * 1.9, length + head)], sides=6),
    )


def nut(rng: Generator) -> Trimesh:
    radius = rng.uniform(6, 14)
    corners = circle(6) * radius
    outline = np.linspace(corners, np.roll(corners, -1, axis=0), 6, endpoint=False, axis=1)
    bore, height = radius * rng.uniform((0.45, 0.55), (0.58, 0.95))
    return plate([outline.reshape(-1, 2)], bore, height)


def flange(rng: Generator) -> Trimesh:
    holes = int(rng.choice([4, 6, 8]))
    inner, rim, thickness, neck = rng.uniform((20, 18, 5, 14), (32, 26, 10, 35))
    across, along = _square().T
    radii = inner + rim * across
    angles = (along + np.arange(holes)[:, None]) * 2 * np.pi / holes
    cells = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    hub = [(inner + 1, 0), (inner + 1, neck), (inner - 5, neck), (inner - 5, 0)]
    return join(plate(cells, rim * 0.2, thickness), lathe(hub, looped=True))


def pipe(rng: Generator) -> Trimesh:
    """An elbow with a collar at each end."""
    radius, rise, run = rng.uniform((10, 45, 45), (17, 80, 80))
    bend = curve([(0, rise - 30, 0), (0, rise, 0), (30, rise, 0)])
    path = np.vstack([(0, 0, 0), bend, (run, rise, 0)])
    wall = np.vstack([sweep(path, radius, sides=24), sweep(path, radius - 2, sides=24)[::-1]])
    ring = [(radius - 1, 0), (radius + 3, 0), (radius + 3, 9), (radius - 1, 9)]
    collar = lathe(ring, looped=True)
    far_collar = moved(turned(collar, 90, (0, 0, 1)), (run + 1, rise, 0))
    return join(loft(wall, looped=True), moved(collar, (0, -1, 0)), far_collar)


def pulley(rng: Generator) -> Trimesh:
    radius, width, groove, bore = rng.uniform((22, 10, 4, 3), (40, 18, 8, 6))
    half = [(bore, width), (bore + 5, width), (bore + 5, width / 2), (radius, width / 2)]
    side = np.array([*half, (radius, width * 0.36), (radius - groove, width * 0.1)])
    return lathe(np.vstack([side, side[::-1] * (1, -1)]), looped=True)


def spring(rng: Generator) -> Trimesh:
    coils = int(rng.integers(4, 9))
    radius, pitch, wire = rng.uniform((9, 5.5, 0.9), (15, 8, 1.6))
    x, z = np.tile(circle(24), (coils, 1)).T * radius
    return tube(np.column_stack([x, np.linspace(0, coils * pitch, len(x)), z]), wire, sides=10)


def _square() -> Points:
    """(32, 2) points around the unit square. Neighbouring squares share theirs."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    sides = np.linspace(corners, np.roll(corners, -1, axis=0), 8, endpoint=False, axis=1)
    return sides.reshape(-1, 2)
