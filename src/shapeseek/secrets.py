"""Keeps tokens and passwords out of messages."""

import re
from collections.abc import Iterable

_HIDDEN = "***"
# Up to the last "@", since people paste passwords into URLs without escaping them.
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*(?=@)|([?&]password=)[^\s&]*")


def without_password(text: str) -> str:
    """Hide the password of a URL, or of every URL in a message."""
    return _URL_PASSWORD.sub(rf"\1\2{_HIDDEN}", text)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Hide each of `secrets`, and the passwords of URLs."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return without_password(text)
