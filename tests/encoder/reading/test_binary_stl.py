import numpy as np
import trimesh

from shapeseek_encoder.reading.binary_stl import read_binary_stl


def test_corners_are_welded_and_every_triangle_is_kept():
    ball = trimesh.creation.icosphere(4)
    vertices, faces = read_binary_stl(ball.export(file_type="stl"))
    assert len(vertices) == len(ball.vertices)
    np.testing.assert_array_equal(vertices[faces], ball.triangles.astype(np.float32))


def test_triangles_that_share_no_corner_all_fit_in_the_table():
    corners = np.random.default_rng(0).random((3000, 3), np.float32)
    soup = trimesh.Trimesh(corners, np.arange(3000).reshape(-1, 3), process=False)
    vertices, faces = read_binary_stl(soup.export(file_type="stl"))
    np.testing.assert_array_equal(vertices, corners)
    np.testing.assert_array_equal(faces, soup.faces)


def test_a_file_of_no_triangles_gives_none():
    vertices, faces = read_binary_stl(bytes(84))
    assert vertices.shape == faces.shape == (0, 3)
