"""Names of entries, and the words that text is matched by."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable

from shapeseek.errors import InvalidInputError
from shapeseek.formats import MESH_EXTENSIONS, extension
from shapeseek.limits import check_limit

_MAX_NAME_CHARACTERS = 32_767  # the longest path on Windows

_ESCAPES = re.compile(r"^([A-Za-z]:)?[/\\]|(^|[/\\])\.\.($|[/\\])|\0")
_CAMEL_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Chinese and Japanese are written without spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\d+|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_STOP_WORDS = frozenset({"a", "an", "and", "for", "of", "the", "with"})
# Applied in order, these give a noun and its plural one spelling, which need not be English.
_ENDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=.[^su])s$", ""),
        (r"(?<=.)(s|x|ch|sh|o)e$", r"\1"),
        (r"ie$", "y"),
        (r"(l|i)(ve|fe)$", r"\1f"),
    ]
]


def normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def check_relative(path: str) -> None:
    """Refuse a path that would leave its folder on any platform."""
    check_limit("a name", len(path), _MAX_NAME_CHARACTERS, "characters")
    if _ESCAPES.search(path):
        raise InvalidInputError(f"{path!r} must be a relative path that stays inside its folder")


def checked_name(name: str) -> str:
    check_relative(name)
    if (clean := posixpath.normpath(name)) == ".":
        raise InvalidInputError("a name cannot be empty")
    return normalise(clean)


def entry_name(item: str, part: str) -> str:
    return f"{item}#{normalise(part)}" if part else item


def item_name(entry: str, part: str) -> str:
    return entry.removesuffix(entry_name("", part))


def words_in(text: str) -> set[str]:
    """Split at punctuation, digits and camelCase, and set case, accents and plurals aside."""
    letters = unicodedata.normalize("NFKD", text)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = set(_WORD.findall(_CAMEL_HUMPS.sub(" ", plain).casefold()))
    return {_singular(word) for word in words - _STOP_WORDS}


def words_of_entry(name: str, part: str, tags: Iterable[str]) -> set[str]:
    path = item_name(name, part)
    stem = posixpath.splitext(path)[0] if extension(path) in MESH_EXTENSIONS else path
    return words_in(" ".join([stem, part, *tags]))


def _singular(word: str) -> str:
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word
