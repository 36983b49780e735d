"""Puts the page, the API and their guards together."""

import mimetypes
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware import Middleware
from fastapi.staticfiles import StaticFiles

from shapeseek import Library
from shapeseek.errors import ShapeseekError
from shapeseek.limits import MAX_ATTACHMENTS, MAX_MODEL_BYTES, MEBIBYTE
from shapeseek.rpc.access import Tokens
from shapeseek_app.web import downloads, failures, models, searching, sessions
from shapeseek_app.web.guard import Guard
from shapeseek_app.web.metering import Metering

STATIC = Path(__file__).with_name("static")


def create_app(
    library: Library,
    *,
    allowed_hosts: Sequence[str] = (),
    read_token: str | None = None,
    write_token: str | None = None,
) -> FastAPI:
    """Make the ASGI application that serves one library.

    Args:
        library: A connection that may write. The tokens decide what each visitor may do.
        allowed_hosts: Host names to answer to besides loopback. "*" is a wildcard.
        read_token: With neither this nor `write_token`, nobody has to sign in.
    """
    tokens = Tokens(read=read_token, write=write_token)
    app = FastAPI(
        title="Shapeseek",
        version=version("shapeseek"),
        summary="Search a library of 3D models by sketch, photo, text or another model.",
        description="If the server has tokens, send one as `Authorization: Bearer TOKEN`.",
        # The interactive documentation would load its scripts from the internet.
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_MODEL_BYTES + MEBIBYTE,
        form_limits={"max_files": MAX_ATTACHMENTS + 1},
        middleware=[
            Middleware(Metering),
            Middleware(Guard, allowed_hosts=allowed_hosts, tokens=tokens),
        ],
        exception_handlers={
            ShapeseekError: failures.handle,
            RequestValidationError: failures.handle_invalid_request,
        },
        responses={"4XX": {"model": failures.Failure, "description": "The request was refused."}},
    )
    app.state.library = library
    app.state.tokens = tokens
    for routes in searching, models, downloads, sessions:
        app.include_router(routes.router, prefix="/api")
    # The Windows registry can call scripts plain text, which browsers then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
