"""Builds the services. Each is imported only by a process that runs it."""

from collections.abc import Mapping
from typing import Protocol

import grpc

from shapeseek.machine import usable_cores
from shapeseek.presets import DEFAULT_PRESET
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek_app.launcher.settings import Settings

type Channels = Mapping[str, grpc.Channel]


class Service(Protocol):
    def close(self) -> None: ...


def build_service(name: str, settings: Settings, channels: Channels) -> Service:
    """Build the service `name`, which reaches the others through `channels`."""
    builders = {"encoder": _encoder, "indexer": _indexer, "ranker": _ranker}
    return builders[name](settings, channels)


def _encoder(_settings: Settings, channels: Channels) -> Service:
    from shapeseek_encoder.service import EncoderService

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


def _ranker(settings: Settings, channels: Channels) -> Service:
    from shapeseek_ranker.service import RankerService

    # With the indexer in this process, more searches than cores only fight over the GIL.
    at_once = max(2, usable_cores()) if "indexer" in settings.services else None
    return RankerService(
        EncoderServiceStub(channels["encoder"]),
        IndexerServiceStub(channels["indexer"]),
        at_once=at_once,
    )
