"""Encodes meshes and sketches so that a sketch lies near the views that it resembles."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from shapeseek.arrays import Arrays, Floats, unit_rows
from shapeseek.features import ViewVectors
from shapeseek.parameters.contour import ContourParameters
from shapeseek_encoder.contour.coding import Coder
from shapeseek_encoder.contour.daisy import variant_maps
from shapeseek_encoder.contour.descriptors import drawing_maps
from shapeseek_encoder.contour.views import view_cameras
from shapeseek_encoder.distinct import distinct_views, key_means, key_views
from shapeseek_encoder.rendering.lines import draw_lines
from shapeseek_encoder.strokes import normalise_strokes
from shapeseek_encoder.subjects import Mesh


class ContourEncoder:
    """The contour channel under one vocabulary, as made by `fitting.fit`."""

    def __init__(
        self, parameters: ContourParameters, vocabulary: Arrays, *, threads: int = 1
    ) -> None:
        self.parameters = parameters
        self._threads = threads
        self._vocabulary = vocabulary
        self._code = Coder(parameters, vocabulary)
        self._projection = vocabulary["projection"].astype(np.float32)

    def encode_mesh(self, mesh: Mesh, pose: Floats | None = None) -> ViewVectors:
        """A vector for each distinct view of a prepared mesh, which `pose` may stand upright."""
        cameras = view_cameras(self.parameters, pose)
        shares = np.array_split(cameras, min(self._threads, len(cameras)))
        with ThreadPoolExecutor(self._threads) as pool:
            codes = np.vstack(list(pool.map(partial(self._code_views, mesh), shares)))
        # In one product, since BLAS rounds differently for other numbers of rows.
        vectors = self._project(codes, "view_mean")
        return summarise_views(vectors, cameras, self.parameters)

    def encode_views(self, mesh: Mesh, cameras: Floats) -> Floats:
        """The vectors (V, D) of a prepared mesh seen by cameras (V, 3, 3)."""
        return self._project(self._code_views(mesh, cameras), "view_mean")

    def encode_sketch(self, ink: Floats) -> ViewVectors:
        """A vector for each variant of ink (H, W). Turned variants are shorter, so count less."""
        parameters = self.parameters
        variants = variant_maps(
            drawing_maps(normalise_strokes(ink, size=parameters.size, width=1), parameters),
            signed=parameters.signed,
            turns=4 if parameters.turned_weight else 1,
            mirror=parameters.mirror,
        )
        vectors = self._project(self._code(variants), "sketch_mean")
        upright = 2 if parameters.mirror else 1
        vectors[upright:] *= parameters.turned_weight
        return ViewVectors(vectors, keys=vectors[:upright])

    def _code_views(self, mesh: Mesh, cameras: Floats) -> Floats:
        size, crease_angle = self.parameters.size, self.parameters.crease_angle
        drawings = draw_lines(mesh, cameras, size=size, crease_angle=crease_angle)
        return self._code(drawing_maps(ink / np.float32(255), self.parameters) for ink in drawings)

    def _project(self, codes: Floats, mean_name: str) -> Floats:
        return unit_rows((codes - self._vocabulary[mean_name]) @ self._projection)


def summarise_views(vectors: Floats, cameras: Floats, parameters: ContourParameters) -> ViewVectors:
    """What is stored of a model, given the vectors (V, D) of all its views."""
    node = unit_rows(vectors.mean(axis=0))
    if parameters.distinct_below:
        kept = distinct_views(vectors, similarity=parameters.distinct_below)
        if len(kept) > parameters.most_views:
            kept = np.sort(kept[key_views(vectors[kept], count=parameters.most_views)])
        vectors, cameras = vectors[kept], cameras[kept]
    return ViewVectors(vectors, key_means(vectors, count=parameters.keys), node, cameras)
