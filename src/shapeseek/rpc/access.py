"""Tokens, and what each lets a caller do."""

import hmac
from dataclasses import dataclass, field
from enum import IntEnum

from shapeseek.errors import InvalidInputError
from shapeseek.rpc.addresses import is_loopback


class Access(IntEnum):
    """Each level includes those below it."""

    NONE = 0
    READ = 1
    WRITE = 2
    # May also name paths on the server's machine.
    LOCAL = 3


@dataclass(frozen=True)
class Tokens:
    """A server's tokens. With neither `read` nor `write`, anybody may read and write."""

    read: str | None = field(default=None, repr=False)
    write: str | None = field(default=None, repr=False)
    local: str | None = field(default=None, repr=False)

    @property
    def required(self) -> bool:
        return bool(self.read or self.write)

    def access_of(self, authorization: str) -> Access:
        """Return what the value of an authorization header allows."""
        scheme, _, offered = authorization.partition(" ")
        levels = {Access.LOCAL: self.local, Access.WRITE: self.write, Access.READ: self.read}
        if scheme.lower() == "bearer":
            for access, token in levels.items():
                if token and hmac.compare_digest(offered.encode(), token.encode()):
                    return access
        return Access.NONE if self.required else Access.WRITE


def check_exposure(address: str, tokens: Tokens) -> None:
    """Refuse to listen beyond this machine without a token."""
    if not (is_loopback(address) or tokens.required):
        raise InvalidInputError(
            f"other machines can reach {address}, so it needs a token: "
            "set SHAPESEEK_WRITE_TOKEN, SHAPESEEK_READ_TOKEN or both"
        )


def check_token(token: str) -> None:
    """Refuse a token that cannot travel in a header, without repeating it."""
    if not all("!" <= character <= "~" for character in token):
        raise InvalidInputError("a token may hold only ASCII letters, digits and punctuation")
