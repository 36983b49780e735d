"""Cups, bottles and pots, in millimetres. Handles point along +X."""

import numpy as np
from numpy.random import Generator
from trimesh import Trimesh

from shapeseek_app.demo.solids import curve, ellipsoid, join, lathe, tube, vessel


def mug(rng: Generator) -> Trimesh:
    radius, height, taper, reach = rng.uniform((36, 80, 0.85, 32), (45, 110, 1.0, 42))
    profile = np.linspace((radius * taper, 0), (radius, height), 8)
    handle = _handle(profile[6], profile[1], reach, rng.uniform(4, 6))
    return join(vessel(profile, 4), handle)


def bottle(rng: Generator) -> Trimesh:
    radius, body, shoulder, neck, mouth = rng.uniform((30, 120, 30, 35, 11), (42, 190, 70, 80, 15))
    bend = [(radius, 0), (radius, 0.5), (mouth, 0.6), (mouth, 1)]
    top = body + shoulder + neck
    lip = [(mouth, top - 14), (mouth + 2.5, top - 14), (mouth + 2.5, top)]
    return lathe([(radius, 0), *(curve(bend) * (1, shoulder) + (0, body)), *lip])


def vase(rng: Generator) -> Trimesh:
    radii = rng.uniform((30, 75, 65, 15, 35), (45, 115, 100, 30, 60))
    heights = np.array([0, rng.uniform(0.2, 0.4), 0.58, 0.78, 1]) * rng.uniform(200, 300)
    return vessel(curve(np.column_stack([radii, heights])), 4)


def wine_glass(rng: Generator) -> Trimesh:
    foot, stem, width, depth = rng.uniform((30, 65, 34, 75), (38, 100, 52, 105))
    mouth = width * rng.uniform(0.7, 1.0)
    bowl = curve([(5, stem), (width, stem + 12), (width, stem + depth / 2), (mouth, stem + depth)])
    base = curve([(foot, 2), (4, 6), (3.5, 24), (3.5, stem + 2)], rounds=2)
    return join(lathe([(foot, 0), *base]), vessel(bowl, 1.5))


def teapot(rng: Generator) -> Trimesh:
    r, h = rng.uniform((65, 95), (85, 130))
    body = curve([(0.65 * r, 0), (1.1 * r, 0.2 * h), (1.05 * r, 0.75 * h), (0.5 * r, h)])
    spout = curve([(-0.8, 0.3, 0), (-1.4, 0.35, 0), (-1.35, 0.8, 0), (-1.7, 0.95, 0)]) * (r, h, 1)
    return join(
        lathe(body),
        lathe([(0.5 * r, h), (0.5 * r, h + 4), (0.3 * r, h + 11), (4, h + 14)]),
        ellipsoid((10, 9, 10), (0, h + 20, 0)),
        tube(spout, np.linspace(18, 7, len(spout))),
        _handle(np.array([0.78 * r, 0.82 * h]), np.array([0.92 * r, 0.22 * h]), 0.8 * r, 6),
    )


def _handle(top: np.ndarray, bottom: np.ndarray, reach: float, thickness: float) -> Trimesh:
    """A loop that leaves and meets a wall at two (radius, height) points."""
    path = curve([top, top + np.array([reach, 4]), bottom + np.array([reach, 4]), bottom])
    return tube(np.pad(path, ((0, 0), (0, 1))) - (2, 0, 0), thickness)
