"""Encoding one picture as a query, from a thumbnail to a phone's photo."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.speed.bench import Bench, served
from benchmarks.speed.measuring import PeakMemory, heading, milliseconds, row, server_of
from shapeseek import local
from shapeseek.rpc.channels import open_channel
from shapeseek.v1.encoder_pb2 import EncodeQueryRequest
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.library_pb2 import File, Photo

_SIZES = ((128, 128), (384, 384), (1024, 1024), (4000, 3000))
_PICTURES = 5

type Size = tuple[int, int]


def run(bench: Bench) -> None:
    kinds: dict[str, tuple[str, Callable[[Path, Size], EncodeQueryRequest]]] = {
        "Sketch, PNG": ("sketch", _drawn_on_screen),
        "Sketch on paper, JPEG": ("sketch", _drawn_on_paper),
        "Photo, JPEG": ("photo", _photographed),
    }
    sizes = (f"{width:,} × {height:,}" for width, height in _SIZES)
    heading("Encoding one picture in classic, by gRPC: median ms", "Picture", *sizes, "Peak MB")
    with bench.scratch() as folder, served(folder, "classic"):
        connection = local.attach(folder)
        with open_channel(connection.address, token=connection.token) as channel:
            encode = EncoderServiceStub(channel).EncodeQuery
            for title, (kind, make) in kinds.items():
                paths = [getattr(query, kind) for query in bench.queries(kind, _PICTURES)]
                requests = [[make(path, size) for path in paths] for size in _SIZES]
                encode(requests[0][0])
                with PeakMemory(server_of(folder)) as memory:
                    times = [np.median(milliseconds(encode, each)) for each in requests]
                row(title, *times, memory.peak)


def _drawn_on_screen(path: Path, size: Size) -> EncodeQueryRequest:
    """As the page's canvas is exported: opaque RGBA."""
    return EncodeQueryRequest(sketch=_saved(_resized(path, size).convert("RGBA"), "PNG"))


def _drawn_on_paper(path: Path, size: Size) -> EncodeQueryRequest:
    light = np.linspace(0.9, 0.6, size[0], dtype=np.float32)[:, None] * np.float32([1, 0.95, 0.85])
    grain = 2 * np.random.default_rng(0).standard_normal((size[1], size[0], 1), np.float32)
    pixels = (np.asarray(_resized(path, size)) * light + grain).clip(0, 255).astype(np.uint8)
    return EncodeQueryRequest(sketch=_saved(Image.fromarray(pixels), "JPEG"))


def _photographed(path: Path, size: Size) -> EncodeQueryRequest:
    return EncodeQueryRequest(photos=[Photo(image=_saved(_resized(path, size), "JPEG"))])


def _resized(path: Path, size: Size) -> Image.Image:
    return Image.open(path).convert("RGB").resize(size, Image.Resampling.BILINEAR)


def _saved(image: Image.Image, file_format: str) -> File:
    buffer = io.BytesIO()
    image.save(buffer, file_format, quality=90, compress_level=1)
    return File(data=buffer.getvalue())
