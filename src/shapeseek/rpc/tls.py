"""Certificates for gRPC. They are checked here, because gRPC does not say what is wrong."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc

from shapeseek.errors import InvalidInputError

# False for no TLS, True to trust the public authorities, or a PEM file of the ones to trust.
type Trust = bool | str | os.PathLike[str]


@dataclass(frozen=True)
class Identity:
    """A server's certificate chain and its private key, as PEM files."""

    certificate: Path
    key: Path


def server_credentials(identity: Identity) -> grpc.ServerCredentials:
    """Load the credentials that a server presents."""
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(identity.certificate, identity.key, password="")
    except OSError as error:
        raise InvalidInputError(
            f"{identity.certificate} and {identity.key} are not a PEM certificate "
            f"and its unencrypted key: {error}"
        ) from None
    pair = (identity.key.read_bytes(), identity.certificate.read_bytes())
    return grpc.ssl_server_credentials([pair])


def channel_credentials(trust: Trust) -> grpc.ChannelCredentials:
    """Load the credentials by which a client checks a server."""
    if isinstance(trust, bool):
        return grpc.ssl_channel_credentials()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(trust)
    except OSError as error:
        raise InvalidInputError(f"{trust} is not a PEM certificate: {error}") from None
    return grpc.ssl_channel_credentials(Path(trust).read_bytes())
