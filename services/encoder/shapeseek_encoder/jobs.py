"""What the encoder's workers do with model files. Each job takes and gives messages."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from shapeseek.errors import InvalidInputError
from shapeseek.formats import extension
from shapeseek.v1 import encoder_pb2, library_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek.wire import pack_camera, pack_features, unpack_camera
from shapeseek_encoder import pictures
from shapeseek_encoder.channels import Channels
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.inputs import read_parts, read_view_set, read_whole
from shapeseek_encoder.shape.preview import preview
from shapeseek_encoder.shape.signature import signature
from shapeseek_encoder.subjects import Mesh

_VIEW_SIZES = range(16, 2049)


def encode_model(
    artifact: bytes, request: encoder_pb2.EncodeModelRequest, threads: int = 1
) -> encoder_pb2.EncodeModelResponse:
    """Encode a mesh file or a view set with the vocabulary in `artifact`."""
    channels, model = _channels(artifact, threads), request.model
    if not model.HasField("mesh"):
        return _encode_view_set(channels, model)
    if request.as_query:
        features, _ = channels.encode_mesh(prepare(read_whole(model)))
        parts = [encoder_pb2.EncodedPart(features=pack_features(features))]
    else:
        file_format = extension(model.mesh.name).lstrip(".")
        parts = [_encode_part(channels, *part, file_format) for part in read_parts(model)]
    return encoder_pb2.EncodeModelResponse(parts=parts)


def render_view(request: encoder_pb2.RenderViewRequest) -> encoder_pb2.RenderViewResponse:
    size = request.size or pictures.THUMBNAIL_SIZE
    if size not in _VIEW_SIZES:
        raise InvalidInputError(f"a view is {_VIEW_SIZES[0]} to {_VIEW_SIZES[-1]} pixels wide")
    view = unpack_camera(request.camera)
    png = pictures.view_picture(_prepared(request.mesh), view, size=size, lines=request.lines)
    return encoder_pb2.RenderViewResponse(png=png)


def compare_shapes(request: encoder_pb2.CompareShapesRequest) -> encoder_pb2.CompareShapesResponse:
    from shapeseek_encoder.shape.compare import compare  # trimesh is slow to import

    match = compare(_prepared(request.first), _prepared(request.second))
    if match is None:
        return encoder_pb2.CompareShapesResponse(same=False)
    return encoder_pb2.CompareShapesResponse(same=True, **vars(match))


@lru_cache(maxsize=2)  # a library has two vocabularies while it is rebuilt
def _channels(artifact: bytes, threads: int) -> Channels:
    return Channels(Vocabulary.from_artifact(artifact), threads=threads)


def _prepared(file: library_pb2.File) -> Mesh:
    return prepare(read_whole(library_pb2.Model(mesh=file)))


def _encode_part(
    channels: Channels, part: str, original: Mesh, file_format: str
) -> encoder_pb2.EncodedPart:
    mesh = prepare(original)
    features, pose = channels.encode_mesh(mesh)
    view = pictures.thumbnail_camera(pose)
    low, high = original.vertices.min(axis=0), original.vertices.max(axis=0)
    return encoder_pb2.EncodedPart(
        part=part,
        features=pack_features(replace(features, shape=signature(mesh))),
        facts=library_pb2.Facts(
            format=file_format,
            triangles=len(original.faces) // 4**original.subdivisions,
            extents=(high - low).tolist(),
            centre=((low + high) / 2).tolist(),
            thumbnail_view=library_pb2.View(camera=pack_camera(view)),
        ),
        thumbnail=pictures.mesh_thumbnail(mesh, view),
        preview=preview(mesh),
    )


def _encode_view_set(
    channels: Channels, model: library_pb2.Model
) -> encoder_pb2.EncodeModelResponse:
    photos, unreadable = read_view_set(model.photos)
    features, featureless = channels.encode_view_set(list(photos.values()))
    positions = np.array(list(photos))
    shown = int(positions[0])
    if features.semantic and features.semantic.photos is not None:
        chosen = positions[features.semantic.photos]
        features = replace(features, semantic=replace(features.semantic, photos=chosen))
        shown = int(chosen[0])
    part = encoder_pb2.EncodedPart(
        features=pack_features(features),
        facts=library_pb2.Facts(
            format="views",
            photos=[photo.image.name for photo in model.photos],
            thumbnail_view=library_pb2.View(photo=shown),
        ),
        thumbnail=pictures.photo_thumbnail(photos[shown]),
    )
    return encoder_pb2.EncodeModelResponse(parts=[part], warnings=unreadable + featureless)
