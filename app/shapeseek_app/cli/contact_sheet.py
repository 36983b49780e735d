"""Hits as one picture of thumbnails."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from shapeseek import Hit
from shapeseek.disk import replacing
from shapeseek_app.cli.terminal import printable

_MAX_HITS = 200
_PICTURE = 192
_MARGIN = 16
_LINE = 18
_CELL_WIDTH = _PICTURE + _MARGIN
_CELL_HEIGHT = _PICTURE + 2 * _LINE + _MARGIN
# Pillow's own font has Latin letters only.
_FONT_FILE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def write_contact_sheet(hits: Sequence[Hit], thumbnail: Callable[[str], bytes], path: Path) -> None:
    """Draw the first 200 hits in rows, each with its name, rank and score."""
    hits = hits[:_MAX_HITS]
    columns = min(len(hits), 5 if len(hits) <= 30 else 10)
    rows = -(-len(hits) // columns)
    size = (columns * _CELL_WIDTH + _MARGIN, rows * _CELL_HEIGHT + _MARGIN)
    sheet = Image.new("RGB", size, "white")
    font = ImageFont.truetype(_FONT_FILE, 13)
    for position, hit in enumerate(hits):
        row, column = divmod(position, columns)
        cell = _cell(thumbnail(hit.name), hit.name, f"#{position + 1}   {hit.score:.3f}", font)
        sheet.paste(cell, (_MARGIN + column * _CELL_WIDTH, _MARGIN + row * _CELL_HEIGHT))
    with replacing(path) as file:
        sheet.save(file, Image.registered_extensions()[path.suffix.lower()])


def _cell(thumbnail: bytes, name: str, note: str, font: ImageFont.FreeTypeFont) -> Image.Image:
    cell = Image.new("RGB", (_PICTURE, _PICTURE + 2 * _LINE + 4), "white")
    picture = ImageOps.pad(Image.open(io.BytesIO(thumbnail)).convert("RGBA"), (_PICTURE, _PICTURE))
    cell.paste(picture, mask=picture)
    draw = ImageDraw.Draw(cell)
    centre = _PICTURE / 2
    draw.text((centre, _PICTURE + 2), _shortened(printable(name), font), "black", font, anchor="ma")
    draw.text((centre, _PICTURE + 2 + _LINE), note, "dimgray", font, anchor="ma")
    return cell


def _shortened(name: str, font: ImageFont.FreeTypeFont) -> str:
    """Cut from the front, since the end of a path says the most."""
    name = name[-60:]
    while font.getlength(name) > _PICTURE:
        name = "…" + name[2:]
    return name
