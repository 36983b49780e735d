"""What a tag may be."""

import unicodedata
from collections.abc import Iterable

from shapeseek.errors import InvalidInputError
from shapeseek.limits import check_limit

_MAX_TAG_CHARACTERS = 256


def checked_tags(tags: Iterable[str]) -> set[str]:
    """Give tags as they are stored: in NFC, without spaces around them."""
    clean = {unicodedata.normalize("NFC", tag).strip() for tag in tags}
    for tag in clean:
        check_limit("a tag", len(tag), _MAX_TAG_CHARACTERS, "characters")
        if not tag or any(unicodedata.category(character) == "Cc" for character in tag):
            raise InvalidInputError(f"the tag {tag!r} is empty or has control characters")
    return clean
