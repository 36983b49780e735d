"""How a surface is meshed, which says how far a copy of it can be expected to stray."""

from dataclasses import dataclass

import numpy as np
import trimesh

from shapeseek_encoder.geometry import FACE_BUDGET
from shapeseek_encoder.shape.surface import Surface

# Faces that meet at a wider angle make an edge of the shape, not a facet of a curve.
_FACET_ANGLE = np.radians(50)


@dataclass(frozen=True)
class Meshing:
    """Measures of the triangles.

    Attributes:
        faces: How many there are.
        is_closed: No edge is the border of a sheet, as in a solid made for printing.
        sag: How far the coarser facets lie from the smooth surface that they stand for.
        reach: The mean distance of the vertices from the centroid, which no turn changes.
    """

    faces: int
    is_closed: bool
    sag: float
    reach: float

    @classmethod
    def of(cls, surface: Surface) -> Meshing:
        mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
        edges = mesh.edges_sorted @ (len(surface.vertices), 1)
        is_closed = np.unique(edges, return_counts=True)[1].min() > 1
        reach = float(np.linalg.norm(surface.vertices, axis=1).mean())
        return cls(len(surface.faces), bool(is_closed), _sag(mesh), reach)

    @property
    def is_at_budget(self) -> bool:
        """Whether these may be the triangles of `geometry.prepare`, and not the file's."""
        return self.faces >= 0.99 * FACE_BUDGET

    def differs_from(self, other: Meshing) -> bool:
        """Whether the files' triangles are known to differ. Welding varies by a few faces."""
        if self.is_at_budget and other.is_at_budget:
            return False
        return abs(self.faces / other.faces - 1) > 0.01 or abs(self.reach - other.reach) > 0.005


def _sag(mesh: trimesh.Trimesh) -> float:
    """A chord of width w that turns by θ from its neighbour lies w θ / 8 inside its arc."""
    # Faces may be wound either way.
    angles = np.minimum(mesh.face_adjacency_angles, np.pi - mesh.face_adjacency_angles)
    is_facet = (angles > 1e-2) & (angles < _FACET_ANGLE)
    if not is_facet.any():
        return 0.0
    start, end = mesh.vertices[mesh.face_adjacency_edges[is_facet].T]
    areas = mesh.area_faces[mesh.face_adjacency[is_facet]].min(axis=1) + 1e-18
    widths = 2 * areas / (np.linalg.norm(end - start, axis=1) + 1e-9)
    return float(
        np.quantile(widths * angles[is_facet] / 8, 0.9, weights=areas, method="inverted_cdf")
    )
