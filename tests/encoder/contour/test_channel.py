from dataclasses import replace

import numpy as np
import pytest
import trimesh

from shapeseek.errors import InvalidInputError
from shapeseek.parameters.contour import CLASSIC, PAPER
from shapeseek.presets import preset_named
from shapeseek_app.demo import SKETCH_KINDS, generate, sketch
from shapeseek_encoder.contour.channel import ContourEncoder
from shapeseek_encoder.contour.fitting import fit
from shapeseek_encoder.reading.ink import read_ink
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.lines import draw_lines
from shapeseek_encoder.subjects import Mesh
from shapeseek_encoder.vocabularies import shipped_vocabulary
from tests.support.shapes import prepared

KINDS = (*SKETCH_KINDS, "airplane", "bracket", "box", "plant", "creature")


@pytest.fixture(scope="module")
def encoder():
    return ContourEncoder(CLASSIC, shipped_vocabulary(preset_named("classic")).arrays["contour"])


@pytest.fixture(scope="module")
def meshes():
    return [prepared(shape) for _, _, shape in generate(len(KINDS), seed=99, kinds=KINDS)]


@pytest.fixture(scope="module")
def models(encoder, meshes):
    return [encoder.encode_mesh(mesh) for mesh in meshes]


def drawing(mesh, azimuth=50, elevation=18):
    return draw_lines(mesh, camera(azimuth, elevation)[None], size=256, crease_angle=35)[0] / 255


def nearest(query, models):
    return int(np.argmax([(model.vectors @ query.vectors.T).max() for model in models]))


def test_a_model_is_unit_rows_within_the_budget(models):
    for model in models:
        assert model.vectors.size <= 24_000
        assert len(model.keys) <= 12
        assert len(model.cameras) == len(model.vectors)
        rows = np.vstack([model.vectors, model.keys, model.node])
        np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("kind", SKETCH_KINDS)
def test_a_freehand_sketch_finds_its_kind(encoder, models, kind):
    assert KINDS[nearest(encoder.encode_sketch(read_ink(kind, sketch(kind))), models)] == kind


@pytest.mark.parametrize("change", [np.asarray, np.fliplr, np.rot90, np.flipud])
def test_a_drawing_finds_its_model_mirrored_or_turned(encoder, meshes, models, change):
    found = [nearest(encoder.encode_sketch(change(drawing(mesh))), models) for mesh in meshes]
    assert found == list(range(len(meshes)))


@pytest.mark.parametrize(
    "lying",
    [camera(0, 90), camera(0, -90), camera(0, 180), camera(90, 90).T],
    ids=["z", "-z", "-y", "x"],
)
def test_a_chair_is_found_however_it_lies(encoder, meshes, models, lying):
    chair = encoder.encode_mesh(replace(meshes[0], vertices=meshes[0].vertices @ lying))
    assert nearest(encoder.encode_sketch(drawing(meshes[0])), [chair, *models[1:]]) == 0


def test_each_row_belongs_to_its_camera_in_the_meshs_own_frame(encoder, meshes):
    model = encoder.encode_mesh(meshes[0], camera(70, 50))
    assert len(model.vectors) == CLASSIC.most_views
    seen = encoder.encode_views(meshes[0], model.cameras[::10])
    np.testing.assert_allclose(seen, model.vectors[::10], atol=1e-3)


def test_a_ball_keeps_few_views(encoder):
    assert len(encoder.encode_mesh(prepared(trimesh.creation.icosphere(4))).vectors) <= 3


def test_a_lone_triangle_and_a_dot_have_finite_vectors(encoder):
    model = encoder.encode_mesh(Mesh(np.eye(3, dtype=np.float32), np.int32([[0, 1, 2]])))
    dot = encoder.encode_sketch(np.pad(np.ones((1, 1), np.float32), 20))
    assert np.isfinite(model.vectors @ dot.vectors.T).all()


@pytest.mark.parametrize(
    "parameters",
    [PAPER, replace(PAPER, coding="bag", words=200, pca_size=20), replace(CLASSIC, components=8)],
    ids=["paper", "bag of features", "classic"],
)
def test_a_vocabulary_fitted_on_a_few_meshes_tells_them_apart(meshes, parameters):
    encoder = ContourEncoder(parameters, fit(parameters, meshes, view_count=100))
    cameras = np.array([camera(40, 20), camera(60, 20)])
    views = np.array([encoder.encode_views(mesh, cameras) for mesh in meshes])
    queries = np.array([encoder.encode_sketch(drawing(mesh)).vectors[0] for mesh in meshes])
    assert (views @ queries.T).max(axis=1).argmax(axis=0).tolist() == list(range(len(meshes)))


def test_too_few_meshes_to_fit_on_is_a_clear_error(meshes):
    with pytest.raises(InvalidInputError, match="at least 10 meshes, not 3"):
        fit(PAPER, meshes[:3])
