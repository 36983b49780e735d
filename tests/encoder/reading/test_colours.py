import io

import numpy as np
import pytest
import trimesh
from PIL import Image

from tests.support.model_files import (
    assert_same_surface,
    bracket,
    dae_text,
    export,
    obj_text,
    read_one,
)

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
# As seen with y up: red and green above, blue and white below.
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
SQUARE_OBJ = (
    "mtllib paint/a b.mtl\nusemtl tiles\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
    "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
)


def texture_file():
    stream = io.BytesIO()
    Image.fromarray(QUARTERS).save(stream, "PNG")
    return stream.getvalue()


def square():
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(QUARTERS))
    visual = trimesh.visual.TextureVisuals(uv=CORNERS, material=material)
    return trimesh.Trimesh(np.pad(CORNERS, ((0, 0), (0, 1))), [(0, 1, 2), (0, 2, 3)], visual=visual)


def assert_shows_the_quarters(mesh):
    assert_same_surface(mesh, square())
    x, y, _ = mesh.vertices[mesh.faces].mean(axis=1).T
    assert len(mesh.faces) == 2 * 4**mesh.subdivisions > 2000
    assert np.array_equal(mesh.colours, QUARTERS[(y < 0.5).astype(int), (x > 0.5).astype(int)])


@pytest.mark.parametrize(
    "reference", ["tiles.png", "-s 1 1 1 -clamp on tiles.png", r"C:\Art\Tiles.PNG"]
)
def test_an_obj_texture_is_baked_on_a_subdivided_mesh(reference):
    material = f"newmtl tiles\r\nKd 0 0 0\r\nmap_Kd {reference}\r\n".encode()
    attachments = {"paint/a b.mtl": material, "paint/tiles.png": texture_file()}
    assert_shows_the_quarters(read_one("a.obj", SQUARE_OBJ, attachments))


def test_a_glb_texture_is_baked_the_right_way_up():
    assert_shows_the_quarters(read_one("a.glb", export(square(), "glb")))


def test_a_dae_texture_is_baked():
    effect = """<library_images><image id="i"><init_from>tiles.png</init_from></image>
      </library_images><library_effects><effect id="effect0"><profile_COMMON>
      <newparam sid="f"><surface type="2D"><init_from>i</init_from></surface></newparam>
      <newparam sid="p"><sampler2D><source>f</source></sampler2D></newparam><technique sid="t">
      <lambert><diffuse><texture texture="p" texcoord="uv"/></diffuse></lambert></technique>
      </profile_COMMON></effect></library_effects>
      <library_materials><material id="paint"><instance_effect url="#effect0"/>
      </material></library_materials>"""
    scene = """<node><instance_geometry url="#shape"><bind_material><technique_common>
      <instance_material symbol="m" target="#paint"/></technique_common></bind_material>
      </instance_geometry></node>"""
    uv = """<source id="uv"><float_array id="b" count="24">{}</float_array><technique_common>
      <accessor source="#b" count="12" stride="2"><param name="S" type="float"/>
      <param name="T" type="float"/></accessor></technique_common></source><vertices"""
    text = dae_text(scene, extra=effect).replace("<vertices", uv.format("0.75 " * 24))
    text = text.replace("<vcount>", '<input semantic="TEXCOORD" source="#uv" offset="0"/><vcount>')
    mesh = read_one("a.dae", text, {"tiles.png": texture_file()})
    assert_same_surface(mesh, bracket())
    assert (mesh.colours == GREEN).all()


@pytest.mark.parametrize(
    "texture", [{}, {"tiles.png": b"noise"}, {"tiles.png": texture_file()[:45]}]
)
def test_a_missing_or_damaged_texture_costs_only_the_colours(texture):
    material = {"paint/a b.mtl": b"newmtl tiles\nmap_Kd tiles.png\n"}
    mesh = read_one("a.obj", SQUARE_OBJ, material | texture)
    assert_same_surface(mesh, square())
    assert mesh.colours is None


def test_obj_materials_come_from_every_library():
    text = "mtllib a.mtl\nmtllib b.mtl\nusemtl red\n" + obj_text() + "usemtl blue\nf 1 2 9\n"
    libraries = {"a.mtl": b"newmtl red\nKd 1 0 0", "b.mtl": b"newmtl blue\nKd 0 0 1"}
    colours = [tuple(colour) for colour in read_one("a.obj", text, libraries).colours]
    assert sorted(colours) == [BLUE] + [RED] * 20


@pytest.mark.parametrize("kind", ["ply", "obj", "glb", "dae"])
def test_vertex_colours_are_kept(kind):
    mesh = bracket()
    mesh.visual.vertex_colors = GREEN
    assert (read_one(f"a.{kind}", export(mesh, kind)).colours == GREEN).all()


def test_face_colours_stay_with_their_faces():
    mesh = bracket()
    mesh.visual.face_colors = colours = np.random.default_rng(0).integers(0, 256, (20, 3), np.uint8)
    assert np.array_equal(read_one("a.ply", export(mesh, "ply")).colours, colours)


@pytest.mark.parametrize(("linear", "srgb"), [((0.2, 0.0, 1.0), (124, 0, 255)), ((0.8,) * 3, None)])
def test_a_gltf_material_is_linear_light_and_plain_grey_is_no_colour(linear, srgb):
    mesh = bracket()
    material = trimesh.visual.material.PBRMaterial(baseColorFactor=(*linear, 1.0))
    mesh.visual = trimesh.visual.TextureVisuals(material=material)
    colours = read_one("a.glb", export(mesh, "glb")).colours
    assert colours is None if srgb is None else (colours == srgb).all()
