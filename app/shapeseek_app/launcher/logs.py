"""The server's log: standard error, a line an event, with no secret in it."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from shapeseek.rpc.calls import current_request_id
from shapeseek.secrets import without_secrets
from shapeseek.telemetry import CALL_LOG
from shapeseek_app.launcher.settings import LogFormat

_PACKAGES = ("", "_encoder", "_indexer", "_ranker", "_app")


def set_up_logging(secrets: Sequence[str], log_format: LogFormat) -> None:
    """Log Shapeseek's own events, and other libraries' warnings. As JSON, log every call too."""
    handler = logging.StreamHandler()
    handler.setFormatter((JsonFormatter if log_format == "json" else SecretiveFormatter)(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in _PACKAGES:
        logging.getLogger(f"shapeseek{package}").setLevel(logging.INFO)
    CALL_LOG.setLevel(logging.INFO if log_format == "json" else logging.WARNING)


class SecretiveFormatter(logging.Formatter):
    """Hides secrets in the finished text, so that tracebacks are covered too."""

    layout = "%(asctime)s %(levelname)s %(message)s"

    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__(self.layout)
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record), self._secrets)


class JsonFormatter(SecretiveFormatter):
    """An object a line. Secrets are hidden first, since escaping would disguise them."""

    layout = "%(message)s"

    def format(self, record: logging.LogRecord) -> str:
        event = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": super().format(record),
        }
        if request_id := current_request_id.get():
            event["request_id"] = request_id
        return json.dumps(event | getattr(record, "fields", {}))
