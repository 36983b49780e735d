"""Shapes, and disguises for them, for the tests of duplicates."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.subjects import Mesh


def prepared(mesh):
    return prepare(Mesh(np.array(mesh.vertices), np.array(mesh.faces)))


def disguised(mesh, seed=0, *, mirrored=False):
    """Turn, scale and move at random, and shuffle the faces."""
    random = np.random.default_rng(seed)
    turn = Rotation.from_quat(random.normal(size=4)).as_matrix() * (-1 if mirrored else 1)
    vertices = (mesh.vertices @ turn.T + random.normal(size=3)) * 10 ** random.uniform(-3, 3)
    return trimesh.Trimesh(vertices, random.permutation(mesh.faces), process=False)


def lump(subdivisions=3):
    """A smooth solid with no symmetry."""
    ball = trimesh.creation.icosphere(subdivisions)
    x, y, z = ball.vertices.T
    radii = 1 + 0.3 * np.sin(2 * x + y) + 0.2 * np.sin(3 * y - z + 1) + 0.3 * x * z
    return trimesh.Trimesh(ball.vertices * radii[:, None] * (1.5, 1, 0.7), ball.faces)


def with_studs(mesh, *places, size=0.05):
    studs = [trimesh.creation.box([size] * 3).apply_translation(place) for place in places]
    return trimesh.util.concatenate([mesh, *studs])
