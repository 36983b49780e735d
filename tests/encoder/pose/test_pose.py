import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapeseek_app.demo import generate
from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.pose import likely_poses, upright
from shapeseek_encoder.pose.cloud import Cloud
from shapeseek_encoder.subjects import Mesh
from tests.support.shapes import lump, prepared

Z_UP = Rotation.from_euler("x", 90, degrees=True).as_matrix()


def model(kind):
    ((_, _, shape),) = generate(1, 0, [kind])
    return prepared(shape)


def turned(mesh, turn):
    return prepare(Mesh(mesh.vertices @ turn.T, mesh.faces))


@pytest.mark.parametrize("kind", ["chair", "lamp", "bottle", "wine_glass", "teapot"])
@pytest.mark.parametrize("turn", [np.eye(3), Z_UP], ids=["Y up", "Z up"])
def test_geometry_alone_stands_common_files_upright(kind, turn):
    np.testing.assert_allclose((upright(turned(model(kind), turn)) @ turn)[1], (0, 1, 0), atol=0.02)


@pytest.mark.parametrize("kind", ["chair", "table", "airplane", "car", "bottle", "gear"])
def test_the_true_pose_is_a_candidate_after_any_rotation(kind):
    for turn in Rotation.from_quat(np.random.default_rng(0).normal(size=(3, 4))).as_matrix():
        poses, _ = likely_poses(turned(model(kind), turn))
        assert (poses @ turn)[:, 1, 1].max() > np.cos(np.radians(8))


def test_quarter_turns_give_the_same_six_posed_shapes():
    mesh = prepared(lump())
    expected, _ = likely_poses(mesh)
    for turn in Rotation.create_group("O").as_matrix()[::5]:
        found = likely_poses(turned(mesh, turn))[0] @ turn
        assert np.abs(found[:, None] - expected).max(axis=(2, 3)).min(axis=0).max() < 1e-3


@pytest.mark.parametrize(
    "shape",
    [
        trimesh.Trimesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)]),
        trimesh.Trimesh([(0, 0, 0), (1, 1, 1), (1, 1, 1.000001)], [(0, 1, 2)]),
        trimesh.creation.box((1, 1e-4, 1e-4)),
        trimesh.creation.icosphere(2),
    ],
    ids=["triangle", "sliver", "wire", "ball"],
)
def test_shapes_with_no_pose_of_their_own_still_get_rotations(shape):
    poses, merits = likely_poses(prepared(shape))
    np.testing.assert_allclose(poses @ poses.swapaxes(1, 2), [np.eye(3)] * 6, atol=1e-5)
    np.testing.assert_allclose(np.linalg.det(poses), 1, atol=1e-5)
    assert (np.diff(merits) <= 0).all()


def test_a_cone_mirrors_across_its_axis_and_not_along_it():
    cloud = Cloud.of(prepared(trimesh.creation.cone(1, 3, sections=64)))
    across, _, along = map(cloud.symmetry, np.eye(3))
    assert across > 0.95
    assert along < 0.1
