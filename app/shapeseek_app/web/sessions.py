"""Signing in: a browser trades a token for a cookie that its scripts cannot read."""

import hmac
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response

from shapeseek.errors import UnauthenticatedError
from shapeseek.rpc.access import Access, Tokens

# Anybody may call these routes, so they take far less than an upload.
router = APIRouter(tags=["session"], max_body_size=16_384)


@router.post("/session", status_code=HTTPStatus.NO_CONTENT)
def sign_in(token: Annotated[str, Body(embed=True)], request: Request, response: Response) -> None:
    """Set a cookie that allows what the token allows, until the browser closes."""
    if not token.isascii() or not request.app.state.tokens.access_of(f"Bearer {token}"):
        raise UnauthenticatedError("that is not a token of this library")
    # Behind a proxy that ends TLS, only the browser knows the scheme.
    over_tls = request.headers.get("Origin", str(request.url)).startswith("https:")
    response.set_cookie(
        _cookie_name(request), _cookie_for(token), httponly=True, samesite="strict", secure=over_tls
    )


@router.delete("/session", status_code=HTTPStatus.NO_CONTENT)
def sign_out(request: Request, response: Response) -> None:
    """Remove the cookie."""
    response.delete_cookie(_cookie_name(request))


def access_of(request: Request, tokens: Tokens) -> Access:
    """Return what a request's token or cookie allows."""
    cookies = Tokens(
        read=tokens.read and _cookie_for(tokens.read),
        write=tokens.write and _cookie_for(tokens.write),
    )
    return max(
        tokens.access_of(request.headers.get("Authorization", "")),
        cookies.access_of(f"Bearer {request.cookies.get(_cookie_name(request), '')}"),
    )


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and each port may serve another library."""
    return f"shapeseek{request.url.port or ''}"


def _cookie_for(token: str) -> str:
    """Any replica can check this, and it does not give away the token, which also opens gRPC."""
    return hmac.new(token.encode(), b"shapeseek session", "sha256").hexdigest()
