"""Picture files for the readers' tests."""

import io

import numpy as np
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

register_heif_opener()


def saved(picture, kind="PNG", **options):
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def saved_sideways(pixels, kind, **options):
    """As a phone held upright saves it: on its side, with a tag that says so."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(np.rot90(pixels), kind, exif=exif.tobytes(), **options)
