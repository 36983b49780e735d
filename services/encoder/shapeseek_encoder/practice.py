"""Small queries that take the usual paths through the encoder, to warm it up."""

import io
from collections.abc import Callable, Sequence

from PIL import Image, ImageDraw

from shapeseek.presets import QueryKind
from shapeseek.v1 import features_pb2
from shapeseek.v1.encoder_pb2 import EncodeModelRequest, EncodeQueryRequest
from shapeseek.v1.library_pb2 import File, Model, Photo

_TETRAHEDRON = b"OFF 4 4 0\n0 0 0\n3 0 0\n0 2 0\n0 0 1\n3 0 2 1\n3 0 1 3\n3 1 2 3\n3 0 3 2\n"


def sketch_query(channels: Sequence[features_pb2.Channel.ValueType] = ()) -> EncodeQueryRequest:
    return EncodeQueryRequest(sketch=_ellipse(), channels=channels)


def photo_query() -> EncodeQueryRequest:
    return EncodeQueryRequest(photos=[Photo(image=_ellipse(fill="grey"))])


def text_query() -> EncodeQueryRequest:
    return EncodeQueryRequest(text="an egg")


def mesh_query() -> EncodeModelRequest:
    model = Model(mesh=File(name="tetrahedron.off", data=_TETRAHEDRON))
    return EncodeModelRequest(model=model, as_query=True)


QUERIES: dict[QueryKind, Callable[[], EncodeQueryRequest]] = {
    "sketch": sketch_query,
    "photo": photo_query,
    "text": text_query,
}


def _ellipse(fill: str | None = None) -> File:
    image = Image.new("L", (128, 128), "white")
    ImageDraw.Draw(image).ellipse((16, 32, 112, 96), fill=fill, outline="black", width=2)
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return File(data=buffer.getvalue())
