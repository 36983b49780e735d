"""An encoder whose features are random numbers seeded by the model, for tests of the indexer.

A mesh file's text is read as objects between "|", each "name=text" if there are several. The text
"broken" cannot be read, and objects with the same text before any "~" get the same features.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from shapeseek.arrays import unit_rows
from shapeseek.errors import InvalidInputError
from shapeseek.features import Features, ViewVectors, Words
from shapeseek.formats import extension
from shapeseek.v1 import encoder_pb2 as pb
from shapeseek.v1 import features_pb2
from shapeseek.v1.library_pb2 import Facts, File, Model
from shapeseek.wire import pack_features


def mesh(text: str, name: str = "model.stl") -> Model:
    return Model(mesh=File(name=name, data=text.encode()))


def features_of(text: str, vocabulary: str, *, with_contour: bool = True) -> features_pb2.Features:
    seed = hashlib.sha256(f"{vocabulary} {text.partition('~')[0]}".encode()).digest()
    random = np.random.default_rng(list(seed))
    # The length of the vectors depends on the vocabulary, as it does between real presets.
    vectors = unit_rows(random.normal(size=(6, 8 + int(vocabulary[0], 16))))
    words = random.choice(40, size=6, replace=False)
    terms = np.column_stack([words % 2, words // 2])
    return pack_features(
        Features(
            contour=ViewVectors(vectors, vectors[:3], node=vectors[5]) if with_contour else None,
            semantic=ViewVectors(vectors[:, :4], keys=vectors[:1, :4]),
            words=Words(terms, np.ones(6, int), terms, random.uniform(0.1, 1, 6)),
        )
    )


class FakeEncoder:
    """Stands in for EncoderServiceStub. `on_encode` is called with the text of each model."""

    def __init__(self) -> None:
        self.encoded: list[str] = []
        self.on_encode: Callable[[str], None] = lambda text: None

    def MakeVocabulary(self, requests: Iterable[Any]) -> pb.MakeVocabularyResponse:
        recipe = pb.VocabularyRecipe.FromString(b"".join(each.chunk for each in requests))
        artifact = f"{recipe.preset} fitted on {len(recipe.samples)} with seed {recipe.seed}"
        return pb.MakeVocabularyResponse(preset=recipe.preset, artifact=artifact.encode())

    def EncodeModelChunks(self, requests: Iterable[Any]) -> pb.EncodeModelChunksResponse:
        request = pb.EncodeModelRequest.FromString(b"".join(each.chunk for each in requests))
        model, vocabulary = request.model, request.vocabulary
        text = (model.photos[0].image if model.photos else model.mesh).data.decode()
        self.encoded.append(text)
        self.on_encode(text)
        if text == "broken":
            raise InvalidInputError(f"{model.mesh.name} has no triangles")
        objects = [each.rpartition("=") for each in text.split("|")]
        parts = [_part(model, name, body, vocabulary) for name, _, body in objects]
        return pb.EncodeModelChunksResponse(result=pb.EncodeModelResponse(parts=parts))


def _part(model: Model, name: str, text: str, vocabulary: str) -> pb.EncodedPart:
    part = pb.EncodedPart(
        part=name,
        features=features_of(text, vocabulary, with_contour=not model.photos),
        facts=Facts(format="views"),
        thumbnail=f"thumbnail of {text}".encode(),
    )
    if not model.photos:
        kind = extension(model.mesh.name)[1:]
        part.facts.CopyFrom(Facts(format=kind, triangles=len(text), extents=[1, len(text) / 2, 1]))
        part.preview = f"preview of {text}".encode()
    return part
