"""Each form of a sketch gives the strokes of the clean one."""

import cv2
import numpy as np
import pytest
from PIL import Image

from shapeseek.errors import InvalidInputError
from shapeseek_encoder.reading.ink import read_ink
from tests.support.pictures import saved, saved_sideways

SIZE = (480, 400)
CHAIR = [
    [(150, 60), (150, 340)],
    [(150, 210), (320, 210), (320, 340)],
    [(150, 60), (200, 80), (200, 190), (350, 190), (320, 210)],
]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def strokes(width=3):
    canvas = np.zeros(SIZE[::-1], np.uint8)
    cv2.polylines(canvas, [np.array(line) for line in CHAIR], False, 255, width, cv2.LINE_AA)
    return canvas


def drawn(pen=BLACK, paper=WHITE, width=3):
    cover = strokes(width)[..., None] / 255
    return (cover * pen + (1 - cover) * np.array(paper)).round().astype(np.uint8)


def on_clear_canvas(pen):
    return np.dstack([drawn(pen, pen), strokes()])


def photographed(pixels, *, desk=False, scale=1):
    """With light that falls off, the hard shadow of a hand, and sensor noise."""
    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]]
    shadow = cv2.GaussianBlur(np.where(rows + columns > 480, 0.55, 1), (0, 0), 3)
    light = (0.9 - 0.2 * columns / SIZE[0]) * shadow
    if desk:
        light[columns + rows // 8 < 45] = 0.15
    lit = cv2.resize(pixels * light[..., None] * (1, 0.95, 0.85), None, fx=scale, fy=scale)
    noise = np.random.default_rng(0).normal(0, 2, lit.shape)
    return saved((lit + noise).clip(0, 255).astype(np.uint8), "JPEG", quality=85)


def on_desk(pixels, wood):
    """The whole sheet, askew, with the desk's grain all around it."""
    sheet = np.zeros(SIZE[::-1], np.uint8)
    cv2.fillPoly(sheet, [np.array([(90, 20), (430, 45), (410, 385), (65, 360)])], 1)
    grain = 0.9 + 0.1 * np.sin(np.arange(SIZE[1]) / 1.5)[:, None, None]
    return np.where(sheet[..., None], pixels, grain * wood)


def svg(colour="black", prologue="", size='viewBox="0 0 480 400"'):
    lines = "".join(f'<polyline points="{" ".join(map(str, np.ravel(line)))}"/>' for line in CHAIR)
    style = f'fill="none" stroke="{colour}" stroke-width="4"'
    return (
        f'{prologue}<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{lines}</svg>'.encode()
    )


def with_eraser_marks():
    canvas = on_clear_canvas(BLACK)
    canvas[20:50, 20:400] = 255
    return canvas


FORMS = {
    "clean": lambda: saved(drawn()),
    "black on clear": lambda: saved(on_clear_canvas(BLACK)),
    "white on clear": lambda: saved(on_clear_canvas(WHITE)),
    "yellow on clear": lambda: saved(on_clear_canvas((255, 255, 0))),
    "erased with white": lambda: saved(with_eraser_marks()),
    "grey with alpha": lambda: saved(on_clear_canvas(BLACK)[..., 2:]),
    "light on dark": lambda: saved(drawn((230, 230, 230), (30, 30, 40))),
    "yellow pencil": lambda: saved(drawn((255, 240, 0))),
    "red on green": lambda: saved(drawn((255, 0, 0), (0, 130, 0))),
    "faint pencil": lambda: saved(drawn((225, 225, 225))),
    "16-bit": lambda: saved(drawn((60, 60, 60))[..., 0] * np.uint16(257)),
    "1-bit": lambda: saved(strokes() < 128),
    "palette": lambda: saved(Image.fromarray(drawn((0, 0, 200))).quantize(4)),
    "palette with a clear colour": lambda: saved(
        Image.fromarray(on_clear_canvas(BLACK)).quantize(4)
    ),
    "CMYK": lambda: saved(Image.fromarray(drawn()).convert("CMYK"), "JPEG"),
    "rough JPEG": lambda: saved(drawn(), "JPEG", quality=30),
    "WebP": lambda: saved(drawn(), "WEBP"),
    "HEIC": lambda: saved(drawn(), "HEIF", enc_params={"preset": "ultrafast"}),
    "on its side": lambda: saved_sideways(drawn(), "JPEG"),
    "photo of pen": lambda: photographed(drawn((30, 30, 90))),
    "photo of pencil": lambda: photographed(drawn((170, 170, 170))),
    "photo on a desk": lambda: photographed(drawn(), desk=True),
    "whole sheet on a dark desk": lambda: photographed(on_desk(drawn((150,) * 3), (50, 50, 50))),
    "whole sheet on pine": lambda: photographed(on_desk(drawn((150,) * 3), (220, 170, 110))),
    "whole sheet on grey cloth": lambda: photographed(on_desk(drawn((150,) * 3), (170,) * 3)),
    "photo of a blackboard": lambda: photographed(drawn(WHITE, (50, 70, 60))),
    "large photo": lambda: photographed(drawn(), scale=3),
    "large photo on pine": lambda: photographed(
        on_desk(drawn((150,) * 3), (220, 170, 110)), scale=2.5
    ),
    "large photo on grey cloth": lambda: photographed(
        on_desk(drawn((150,) * 3), (170,) * 3), scale=2.5
    ),
    "large photo of a blackboard": lambda: photographed(drawn(WHITE, (50, 70, 60)), scale=2.5),
    "large canvas": lambda: saved(cv2.resize(on_clear_canvas(BLACK), None, fx=5, fy=5)),
    "SVG": svg,
    "white SVG": lambda: svg("white"),
    "SVG in millimetres": lambda: svg(size='width="120mm" height="100mm" viewBox="0 0 480 400"'),
    "SVG of a vast size": lambda: svg(size='width="48e5" height="40e5" viewBox="0 0 480 400"'),
    "SVG with entities": lambda: svg("&pen;", '\ufeff<!DOCTYPE svg [<!ENTITY pen "blue">]>'),
}


def assert_same_strokes(ink, clean):
    """Nearly all of each drawing lies within two pixels of the other, and the paper is clear."""
    assert ink.dtype == np.float32
    assert ink.shape[0] / ink.shape[1] == pytest.approx(clean.shape[0] / clean.shape[1], rel=0.01)
    assert (ink.min(), ink.max()) == (0, 1)
    ink = cv2.resize(ink, clean.shape[::-1], interpolation=cv2.INTER_AREA)
    found, expected = (ink > 0.5).astype(np.uint8), (clean > 127).astype(np.uint8)
    near = np.ones((5, 5), np.uint8)
    assert cv2.dilate(found, near)[expected > 0].mean() > 0.99
    assert cv2.dilate(expected, near)[found > 0].mean() > 0.99
    assert ink[cv2.dilate(expected, near, iterations=3) == 0].sum() < 0.01 * ink.sum()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_strokes(form):
    assert_same_strokes(read_ink("sketch", FORMS[form]()), strokes())


@pytest.mark.parametrize("save", [saved, photographed])
def test_a_thick_marker_stays_solid(save):
    assert_same_strokes(read_ink("sketch", save(drawn(width=15))), strokes(15))


def test_a_small_drawing_in_a_corner_is_kept():
    small = cv2.resize(strokes(9), (96, 80), interpolation=cv2.INTER_AREA)
    page = np.pad(small, ((0, 900), (1200, 0)))
    assert_same_strokes(read_ink("sketch", saved(255 - page)), page)


def test_a_drawing_cropped_to_its_strokes_is_kept():
    cropped = strokes()[59:342, 149:352]
    assert_same_strokes(read_ink("sketch", saved(255 - cropped)), cropped)


def test_black_on_white_keeps_its_shades():
    ink = read_ink("sketch", saved(255 - strokes()))
    np.testing.assert_allclose(ink, strokes() / 255, atol=0.1)


@pytest.mark.parametrize(
    "data",
    [
        saved(drawn(WHITE)),
        saved(drawn(BLACK, BLACK)),
        saved(Image.new("RGBA", SIZE)),
        photographed(drawn(WHITE)),
        svg("none"),
    ],
    ids=["white", "black", "clear", "photo of paper", "SVG"],
)
def test_a_blank_sketch_is_refused(data):
    with pytest.raises(InvalidInputError, match="sketch is blank"):
        read_ink("sketch", data)


def test_a_few_pixels_are_refused():
    with pytest.raises(InvalidInputError, match="too small"):
        read_ink("sketch", saved(Image.new("L", (1, 1))))
