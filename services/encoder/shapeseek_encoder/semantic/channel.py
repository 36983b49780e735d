"""Turn meshes, photos, sketches and text into semantic vectors that compare with each other."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from shapeseek.arrays import Arrays, Floats, unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.features import ViewVectors
from shapeseek.parameters.semantic import SemanticParameters
from shapeseek_encoder.semantic.denoising import Denoiser
from shapeseek_encoder.semantic.pictures import photo_picture, sketch_picture, typical_pictures
from shapeseek_encoder.semantic.space import Space
from shapeseek_encoder.semantic.towers import ImageTower, TextTower
from shapeseek_encoder.semantic.views import posed_views
from shapeseek_encoder.semantic.weights import ensure_weights
from shapeseek_encoder.subjects import Mesh, Photo


class SemanticEncoder:
    """Threads may share one. Each tower is loaded, and fetched if need be, when first used."""

    def __init__(self, parameters: SemanticParameters, vocabulary: Arrays, *, threads: int) -> None:
        self._parameters = parameters
        self._space = Space(vocabulary)
        self._uprightness = vocabulary["uprightness"]
        self._threads = threads

    def encode_mesh(self, mesh: Mesh) -> tuple[ViewVectors, Floats]:
        """Encode a prepared mesh in any orientation, and give the rotation that stands it up."""
        views = posed_views(mesh, self._images, self._uprightness, self._parameters)
        vectors = self._space.place(views.embeddings, "view")
        node = unit_rows(views.weights @ vectors)
        return ViewVectors(vectors, node[None], node, cameras=views.cameras), views.pose

    def encode_view_set(self, photos: Sequence[Photo]) -> ViewVectors:
        """Encode an object from a few of its photos, the most typical first."""
        if not photos:
            raise InvalidInputError("there are no photos")
        pictures = [photo_picture(photo) for photo in photos]
        chosen = typical_pictures(pictures, count=self._parameters.photos)
        vectors = self._space.place(self._images.embed(pictures[i] for i in chosen), "photo")
        node = unit_rows(vectors.mean(axis=0))
        return ViewVectors(vectors, node[None], node, photos=chosen)

    def encode_photos(self, photos: Sequence[Photo]) -> ViewVectors:
        """Encode a query of one or more photos of the same object."""
        return replace(self.encode_view_set(photos), photos=None)

    def encode_sketch(self, ink: Floats) -> ViewVectors:
        """Encode ink (H, W). A mirror image needs no row of its own: SigLIP hardly tells."""
        picture = sketch_picture(ink, stroke_width=self._parameters.stroke_width)
        vectors = self._denoise(self._space.place(self._images.embed([picture]), "sketch"))
        return ViewVectors(vectors, keys=vectors)

    def encode_text(self, text: str) -> ViewVectors:
        """Encode English words. Case, punctuation and all past the 63rd token are ignored."""
        vectors = self._space.place(self._texts.embed([text]), "text")
        return ViewVectors(vectors, keys=vectors)

    @cached_property
    def _denoise(self) -> Denoiser:
        return Denoiser.shipped()

    @cached_property
    def _images(self) -> ImageTower:
        return ImageTower(ensure_weights(self._parameters), threads=self._threads)

    @cached_property
    def _texts(self) -> TextTower:
        return TextTower(ensure_weights(self._parameters), threads=self._threads)
