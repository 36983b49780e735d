import io
from dataclasses import replace

import numpy as np
import trimesh

from shapeseek_encoder.shape.preview import preview
from shapeseek_encoder.subjects import Mesh
from tests.support.model_files import read_one
from tests.support.shapes import lump, prepared


def test_a_preview_keeps_every_triangle_in_place_in_about_ten_bytes():
    mesh = prepared(lump(4))
    data = preview(mesh)
    loaded = trimesh.load_mesh(io.BytesIO(data), "glb", process=False)
    np.testing.assert_allclose(loaded.triangles, mesh.vertices[mesh.faces], atol=2e-5)
    assert len(data) < 10.5 * len(mesh.faces)
    assert read_one("preview.glb", data).colours is None


def test_borders_between_colours_stay_sharp():
    mesh = prepared(lump())
    is_upper = mesh.vertices[mesh.faces].mean(axis=1)[:, 1:2] > 0
    colours = np.where(is_upper, (255, 128, 0), (0, 90, 200)).astype(np.uint8)
    found = read_one("preview.glb", preview(replace(mesh, colours=colours))).colours
    np.testing.assert_allclose(found, colours, atol=1)


def test_the_smooth_colours_of_a_scan_do_not_multiply_its_vertices():
    mesh = prepared(lump(4))
    colours = (170 + 80 * mesh.vertices[mesh.faces].mean(axis=1)).astype(np.uint8)
    found = read_one("preview.glb", preview(replace(mesh, colours=colours)))
    assert len(found.vertices) == len(mesh.vertices)
    np.testing.assert_allclose(found.colours.astype(int), colours, atol=3)


def test_more_vertices_than_sixteen_bits_can_index():
    vertices = np.random.default_rng(0).uniform(-0.5, 0.5, (66_000, 3))
    found = read_one("preview.glb", preview(Mesh(vertices, np.arange(66_000).reshape(-1, 3))))
    np.testing.assert_allclose(found.vertices[found.faces.ravel()], vertices, atol=2e-5)
