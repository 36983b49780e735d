"""Network addresses, written "host:port" or "[IPv6 host]:port"."""

import ipaddress
from urllib.parse import urlsplit

from shapeseek.errors import InvalidInputError

ANY_LOOPBACK_PORT = "127.0.0.1:0"


def split_address(address: str) -> tuple[str, int]:
    """Return an address's host and port."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port is not None and parts.netloc == address:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InvalidInputError(f"{address!r} is not an address of the form HOST:PORT")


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
