"""Prints. Whatever passes through here is text: a terminal never takes it for a command."""

import json
import re
from collections.abc import Iterable, Sequence

import click

# Control characters, line and paragraph separators, changes of direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(line: str = "", *, bold: bool = False) -> None:
    """Print a line of the result."""
    click.secho(printable(line), bold=bold or None)


def warn(line: str) -> None:
    """Print a line that is not part of the result."""
    click.echo(printable(line), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, left: Iterable[str] = ()
) -> None:
    """Print aligned columns, uncut. Those whose headings are in `left` hold text, not numbers."""
    from rich.cells import cell_len

    table = [[printable(cell) for cell in row] for row in [headings, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    is_text = [heading in set(left) for heading in headings]
    for number, row in enumerate(table):
        padding = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, padding, is_text, strict=True)
        line = "  ".join(cell + pad if text else pad + cell for cell, pad, text in cells)
        say(line.rstrip(), bold=number == 0)


def counted(number: int, noun: str) -> str:
    """Give "1 model" or "2,000 models"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
