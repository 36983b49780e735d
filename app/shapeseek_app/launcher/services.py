"""Builds the services. Each is imported only by a process that runs it."""

import logging
import threading
from collections.abc import Iterable, Mapping
from typing import Protocol, runtime_checkable

import grpc

from shapeseek.errors import ShapeseekError, UnavailableError
from shapeseek.presets import DEFAULT_PRESET
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek_app.launcher.settings import Settings

logger = logging.getLogger(__name__)

Channels = Mapping[str, grpc.Channel]

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 15.0


class Service(Protocol):
    def close(self) -> None: ...


@runtime_checkable
class _Warmable(Protocol):
    def warm_up(self) -> None: ...


def build_service(name: str, settings: Settings, channels: Channels) -> Service:
    """Build the service `name`, which reaches the others through `channels`."""
    builders = {"encoder": _encoder, "indexer": _indexer, "ranker": _ranker}
    return builders[name](settings, channels)


def warm_up(services: Iterable[Service], stopping: threading.Event) -> None:
    """Have the services load what their first call would, waiting for peers that start later."""
    waiting = [service for service in services if isinstance(service, _Warmable)]
    pause = _FIRST_PAUSE_SECONDS
    while waiting and not stopping.is_set():
        try:
            waiting[0].warm_up()
        except UnavailableError as error:
            logger.info("waiting to warm up: %s", error)
            stopping.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            continue
        except ShapeseekError as error:
            logger.warning("not warmed up: %s", error)
        del waiting[0]


def _encoder(_settings: Settings, channels: Channels) -> Service:
    import cv2

    from shapeseek_encoder.service import EncoderService

    cv2.setNumThreads(1)
    return EncoderService(IndexerServiceStub(channels["indexer"]))


def _indexer(settings: Settings, channels: Channels) -> Service:
    from shapeseek_indexer.service import IndexerService
    from shapeseek_indexer.stores import embedded_stores, server_stores

    preset = settings.preset or DEFAULT_PRESET
    if servers := settings.stores:
        stores = server_stores(
            servers.qdrant,
            servers.redis,
            servers.files,
            servers.prefix,
            qdrant_api_key=servers.qdrant_api_key,
            redis_password=servers.redis_password,
            ca_file=servers.ca_file,
        )
    else:
        assert settings.library is not None
        stores = embedded_stores(settings.library)
    return IndexerService(stores, EncoderServiceStub(channels["encoder"]), default_preset=preset)


def _ranker(_settings: Settings, channels: Channels) -> Service:
    from shapeseek_ranker.service import RankerService

    return RankerService(
        EncoderServiceStub(channels["encoder"]), IndexerServiceStub(channels["indexer"])
    )
