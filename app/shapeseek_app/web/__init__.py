"""The web page and its JSON API: a thin client of the gRPC services."""

from shapeseek_app.web.app import create_app

__all__ = ["create_app"]
