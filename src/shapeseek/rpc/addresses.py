"""Network addresses, written "host:port" or "[IPv6 host]:port"."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import urlsplit

from shapeseek.errors import InvalidInputError

ANY_LOOPBACK_PORT = "127.0.0.1:0"

_WITH_NAME_SERVER = re.compile(r"dns://([^/]+)/(.*)")


def split_address(address: str) -> tuple[str, int]:
    """Return an address's host and port."""
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        is_bare = parts.netloc == address and "@" not in address
        if is_bare and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    shown = address.rpartition("@")[2]  # what comes before may be a password
    raise InvalidInputError(f"cannot use the address {shown!r}: give HOST:PORT and nothing more")


def check_target(target: str) -> None:
    """Refuse a server's address unless it is "host:port" or "dns://name server:port/host:port"."""
    found = _WITH_NAME_SERVER.fullmatch(target)
    for address in found.groups() if found else [target]:
        split_address(address)


def may_use_proxy(target: str) -> bool:
    """A proxy reaches neither this machine's loopback nor the caller's own name server."""
    return not (_WITH_NAME_SERVER.fullmatch(target) or is_loopback(target))


def join_address(host: str, port: int) -> str:
    """Undo `split_address`."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(address: str) -> bool:
    """Say whether only this machine can reach `address`. Names are not looked up."""
    host, _ = split_address(address)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
