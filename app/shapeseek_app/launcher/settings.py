"""What a serving process runs, where it keeps its data and who may reach it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_QUEUED_REQUESTS
from shapeseek.presets import preset_named
from shapeseek.rpc.access import Tokens, check_exposure, check_token
from shapeseek.rpc.addresses import check_target, split_address
from shapeseek.rpc.tls import Identity, Trust

type LogFormat = Literal["text", "json"]

GRPC_SERVICES = ("encoder", "indexer", "ranker")
SERVICES = (*GRPC_SERVICES, "web")
DEFAULT_LISTEN = "127.0.0.1:8471"
DEFAULT_WEB_LISTEN = "127.0.0.1:8470"

_CALLS = {
    "encoder": ("indexer",),
    "indexer": ("encoder",),
    "ranker": ("encoder", "indexer"),
    "web": GRPC_SERVICES,
}


@dataclass(frozen=True)
class StoreServers:
    """Where a library lives in server mode. URLs can hold passwords, so none is shown."""

    qdrant: str = field(repr=False)
    redis: str = field(repr=False)
    files: str | None = field(repr=False)
    prefix: str
    qdrant_api_key: str | None = field(default=None, repr=False)
    redis_password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one process. docs/server.md describes each."""

    services: tuple[str, ...] = SERVICES
    # An indexer needs one of these two.
    library: Path | None = None
    stores: StoreServers | None = None
    preset: str | None = None
    create: bool = False

    listen: str = DEFAULT_LISTEN
    web_listen: str = DEFAULT_WEB_LISTEN
    health_listen: str | None = None
    metrics_listen: str | None = None
    log_format: LogFormat = "text"
    queue: int = MAX_QUEUED_REQUESTS
    allowed_hosts: tuple[str, ...] = ()
    tokens: Tokens = field(default_factory=Tokens)
    identity: Identity | None = None

    # The addresses of services that run elsewhere, and how to check their certificates.
    peers: Mapping[str, str] = field(default_factory=dict)
    peer_tls: Trust = False

    # Set for a server started on demand, which exits after this long without a call.
    idle_seconds: float | None = None

    def __post_init__(self) -> None:
        for address in filter(None, [self.health_listen, self.metrics_listen]):
            split_address(address)
        if self.create and self.preset and preset_named(self.preset).fitted_on_library:
            raise InvalidInputError(
                f"--create cannot make a {self.preset} library, which is fitted on its first "
                f"models: use `shapeseek index --preset {self.preset}`"
            )
        self._check_peers()
        self._check_tokens()

    @property
    def secrets(self) -> list[str]:
        """The values that must never reach a log."""
        values = [self.tokens.read, self.tokens.write]
        if self.stores:
            values += [self.stores.qdrant_api_key, self.stores.redis_password]
        return [value for value in values if value]

    def _check_peers(self) -> None:
        for target in self.peers.values():
            check_target(target)
        for service in self.services:
            for needed in _CALLS[service]:
                if needed not in (*self.services, *self.peers):
                    raise InvalidInputError(
                        f"{service} needs the {needed}: serve it too, or give --{needed} HOST:PORT"
                    )

    def _check_tokens(self) -> None:
        check_token(self.tokens.read or "")
        check_token(self.tokens.write or "")
        if self.tokens.read and self.tokens.read == self.tokens.write:
            raise InvalidInputError("the read token and the write token must differ")
        check_exposure(self.listen, self.tokens)
        if "web" in self.services:
            check_exposure(self.web_listen, self.tokens)
