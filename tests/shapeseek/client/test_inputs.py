import io

import numpy as np
import pytest
from PIL import Image

from shapeseek import File, Query
from shapeseek.client.inputs import image_message
from shapeseek.errors import InvalidInputError
from tests.support.folders import write_files

PIXELS = np.array([[0, 255, 255], [255, 0, 255]], np.uint8)


def pixels_sent(image):
    return np.asarray(Image.open(io.BytesIO(image_message(image, "it").data)).convert("L"))


@pytest.mark.parametrize(
    "image",
    [
        PIXELS,
        PIXELS / 255,
        PIXELS.astype(float),
        PIXELS.astype(int),
        PIXELS > 0,
        np.dstack([PIXELS] * 3),
        Image.fromarray(PIXELS),
        Image.fromarray(PIXELS).convert("CMYK"),
    ],
)
def test_arrays_and_images_arrive_as_the_same_pixels(image):
    np.testing.assert_array_equal(pixels_sent(image), PIXELS)


def test_an_images_exif_rotation_is_applied():
    image = Image.fromarray(np.rot90(PIXELS))
    image.getexif()[0x0112] = 6
    np.testing.assert_array_equal(pixels_sent(image), PIXELS)


def test_photos_may_be_mixed_and_a_folder_brings_its_masks(tmp_path):
    write_files(tmp_path, {"cup/1.jpg": "one", "cup/masks/1.png": "mask", "2.jpg": "two"})

    request = Query(photo=[tmp_path / "cup", str(tmp_path / "2.jpg"), b"three"]).to_message()

    sent = [(photo.image.data, photo.mask.data) for photo in request.photos]
    assert sent == [(b"one", b"mask"), (b"two", b""), (b"three", b"")]


def test_a_mesh_query_sends_its_side_files(tmp_path):
    write_files(tmp_path, {"a.gltf": '{"buffers": [{"uri": "a.bin"}]}', "a.bin": "points"})
    [attachment] = Query(mesh=tmp_path / "a.gltf").to_message().mesh.attachments
    assert (attachment.name, attachment.data) == ("a.bin", b"points")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sketch": "nowhere.png"}, "nowhere.png cannot be read: No such file"),
        ({"sketch": 7}, "must be a path, bytes, an image or an array, not int"),
        ({"sketch": np.full((2, 2), np.nan)}, "must lie from 0 to 1, or from 0 to 255"),
        ({"sketch": np.zeros((2, 2, 9), np.uint8)}, "is not an array of pixels"),
        ({"sketch": np.zeros((0, 0), np.uint8)}, "is not an array of pixels"),
        ({"mesh": b"solid"}, "a mesh must be a path or a shapeseek.File"),
        ({"mesh": File("a.fbx", b"")}, "a.fbx is not in a format that can be read"),
        ({"text": "cup", "top": 0}, "top must be from 1 to 10,000"),
        ({"text": "cup", "reranking": "best"}, "must be one of emr, manifold, none"),
    ],
)
def test_what_cannot_be_sent_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        Query(**arguments).to_message()
