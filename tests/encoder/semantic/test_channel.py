from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapeseek.errors import InvalidInputError
from shapeseek_app.demo import SKETCH_KINDS, generate, sketch
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.semantic.pictures import view_picture
from shapeseek_encoder.subjects import Mesh, Photo
from tests.support.shapes import prepared

KINDS = list(SKETCH_KINDS)


@pytest.fixture(scope="module")
def meshes():
    return {kind: prepared(shape) for _, kind, shape in generate(len(KINDS), 7, KINDS)}


@pytest.fixture(scope="module")
def library(encoder, meshes):
    return {kind: encoder.encode_mesh(mesh) for kind, mesh in meshes.items()}


def best(query, library):
    return max(library, key=lambda kind: (query.keys @ library[kind][0].keys.T).max())


def photo(mesh, azimuth, colour=(150, 90, 40)):
    painted = replace(mesh, colours=np.full((len(mesh.faces), 3), colour, np.uint8))
    return Photo("photo", view_picture(painted, camera(azimuth, 25)))


@pytest.mark.parametrize("kind", KINDS)
def test_text_sketch_and_photo_each_find_their_kind(encoder, meshes, library, kind):
    assert best(encoder.encode_text(kind), library) == kind
    assert best(encoder.encode_sketch(read_ink("sketch.png", sketch(kind))), library) == kind
    assert best(encoder.encode_photos([photo(meshes[kind], 60)]), library) == kind


def test_a_mirrored_sketch_matches(encoder):
    ink = read_ink("sketch.png", sketch("mug"))
    one, other = encoder.encode_sketch(ink), encoder.encode_sketch(ink[:, ::-1])
    assert (one.keys @ other.keys.T).item() > 0.85


@pytest.mark.parametrize(
    ("kind", "angles"),
    [("chair", (90, 0, 0)), ("table", (180, 0, 0)), ("lamp", (0, 0, 90)), ("chair", (25, 140, 70))],
)
def test_a_fallen_model_is_stood_up_and_encoded_alike(encoder, meshes, library, kind, angles):
    turn = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    fallen = prepare(Mesh(meshes[kind].vertices @ turn.T, meshes[kind].faces))
    views, pose = encoder.encode_mesh(fallen)
    np.testing.assert_allclose((pose @ turn)[1], (0, 1, 0), atol=0.05)
    assert views.node @ library[kind][0].node > 0.9


def test_each_row_is_the_view_of_its_camera(encoder, vocabulary, meshes, library):
    views, pose = library["chair"]
    assert views.vectors.shape == (4, 768)
    assert np.linalg.det(pose) == pytest.approx(1)
    np.testing.assert_allclose(np.linalg.norm([*views.vectors, views.node], axis=1), 1, rtol=1e-5)
    shown = encoder.encode_photos([Photo("view", view_picture(meshes["chair"], views.cameras[2]))])
    assert np.argmax(views.vectors @ shown.node) == 2


def test_text_sees_colours(encoder, meshes):
    mug = meshes["mug"]
    library = {
        name: encoder.encode_mesh(replace(mug, colours=np.full((len(mug.faces), 3), rgb, np.uint8)))
        for name, rgb in {"red": (220, 30, 30), "green": (30, 190, 30)}.items()
    }
    assert [best(encoder.encode_text(f"{name} mug"), library) for name in library] == list(library)


def test_a_view_set_keeps_a_few_photos_and_says_which(encoder, meshes):
    photos = [photo(meshes["chair"], azimuth) for azimuth in range(0, 360, 30)]
    views = encoder.encode_view_set(photos)
    assert len(set(views.photos)) == len(views.vectors) == 5
    np.testing.assert_allclose(
        encoder.encode_photos([photos[views.photos[3]]]).node, views.vectors[3], atol=1e-5
    )


def test_nothing_to_see_is_an_error(encoder):
    with pytest.raises(InvalidInputError, match="no photos"):
        encoder.encode_photos([])
    with pytest.raises(InvalidInputError, match="blank"):
        encoder.encode_sketch(np.zeros((9, 9), np.float32))
