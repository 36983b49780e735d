"""Decodes pictures upright and in 8 bits, whatever their format, depth and colour model."""

import io
import math
from functools import cache

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from shapeseek.arrays import Booleans, Pixels
from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_IMAGE_BYTES, MAX_PIXELS, check_limit
from shapeseek_encoder.reading.failures import reading_as
from shapeseek_encoder.subjects import Photo

# Pillow knows many more, some by running other programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF")
_LONGEST_SIDE = 2048
_TEXTURE_SIDE = 512
_SVG_SIDE = 1024

# Pillow warns above this, and refuses twice as many.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def decode_image(name: str, data: bytes) -> Image.Image:
    """Decode to mode L, RGB or RGBA, shrunk to at most 2,048 pixels a side."""
    check_limit(name, len(data), MAX_IMAGE_BYTES, "bytes")
    with reading_as(name, "image"):
        image = _open(data)
        check_limit(name, image.width * image.height, MAX_PIXELS, "pixels")
        image = _decoded(image, _LONGEST_SIDE)
        if (factor := math.ceil(max(image.size) / _LONGEST_SIDE)) > 1:
            image = image.reduce(factor)  # by a whole factor, which takes half the time
        ImageOps.exif_transpose(image, in_place=True)
        return image


def read_image(name: str, data: bytes) -> Pixels:
    """Return (H, W, 4) RGBA."""
    return np.array(decode_image(name, data).convert("RGBA"))


def read_photo(name: str, data: bytes, mask: bytes | None = None) -> Photo:
    """Read a photo. Its object is where `mask` is not black or, without one, where it is opaque."""
    image = decode_image(name, data)
    on_object = None
    if mask is not None:
        on_object = _read_mask(f"the mask of {name}", mask, image.size)
    elif image.mode == "RGBA":
        opaque = np.asarray(image.getchannel("A")) > 127
        on_object = None if opaque.all() else opaque
    if on_object is not None and not on_object.any():
        raise InvalidInputError(f"{name} shows nothing: it is transparent or masked all over")
    return Photo(name, np.array(over(image, "white").convert("RGB")), on_object)


def over(image: Image.Image, background: str) -> Image.Image:
    """Lay an RGBA image over a colour. Other modes are opaque already."""
    if image.mode != "RGBA":
        return image
    flat = Image.new("RGB", image.size, background)
    flat.paste(image, mask=image)
    return flat


def texture_pixels(texture: Image.Image) -> Pixels | None:
    """Decode an opened texture to small (H, W, 3) RGB, or return None if it cannot be used."""
    if texture.format not in (*_FORMATS, "TGA") or texture.width * texture.height > MAX_PIXELS:
        return None
    try:
        image = _decoded(texture, _TEXTURE_SIDE)
        image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE), Image.Resampling.BOX)
        return np.asarray(image.convert("RGB"))
    except OSError, ValueError, SyntaxError:
        return None


def _open(data: bytes) -> Image.Image:
    if data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        from shapeseek_encoder.reading.svg import rasterise_svg

        data = rasterise_svg(data, size=_SVG_SIDE)
    _register_heif()
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise ValueError(f"it is far above the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise ValueError("it is none of PNG, JPEG, WebP, HEIC, AVIF, TIFF, BMP, GIF, SVG") from None


@cache
def _register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()


def _decoded(image: Image.Image, longest_side: int) -> Image.Image:
    image.draft(None, (longest_side // 2, longest_side // 2))  # lets a JPEG decode at a fraction
    image.load()
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    mode = "RGBA" if image.has_transparency_data else "L" if _is_grey(image) else "RGB"
    if image.mode == "P" and mode == "L" and (palette := image.getpalette()):
        image = image.point((palette[::3] + [0] * 256)[:256], "L")  # far faster than convert
    elif image.mode != mode:
        image = image.convert(mode)
    return image


def _is_grey(image: Image.Image) -> bool:
    if image.mode == "P" and (palette := image.getpalette()):
        return palette[0::3] == palette[1::3] == palette[2::3]
    return image.mode in ("1", "L")


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, which Pillow's own conversion would clip to white."""
    values = np.nan_to_num(np.asarray(image, np.float32))
    white = next((top for top in (1, 255) if values.max() <= top), 65535)
    scaled = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    scaled.getexif().update(image.getexif())
    return scaled


def _read_mask(name: str, data: bytes, size: tuple[int, int]) -> Booleans:
    mask = decode_image(name, data)
    if not np.isclose(mask.width / mask.height, size[0] / size[1], rtol=0.02):
        raise InvalidInputError(f"{name} does not have the proportions of the photo")
    is_cut_out = mask.mode == "RGBA" and np.asarray(mask.getchannel("A")).min() == 0
    levels = mask.getchannel("A") if is_cut_out else mask.convert("L")
    values = np.asarray(levels.resize(size, Image.Resampling.NEAREST))
    # Masks come as 0 and 1 as well as 0 and 255.
    return values > values.max() // 2
