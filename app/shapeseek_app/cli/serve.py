"""`shapeseek serve` and `shapeseek stop`."""

import secrets
import webbrowser
from pathlib import Path
from typing import Any

import click

from shapeseek import local
from shapeseek.errors import InvalidInputError
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.addresses import ANY_LOOPBACK_PORT
from shapeseek.rpc.tls import Identity
from shapeseek_app.cli.options import PRESET
from shapeseek_app.launcher.settings import (
    DEFAULT_LISTEN,
    DEFAULT_WEB_LISTEN,
    GRPC_SERVICES,
    SERVICES,
    Settings,
    StoreServers,
)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


def _setting(name: str, metavar: str | None, text: str, **options: Any) -> Any:
    """An option that can also be set by the SHAPESEEK_ variable of the same name."""
    variable = f"SHAPESEEK_{name.upper().replace('-', '_')}"
    return click.option(
        f"--{name}", metavar=metavar, help=text, envvar=variable, show_default=True, **options
    )


_library = _setting("library", "DIR", "The library's folder.", type=_FOLDER)


@click.command(epilog="Each option can also be set as a variable, such as SHAPESEEK_WRITE_TOKEN.")
@click.argument("services", nargs=-1, type=click.Choice(SERVICES))
@_library
@_setting("qdrant", "URL", "Keep vectors in this Qdrant server.")
@_setting("redis", "URL", "Keep the catalogue and the inverted files in this Redis server.")
@_setting("files", "URL", "With those two: a folder or an s3:// URL for pictures and uploads.")
@_setting("prefix", "NAME", "Sets apart libraries that share those servers.", default="shapeseek")
@_setting("qdrant-api-key", "SECRET", "Qdrant's API key.")
@_setting("redis-password", "SECRET", "Redis's password.")
@_setting("preset", None, "For a library created without naming a preset.", type=PRESET)
@_setting("listen", "HOST:PORT", "Where to serve gRPC.", default=DEFAULT_LISTEN)
@_setting("web-listen", "HOST:PORT", "Where to serve the page.", default=DEFAULT_WEB_LISTEN)
@_setting("health-listen", "HOST:PORT", "A port for health checks alone, without TLS or a token.")
@_setting("allowed-hosts", "NAMES", "The page's host names besides loopback, with commas between.")
@_setting("encoder", "HOST:PORT", "The encoder, if it runs elsewhere.")
@_setting("indexer", "HOST:PORT", "The indexer, if it runs elsewhere.")
@_setting("ranker", "HOST:PORT", "The ranker, if it runs elsewhere.")
@_setting("read-token", "SECRET", "Lets a caller search and read.")
@_setting("write-token", "SECRET", "Lets a caller change the library too.")
@_setting("tls-certificate", "FILE", "Serve with TLS, and call peers with it.", type=_FILE)
@_setting("tls-key", "FILE", "The certificate's private key.", type=_FILE)
@_setting("tls", None, "Call peers with TLS.", is_flag=True)
@_setting("tls-ca", "FILE", "Call peers with TLS; check them and the stores by this.", type=_FILE)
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
        listen=options["listen"],
        web_listen=options["web_listen"],
        health_listen=options["health_listen"],
        allowed_hosts=tuple((options["allowed_hosts"] or "").replace(",", " ").split()),
        tokens=Tokens(_secret(options["read_token"]), _secret(options["write_token"])),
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
        qdrant_api_key=_secret(options["qdrant_api_key"]),
        redis_password=_secret(options["redis_password"]),
        ca_file=options["tls_ca"],
    )


def _identity(certificate: Path | None, key: Path | None) -> Identity | None:
    if certificate and key:
        return Identity(certificate, key)
    if certificate or key:
        raise InvalidInputError("TLS needs both --tls-certificate and --tls-key")
    return None


def _secret(value: str | None) -> str | None:
    """Drop the line end that a secret keeps when it is made from a file."""
    return (value or "").strip("\r\n") or None
