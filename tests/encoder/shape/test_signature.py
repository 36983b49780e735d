import numpy as np
from scipy.special import eval_legendre

from shapeseek.arrays import unit_rows
from shapeseek.wire import pack_views, unpack_views
from shapeseek_app.demo import generate
from shapeseek_encoder.shape.signature import shell_energies, signature
from tests.support.shapes import disguised, lump, prepared


def stored_key(mesh):
    return unpack_views(pack_views(signature(prepared(mesh)))).keys[0]


def test_energies_equal_the_sum_over_pairs_of_points():
    points = np.random.default_rng(0).normal(size=(200, 3)) * (0.9, 0.5, 0.2)
    weights = np.exp(-0.5 * ((np.linalg.norm(points, axis=1) - 0.85) / 0.2) ** 2) / 200
    cosines = unit_rows(points) @ unit_rows(points).T
    expected = [np.sqrt(weights @ eval_legendre(degree, cosines) @ weights) for degree in range(9)]
    np.testing.assert_allclose(shell_energies(points)[2], expected)


def test_after_storage_each_copy_is_nearest_to_its_original_and_others_are_far():
    models = [mesh for _, _, mesh in generate(12)]
    copies = [disguised(mesh.subdivide(), n, mirrored=n % 2 == 1) for n, mesh in enumerate(models)]
    scores = np.array([*map(stored_key, copies)]) @ np.array([*map(stored_key, models)]).T
    assert scores.diagonal().min() > 0.98
    assert scores[~np.eye(12, dtype=bool)].max() < 0.95
    assert np.median(scores) < 0.5


def test_keys_stay_what_libraries_have_stored():
    key = signature(prepared(lump())).keys
    assert key.shape == (1, 128)
    np.testing.assert_allclose(key[0, :4], [0.0272, 0.098, -0.0536, 0.1161], atol=1e-3)
