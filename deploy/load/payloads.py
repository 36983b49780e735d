"""Generated requests, all different, so that no cache answers one."""

import io
import itertools
import random
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from google.protobuf import proto
from google.protobuf.message import Message
from PIL import Image
from trimesh.exchange.stl import export_stl

from shapeseek.v1.indexer_pb2 import AddModelRequest
from shapeseek.v1.library_pb2 import File, Model, Photo
from shapeseek.v1.ranker_pb2 import SearchRequest
from shapeseek_app import demo
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.inputs import read_whole
from shapeseek_encoder.pictures import view_picture
from shapeseek_encoder.rendering.cameras import camera

ADDED_TAG = "load-test"

_SIZES = ("a", "a small", "a large", "a tall", "a low", "a wide", "a narrow", "a heavy")
_LOOKS = ("wooden", "metal", "plastic", "round", "square", "old", "modern", "plain")
_PLACES = ("", "for a kitchen", "for a workshop", "for a child", "to print", "seen from above")


def _sketches(seed: int) -> Iterator[Message]:
    for number, kind in enumerate(itertools.cycle(demo.SKETCH_KINDS), start=seed):
        yield SearchRequest(sketch=File(name="sketch.png", data=demo.sketch(kind, number)))


def _photos(seed: int) -> Iterator[Message]:
    """Shaded models, each time turned and placed anew on a tinted ground of 640 × 480."""
    rng = random.Random(seed)
    meshes = [prepare(read_whole(model)) for model in itertools.islice(_models(seed), 24)]
    views = [camera(rng.uniform(0, 360), rng.uniform(0, 40)) for _ in meshes]
    pictures = [
        Image.open(io.BytesIO(view_picture(mesh, view, size=400, lines=False)))
        for mesh, view in zip(meshes, views, strict=True)
    ]
    for picture in itertools.cycle(pictures):
        photo = Image.new("RGB", (640, 480), tuple(rng.choices(range(200, 256), k=3)))
        turned = picture.rotate(rng.uniform(-15, 15))
        photo.paste(turned, (rng.randrange(240), rng.randrange(80)), turned)
        photo.save(file := io.BytesIO(), "JPEG")
        yield SearchRequest(photos=[Photo(image=File(name="photo.jpg", data=file.getvalue()))])


def _texts(seed: int) -> Iterator[Message]:
    phrases = list(itertools.product(_SIZES, _LOOKS, demo.RECOGNISABLE_KINDS, _PLACES))
    random.Random(seed).shuffle(phrases)
    return (SearchRequest(text=" ".join(words).replace("_", " ").strip()) for words in phrases)


def _meshes(seed: int) -> Iterator[Message]:
    return (SearchRequest(mesh=model) for model in _models(seed))


def _additions(seed: int) -> Iterator[Message]:
    for model in _models(seed):
        name = f"{ADDED_TAG}/{seed}/{model.mesh.name}"
        yield AddModelRequest(name=name, model=model, tags=[ADDED_TAG])


def _models(seed: int) -> Iterator[Model]:
    for name, _, mesh in demo.generate(10**9, seed):
        yield Model(mesh=File(name=f"{name}.stl", data=export_stl(mesh)))


# For each kind, how its requests are made, and how many before they come round again. The encoder
# remembers the latest 4,096 sketches, photos and texts, and the indexer every model it holds.
_SOURCES: dict[str, tuple[Callable[[int], Iterator[Message]], int]] = {
    "sketch": (_sketches, 4_200),
    "photo": (_photos, 4_200),
    "text": (_texts, 4_200),
    "mesh": (_meshes, 112),
    "add": (_additions, 100_000),
}
KINDS = tuple(_SOURCES)


class Payloads:
    """The requests of one kind. Each run starts where the one before it stopped."""

    def __init__(self, kind: str, seed: int) -> None:
        source, self._period = _SOURCES[kind]
        self._source = source(seed)
        self._made: list[Message] = []
        self.sent = 0

    def write(self, path: Path, count: int) -> None:
        """Write the next `count` as ghz reads them. Past one period, ghz goes round by itself."""
        numbers = [(self.sent + step) % self._period for step in range(min(count, self._period))]
        self._made += itertools.islice(self._source, max(0, max(numbers) + 1 - len(self._made)))
        with path.open("wb") as file:
            for number in numbers:
                proto.serialize_length_prefixed(self._made[number], file)


@cache
def payloads(kind: str) -> Payloads:
    """The seed is new each time, since a server may remember an earlier command's requests."""
    return Payloads(kind, random.randrange(2**31))
