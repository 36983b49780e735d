"""The server's log: standard error, a line an event, with no secret in it."""

import logging
from collections.abc import Sequence

from shapeseek.secrets import without_secrets

_PACKAGES = ("", "_encoder", "_indexer", "_ranker", "_app")


def set_up_logging(secrets: Sequence[str]) -> None:
    """Log Shapeseek's own events, and other libraries' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(SecretiveFormatter(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in _PACKAGES:
        logging.getLogger(f"shapeseek{package}").setLevel(logging.INFO)


class SecretiveFormatter(logging.Formatter):
    """Hides secrets in the finished text, so that tracebacks are covered too."""

    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record), self._secrets)
