"""`shapeseek serve` and `shapeseek stop`."""

import secrets
import webbrowser
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from shapeseek import local
from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_QUEUED_REQUESTS
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.addresses import ANY_LOOPBACK_PORT
from shapeseek.rpc.tls import Identity
from shapeseek_app.cli.options import PATH, PRESET, setting
from shapeseek_app.launcher.settings import (
    DEFAULT_LISTEN,
    DEFAULT_WEB_LISTEN,
    GRPC_SERVICES,
    SERVICES,
    LogFormat,
    Settings,
    StoreServers,
)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _without_line_end(secret: str) -> str:
    """A secret that is made from a file often keeps the file's line end."""
    return secret.strip("\r\n")


_library = setting("library", "The library's folder.", metavar="DIR", type=PATH)
_log_format = setting(
    "log-format",
    "As json, the log also has a line for every call.",
    type=click.Choice(get_args(LogFormat.__value__)),
    default="text",
)
_queue = setting(
    "queue",
    "How many reads, and how many writes, may wait.",
    metavar="CALLS",
    type=click.IntRange(0),
    default=MAX_QUEUED_REQUESTS,
    show_default=True,
)
_address = partial(setting, metavar="HOST:PORT", show_default=True)
_url = partial(setting, metavar="URL")
_secret = partial(setting, metavar="SECRET", type=_without_line_end)


@click.command()
@click.argument("services", nargs=-1, type=click.Choice(SERVICES))
@_library
@_url("qdrant", "Keep vectors in this Qdrant server. Give its gRPC port, usually 6334.")
@_url("redis", "Keep the catalogue and the inverted files in this Redis server.")
@_url("files", "With those two: a folder or an s3:// URL for pictures and uploads.")
@setting("prefix", "Sets apart libraries that share servers.", metavar="NAME", default="shapeseek")
@_secret("qdrant-api-key", "Qdrant's API key.")
@_secret("redis-password", "Redis's password.")
@setting("preset", "For a library that is created without naming one.", type=PRESET)
@setting("create", "Create the library at start, if there is none.", is_flag=True)
@_address("listen", "Where to serve gRPC.", default=DEFAULT_LISTEN)
@_address("web-listen", "Where to serve the page.", default=DEFAULT_WEB_LISTEN)
@_address("health-listen", "A port for health checks alone, without TLS or a token.")
@_address("metrics-listen", "A port for Prometheus to scrape, without TLS or a token.")
@_log_format
@_queue
@setting("allowed-hosts", "The page's host names besides loopback.", metavar="NAME,...")
@_address("encoder", "The encoder, if it runs elsewhere.")
@_address("indexer", "The indexer, if it runs elsewhere.")
@_address("ranker", "The ranker, if it runs elsewhere.")
@_secret("read-token", "Lets a caller search and read.")
@_secret("write-token", "Lets a caller change the library too.")
@setting("tls-certificate", "Serve with TLS, and call peers with it.", type=_FILE)
@setting("tls-key", "The certificate's private key.", type=_FILE)
@setting("tls", "Call peers with TLS.", is_flag=True)
@setting("tls-ca", "Call peers with TLS; trust this authority for them and the stores.", type=_FILE)
def serve(services: tuple[str, ...], **options: Any) -> None:
    """Run the services and the page: all of them, or those named."""
    from shapeseek_app.launcher import process

    process.serve(settings_from(services or SERVICES, options))


@click.command()
@_library
def stop(library: Path | None) -> None:
    """Stop the process that serves a library folder."""
    was_served = local.stop(library or local.default_folder())
    click.echo("Stopped." if was_served else "The library is not being served.")


def serve_page(folder: Path, *, open_browser: bool) -> None:
    """Serve a library and its page on free ports, for this user alone, until Ctrl-C."""
    from shapeseek_app.launcher import process

    token = secrets.token_urlsafe()

    def announce(url: str) -> None:
        link = f"{url}#token={token}"
        click.echo(f"Open {link}\nPress Ctrl-C to stop.")
        if open_browser:
            webbrowser.open(link)

    settings = Settings(
        library=folder,
        listen=ANY_LOOPBACK_PORT,
        web_listen=ANY_LOOPBACK_PORT,
        tokens=Tokens(write=token),
    )
    process.serve(settings, announce)


def settings_from(services: tuple[str, ...], options: dict[str, Any]) -> Settings:
    """Turn the options of `serve` into settings."""
    stores = _store_servers(options) if "indexer" in services else None
    is_embedded = "indexer" in services and stores is None
    identity = _identity(options["tls_certificate"], options["tls_key"])
    return Settings(
        services=services,
        library=(options["library"] or local.default_folder()) if is_embedded else None,
        stores=stores,
        preset=options["preset"],
        create=options["create"],
        listen=options["listen"],
        web_listen=options["web_listen"],
        health_listen=options["health_listen"],
        metrics_listen=options["metrics_listen"],
        log_format=options["log_format"],
        queue=options["queue"],
        allowed_hosts=tuple((options["allowed_hosts"] or "").replace(",", " ").split()),
        tokens=Tokens(options["read_token"], options["write_token"]),
        identity=identity,
        peers={name: options[name] for name in GRPC_SERVICES if options[name]},
        peer_tls=options["tls_ca"] or options["tls"] or identity is not None,
    )


def _store_servers(options: dict[str, Any]) -> StoreServers | None:
    if not (options["qdrant"] or options["redis"] or options["files"]):
        return None
    if not (options["qdrant"] and options["redis"]):
        raise InvalidInputError("server mode needs both --qdrant and --redis")
    if options["library"]:
        raise InvalidInputError("give either --library, or --qdrant and --redis")
    return StoreServers(
        qdrant=options["qdrant"],
        redis=options["redis"],
        files=options["files"],
        prefix=options["prefix"],
        qdrant_api_key=options["qdrant_api_key"],
        redis_password=options["redis_password"],
        ca_file=options["tls_ca"],
    )


def _identity(certificate: Path | None, key: Path | None) -> Identity | None:
    if certificate and key:
        return Identity(certificate, key)
    if certificate or key:
        raise InvalidInputError("TLS needs both --tls-certificate and --tls-key")
    return None
