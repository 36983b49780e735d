"""Reads labels and tags from CSV files, as spreadsheets save them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from shapeseek.disk import read_file
from shapeseek.errors import InvalidInputError
from shapeseek.limits import GIBIBYTE

# The headings that a column may have, in order of preference.
_NAME = ("name", "model", "file", "filename", "file name")
_PATH = ("path", "file", "filename", "file name", "sketch", "photo")
_LABEL = ("label", "class", "category")
_TAGS = ("tags", "tag")
_DELIMITERS = ",;\t|"


def read_model_labels(path: Path) -> dict[str, str]:
    """Read the columns `name` and `label`."""
    labels: dict[str, str] = {}
    for where, name, cell in _pairs(path, _NAME, _LABEL):
        label = _label(cell, where)
        if (earlier := labels.setdefault(_model_name(name), label)) != label:
            raise InvalidInputError(f"{where}: {name} is labelled both {earlier!r} and {label!r}")
    return labels


def read_image_labels(path: Path) -> list[tuple[Path, str]]:
    """Read the columns `path` and `label`. Paths start from the CSV file's own folder."""
    images = []
    for where, image, label in _pairs(path, _PATH, _LABEL):
        file = path.parent / image.replace("\\", "/")
        if not os.path.lexists(file):
            raise InvalidInputError(f"{where}: there is no file {file}")
        images.append((file, _label(label, where)))
    return images


def read_tags(path: Path) -> dict[str, list[str]]:
    """Read the columns `name` and `tags`. Commas, semicolons or line ends part a cell's tags."""
    tags: dict[str, list[str]] = {}
    for _, name, cell in _pairs(path, _NAME, _TAGS):
        words = map(_tidy, re.split(r"[,;\r\n]", cell))
        tags.setdefault(_model_name(name), []).extend(filter(None, words))
    return tags


def _model_name(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("./")


def _label(cell: str, where: str) -> str:
    # Spreadsheets and phones dress up what is typed, and "Chair." is no other class than "chair".
    label = _tidy(unicodedata.normalize("NFKC", cell)).lower().rstrip(".")
    if not label or any(unicodedata.category(character) == "Cc" for character in label):
        raise InvalidInputError(f"{where}: the label {cell!r} is empty or has control characters")
    return label


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _pairs(
    path: Path, key_headings: Sequence[str], value_headings: Sequence[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield the place, the key and the value of each row below the header."""
    header, rows = _table(path, key_headings, value_headings)
    key_column, value_column = (
        _column(path, header, names) for names in (key_headings, value_headings)
    )
    if not rows:
        raise InvalidInputError(f"{path.name} has no rows below its header")
    for line, cells in rows:
        where = f"{path.name}, line {line}"
        if any(cells[len(header) :]):
            raise InvalidInputError(f"{where}: more cells than headings; put such text in quotes")
        cells += [""] * (len(header) - len(cells))
        if not cells[key_column]:
            raise InvalidInputError(f"{where}: the {header[key_column]} is empty")
        yield where, cells[key_column], cells[value_column]


def _table(path: Path, *columns: Sequence[str]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """Find the header, below any title, by the delimiter that brings out its headings."""
    text = _read_text(path)
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter)
        for _, cells in rows:
            header = _headings(cells)
            if all(set(header) & set(names) for names in columns):
                return header, [row for row in rows if _headings(row[1]) != header]
    wanted = " and ".join(names[0] for names in columns)
    raise InvalidInputError(f"{path.name} needs a header row with the columns {wanted}")


def _read_text(path: Path) -> str:
    try:
        return read_file(path, limit=GIBIBYTE).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f'{path.name} is not UTF-8 text; save it as "CSV UTF-8"') from error


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInputError(f"{path.name}, line {line}: {error}") from error


def _headings(cells: Sequence[str]) -> list[str]:
    return [_tidy(cell).lower() for cell in cells]


def _column(path: Path, header: list[str], names: Sequence[str]) -> int:
    name = next(name for name in names if name in header)
    if header.count(name) > 1:
        raise InvalidInputError(f"{path.name} has two columns named {name}")
    return header.index(name)
