import numpy as np
import pytest
from PIL import Image

from shapeseek.errors import InvalidInputError
from shapeseek_encoder.reading.images import read_image, read_photo
from tests.support.pictures import saved, saved_sideways

_ROWS, _COLUMNS = np.mgrid[:64, :96]
PHOTO = np.dstack([_ROWS * 3, _COLUMNS * 2, 200 - _ROWS]).astype(np.uint8)
GREY = PHOTO[..., 0]
MASK = (abs(_ROWS - 20) < 10) & (abs(_COLUMNS - 60) < 20)

FORMS = {
    **{
        kind: (saved(PHOTO, kind), PHOTO)
        for kind in ("PNG", "JPEG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP")
    },
    **{
        f"{kind} on its side": (saved_sideways(PHOTO, kind), PHOTO)
        for kind in ("PNG", "JPEG", "WEBP", "HEIF", "TIFF")
    },
    "CMYK": (saved(Image.fromarray(PHOTO).convert("CMYK"), "JPEG"), PHOTO),
    "palette": (saved(Image.fromarray(PHOTO).quantize()), PHOTO),
    "opaque alpha": (saved(Image.fromarray(PHOTO).convert("RGBA")), PHOTO),
    "16-bit": (saved(GREY * np.uint16(257)), GREY[..., None]),
    "16-bit on its side": (saved_sideways(GREY * np.uint16(257), "PNG"), GREY[..., None]),
    "float": (saved(GREY / np.float32(255), "TIFF"), GREY[..., None]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_pixels(form):
    data, expected = FORMS[form]
    photo = read_photo("photo", data)
    assert photo.pixels.shape == PHOTO.shape
    assert np.abs(photo.pixels.astype(int) - expected).mean() < 3
    assert photo.mask is None


def test_a_cut_out_gives_its_mask_and_stands_on_white():
    cut_out = np.dstack([PHOTO, MASK * np.uint8(255)])
    photo = read_photo("photo", saved(cut_out))
    assert np.array_equal(photo.mask, MASK)
    assert np.array_equal(photo.pixels, np.where(MASK[..., None], PHOTO, 255))
    assert np.array_equal(read_image("photo", saved(cut_out)), cut_out)


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        MASK * np.uint8(1),
        MASK * np.uint8(255),
        MASK.repeat(2, axis=0).repeat(2, axis=1),
        np.dstack([0 * PHOTO, MASK * np.uint8(255)]),
    ],
    ids=["1-bit", "ones", "white", "twice the size", "alpha"],
)
def test_every_form_of_mask_marks_the_object(mask):
    assert np.array_equal(read_photo("photo", saved(PHOTO), saved(mask)).mask, MASK)


def test_a_large_photo_is_shrunk_with_its_mask():
    large = Image.new("L", (4096, 64), 255)
    photo = read_photo("photo", saved(large), saved(large))
    assert photo.pixels.shape[:2] == photo.mask.shape == (32, 2048)


@pytest.mark.parametrize(
    ("data", "mask", "cause"),
    [
        (b"", None, "photo is not a readable image: it is none of PNG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", None, "it is none of PNG"),
        (saved(PHOTO, "JPEG")[:-200], None, "truncated"),
        (b"<html></html>", None, "not SVG"),
        (saved(PHOTO), saved(MASK.T), "mask of photo does not have the proportions"),
        (saved(PHOTO), saved(MASK & False), "shows nothing"),
    ],
    ids=["empty", "PostScript", "cut short", "web page", "turned mask", "black mask"],
)
def test_a_refusal_names_the_cause(data, mask, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_photo("photo", data, mask)
