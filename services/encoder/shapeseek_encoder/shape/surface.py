"""A mesh as a surface with area, set free of its place and size."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Floats, Integers
from shapeseek_encoder.geometry import face_areas
from shapeseek_encoder.subjects import Mesh

# Multiples of these spread evenly over the unit square (Roberts's R2 sequence).
_EVEN_STEPS = np.array([0.7548776662466927, 0.5698402909980532])


@dataclass(frozen=True)
class Surface:
    """Centred on its centroid, and scaled so that its root-mean-square radius is 1.

    Both come from exact integrals over the faces, so they do not depend on the meshing.

    Attributes:
        vertices: (V, 3).
        faces: (F, 3) indices into them.
        triangles: (F, 3, 3) corners.
        shares: (F,) each face's part of the area.
        covariance: (3, 3) of the surface's points.
    """

    vertices: Floats
    faces: Integers
    triangles: Floats
    shares: Floats
    covariance: Floats

    @classmethod
    def of(cls, mesh: Mesh) -> Surface:
        vertices = mesh.vertices.astype(np.float64)
        areas = face_areas(vertices, mesh.faces)
        shares = areas / areas.sum()
        vertices -= shares @ vertices[mesh.faces].mean(axis=1)
        triangles = vertices[mesh.faces]
        # The second moment of a triangle is that of its corners and of their sum, over 12.
        points = np.concatenate([triangles, triangles.sum(axis=1, keepdims=True)], axis=1)
        weighted = points * shares[:, None, None] / 12
        covariance = weighted.reshape(-1, 3).T @ points.reshape(-1, 3)
        radius = np.sqrt(np.trace(covariance))
        return cls(
            vertices / radius, mesh.faces, triangles / radius, shares, covariance / radius**2
        )

    def vertices_of_faces(self, *, wider_than: float) -> Floats:
        """Return the (N, 3) vertices that more than a sliver holds."""
        edges = self.triangles - np.roll(self.triangles, 1, axis=1)
        longest = np.linalg.norm(edges, axis=2).max(axis=1)
        is_wide = 2 * face_areas(self.vertices, self.faces) > wider_than * longest
        return self.vertices[np.unique(self.faces[is_wide])]

    def sample(self, count: int) -> Floats:
        """Return (count, 3) points spread evenly by area, the same ones every time."""
        steps = np.arange(count) + 0.5
        a, b, c = self.triangles[np.searchsorted(self.shares.cumsum(), steps / count)].swapaxes(
            0, 1
        )
        along, across = (steps[:, None] * _EVEN_STEPS % 1).T[..., None]
        return a + np.sqrt(along) * (b - a + across * (c - b))
