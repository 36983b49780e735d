"""Takes a process from started to ready, whatever order its peers and stores start in.

Only ready replicas get calls, so the order of waiting must not form a circle. An indexer waits for
its stores, an encoder for an indexer, and then the library can be created. Rankers and pages wait
for that.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from shapeseek.errors import ShapeseekError
from shapeseek.presets import DEFAULT_PRESET, Preset, preset_named
from shapeseek.v1 import indexer_pb2, ranker_pb2
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub
from shapeseek_app.launcher.services import Channels, Service
from shapeseek_app.launcher.settings import Settings

logger = logging.getLogger(__name__)


_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5.0
_WATCH_SECONDS = 0.5


@runtime_checkable
class _Warmable(Protocol):
    def warm_up(self) -> None: ...


@runtime_checkable
class _FullyWarmable(Protocol):
    def warm_up_fully(self) -> None: ...


@dataclass(frozen=True)
class Readiness:
    """Reaches the services through `channels`, and reports to `set_ready`."""

    settings: Settings
    channels: Channels
    set_ready: Callable[[bool], None]
    stopping: threading.Event

    def attain(self, services: Sequence[Service]) -> None:
        """Return once all is warm, or the process stops. Without a library, that can take days."""
        warmable = [service for service in services if isinstance(service, _Warmable)]
        try:
            if self.settings.idle_seconds is None:
                for service in warmable:
                    self._patiently(service.warm_up)
                self._warm_library(self._patiently(self._preset) or self._await_library(), services)
            else:  # the command that started it loads the rest, and reports any trouble
                for service in warmable:
                    with suppress(ShapeseekError):
                        service.warm_up()
            self._declare_ready()
        except Exception:
            if not self.stopping.is_set():
                logger.exception("warming up failed")

    def _await_library(self) -> Preset:
        settings = self.settings
        if settings.create and self._runs("encoder"):
            self._patiently(self._fetch_weights)
        makers = ("encoder", "indexer")
        if not settings.create or sum(map(self._runs, makers)) == 1:
            self._declare_ready()
        if settings.create and self._runs("indexer"):
            self._patiently(self._create)
        while not (preset := self._patiently(self._preset)):
            self._pause(_WATCH_SECONDS)
        if preset.semantic and self._runs("encoder"):
            self.set_ready(False)
        return preset

    def _warm_library(self, preset: Preset, services: Sequence[Service]) -> None:
        if self._runs("indexer") and self.settings.preset not in (None, preset.name):
            logger.warning("the library has the preset %s, so --preset is ignored", preset.name)
        for service in services:
            if isinstance(service, _FullyWarmable):
                self._patiently(service.warm_up_fully)
        if self._runs("ranker"):
            self._patiently(self._practise_searching)
        logger.info("warmed up for the preset %s", preset.name)

    def _preset(self) -> Preset | None:
        name = self._indexer.GetLibrary(indexer_pb2.GetLibraryRequest()).generation.preset
        return preset_named(name) if name else None

    def _create(self) -> None:
        """An empty recipe takes the indexer's preset, and accepts a library that is there first."""
        generation = self._indexer.CreateLibrary(iter(())).generation
        logger.info("the library exists now, with the preset %s", generation.preset)

    def _fetch_weights(self) -> None:
        from shapeseek_encoder.semantic.weights import ensure_weights

        if semantic := preset_named(self.settings.preset or DEFAULT_PRESET).semantic:
            ensure_weights(semantic)

    def _practise_searching(self) -> None:
        ranker = RankerServiceStub(self.channels["ranker"])
        for entry in self._indexer.ListEntries(indexer_pb2.ListEntriesRequest(page_size=1)).entries:
            ranker.Search(ranker_pb2.SearchRequest(like=entry.name))

    @property
    def _indexer(self) -> IndexerServiceStub:
        return IndexerServiceStub(self.channels["indexer"])

    def _runs(self, service: str) -> bool:
        return service in self.settings.services

    def _declare_ready(self) -> None:
        self.set_ready(True)
        logger.info("ready")

    def _patiently[Result](self, step: Callable[[], Result]) -> Result:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return step()
            except ShapeseekError as error:
                if not self.stopping.is_set():
                    logger.info("waiting to warm up: %s", error)
            self._pause(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise InterruptedError
