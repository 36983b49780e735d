"""Turn meshes, photos, sketches and text into semantic vectors that compare with each other."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from shapeseek.arrays import Arrays, Floats, Integers, unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.features import ViewVectors
from shapeseek.parameters.semantic import SemanticParameters
from shapeseek_encoder.semantic.pictures import photo_picture, sketch_picture, typical_pictures
from shapeseek_encoder.semantic.towers import ImageTower, TextTower
from shapeseek_encoder.semantic.views import posed_views
from shapeseek_encoder.semantic.weights import ensure_weights
from shapeseek_encoder.subjects import Mesh, Photo


class SemanticEncoder:
    """Threads may share one. Each tower is loaded, and fetched if need be, when first used."""

    def __init__(self, parameters: SemanticParameters, vocabulary: Arrays, *, threads: int) -> None:
        self._parameters = parameters
        self._vocabulary = vocabulary
        self._threads = threads

    def encode_mesh(self, mesh: Mesh) -> tuple[ViewVectors, Floats]:
        """Encode a prepared mesh in any orientation, and give the rotation that stands it up."""
        views = posed_views(mesh, self._images, self._vocabulary["uprightness"], self._parameters)
        return replace(self._object(views.embeddings, "view"), cameras=views.cameras), views.pose

    def encode_view_set(self, photos: Sequence[Photo]) -> ViewVectors:
        """Encode an object of the library from a few of its photos, the most typical first."""
        embeddings, chosen = self._embed_photos(photos)
        return replace(self._object(embeddings, "photo"), photos=chosen)

    def encode_photos(self, photos: Sequence[Photo]) -> ViewVectors:
        """Encode a query of one or more photos of the same object."""
        return self._object(self._embed_photos(photos)[0], "photo")

    def encode_sketch(self, ink: Floats) -> ViewVectors:
        picture = sketch_picture(ink, stroke_width=self._parameters.stroke_width)
        return replace(self._object(self._images.embed([picture]), "sketch"), node=None)

    def encode_text(self, text: str) -> ViewVectors:
        return replace(self._object(self._texts.embed([text]), "text"), node=None)

    def _object(self, embeddings, domain):
        vectors = unit_rows(embeddings - self._vocabulary[f"{domain}_mean"])
        node = unit_rows(vectors.mean(axis=0))
        return ViewVectors(vectors, node[None], node)

    def _embed_photos(self, photos: Sequence[Photo]) -> tuple[Floats, Integers]:
        if not photos:
            raise InvalidInputError("there are no photos")
        pictures = [photo_picture(photo) for photo in photos]
        chosen = typical_pictures(pictures, count=self._parameters.photos)
        return self._images.embed(pictures[index] for index in chosen), chosen

    @cached_property
    def _images(self) -> ImageTower:
        return ImageTower(ensure_weights(self._parameters), threads=self._threads)

    @cached_property
    def _texts(self) -> TextTower:
        return TextTower(ensure_weights(self._parameters), threads=self._threads)
