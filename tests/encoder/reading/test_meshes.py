"""Each form of a mesh file gives the clean file's surface, or a message that names the cause."""

import json
import re

import numpy as np
import pytest
import trimesh

from shapeseek.errors import InvalidInputError
from tests.support.model_files import (
    FACES,
    POLYGONS,
    VERTICES,
    assert_same_surface,
    bracket,
    dae_text,
    export,
    gltf_files,
    obj_text,
    off_text,
    ply_file,
    read_one,
    rows,
    step_ball,
)

STL = export(bracket(), "stl")
TEXT_STL = export(bracket(), "stl_ascii").decode()
OBJ, OFF = obj_text(), off_text()
SHAPE = '<node><instance_geometry url="#shape"/></node>'
RELATIVE_OBJ = "".join(rows(VERTICES[face], "v ") + "f -3 -2 -1\n" for face in FACES)
CLOUD = trimesh.PointCloud(VERTICES)

FORMS = {
    **{
        f"clean.{kind}": export(bracket(), kind)
        for kind in ("stl", "obj", "ply", "off", "glb", "3mf", "dae")
    },
    "UPPER CASE 部品.STL": STL,
    "header starts with solid.stl": b"solid part".ljust(80) + STL[80:],
    "padded.stl": STL + bytes(300),
    "newline at the end.stl": STL + b"\r\n",
    "text.stl": TEXT_STL,
    "text in capitals.stl": TEXT_STL.upper(),
    "text with bom and crlf.stl": "\ufeff" + TEXT_STL.replace("\n", "\r\n"),
    "text with cr.stl": TEXT_STL.replace("\n", "\r"),
    "latin-1 name.stl": TEXT_STL.replace("solid ", "solid pièce", 1).encode("latin-1"),
    "two solids.stl": TEXT_STL.replace("endfacet\n", "endfacet\nendsolid a\nsolid b\n", 1),
    "glued counts.off": OFF.replace("OFF\n", "OFF"),
    "comments.off": "# CUT OFF\n" + OFF.replace("\n", " # note\n\n"),
    "polygons.off": off_text(POLYGONS),
    "polygons.obj": obj_text(POLYGONS),
    "polygons with normals.obj": "vn 0 0 1\n"
    + re.sub(r"(?<= )(\d+)(?=[ \n])", r"\1//1", obj_text(POLYGONS)),
    "missing material.obj": "mtllib gone.mtl\nusemtl steel\n" + OBJ,
    "crlf.obj": OBJ.replace("\n", "\r\n"),
    "bom.obj": "\ufeff" + OBJ,
    "latin-1 comment.obj": ("# Größe in µm\n" + OBJ).encode("latin-1"),
    "tabs and indents.obj": OBJ.replace(" ", "\t").replace("\n", "\n  "),
    "comments after values.obj": OBJ.replace("\n", " # note\n"),
    "continued lines.obj": OBJ.replace("f 5 ", "f 5\\\n"),
    "relative indices.obj": RELATIVE_OBJ,
    "stray vertex.obj": OBJ + "v 1e9 0 0\n",
    "nan vertex.obj": OBJ + "v nan nan nan\nf 1 2 13\n",
    "infinite vertex.off": off_text([*FACES, (0, 1, 12)], [*VERTICES, (np.inf, 0, 0)]),
    "mixed winding.obj": obj_text([*FACES[::2], *FACES[1::2, ::-1]]),
    "text.ply": ply_file(),
    "text with crlf and a blank line.ply": ply_file().replace(b"\n", b"\r\n\r\n"),
    "latin-1 comment.ply": ply_file(FACES, "binary_little_endian").replace(b"made", b"m\xe4de"),
    "big-endian.ply": ply_file(FACES, "binary_big_endian"),
    "text polygons.ply": ply_file(POLYGONS),
    "binary polygons.ply": ply_file(POLYGONS, "binary_little_endian"),
    "polygons.dae": dae_text(SHAPE, polygons=POLYGONS),
    "missing material.dae": dae_text(
        '<node><instance_geometry url="#shape"><bind_material><technique_common>'
        '<instance_material symbol="m" target="#gone"/>'
        "</technique_common></bind_material></instance_geometry></node>"
    ),
    "embedded buffers.gltf": json.dumps(gltf_files(bracket(), embed_buffers=True)[0]),
    "binary under the text extension.gltf": export(bracket(), "glb"),
}

REFUSED = {
    "part.fbx": (b"Kaydara", "not in a supported format"),
    "empty.stl": (b"", "is empty"),
    "pointer.stl": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "cut short.stl": (STL[:-120], "promises 20 triangles, but it holds 17"),
    "wrong count.stl": (STL[:80] + b"\5\0\0\0" + STL[84:], "promises 5 triangles, but it holds 20"),
    "text cut short.stl": (TEXT_STL[:-200], "cut short"),
    "web page.stl": ("<html>Please sign in</html>", "no STL"),
    "decimal commas.stl": (TEXT_STL.replace(".", ","), "not a readable STL"),
    "decimal commas.obj": (OBJ.replace(".", ","), "not a readable OBJ"),
    "cut short.off": (OFF[:-30], "cut short"),
    "text cut short.ply": (ply_file()[:-30], "cut short"),
    "binary cut short.ply": (ply_file(FACES, "binary_little_endian")[:-26], "cut short"),
    "cut short.glb": (export(bracket(), "glb")[:-30], "not a readable GLB"),
    "cut short.3mf": (export(bracket(), "3mf")[:-30], "not a readable 3MF"),
    "cut short.dae": (dae_text(SHAPE)[:-30], "not a readable DAE"),
    "noise.step": ("nothing here", "not a readable STEP"),
    "missing buffer.gltf": (json.dumps(gltf_files(bracket())[0]), "gltf_buffer_0.bin is missing"),
    "missing vertex.obj": (OBJ + "f 1 2 99\n", "vertex that does not exist"),
    "index zero.obj": (OBJ + "f 0 1 2\n", "vertex that does not exist"),
    "index before the start.obj": (OBJ + "f -14 1 2\n", "vertex that does not exist"),
    "missing vertex.ply": (ply_file([(0, 1, -1)]), "vertex that does not exist"),
    "points.obj": (rows(VERTICES, "v "), "is a point cloud"),
    "points.off": (off_text([]), "is a point cloud"),
    "points.ply": (export(CLOUD, "ply"), "is a point cloud"),
    "points.glb": (export(CLOUD, "glb"), "is a point cloud"),
    "comment only.obj": ("# nothing\n", "has no triangles"),
    "line.obj": ("v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n", "has no surface"),
    "all nan.obj": ("v nan 0 0\nv 1 0 1\nv 2 2 2\nf 1 2 3\n", "has no surface"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_surface(name):
    mesh = read_one(name, FORMS[name])
    assert_same_surface(mesh, bracket())
    assert len(mesh.faces) == len(FACES)
    assert mesh.colours is None


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_is_one_line_with_the_file_and_the_cause(name):
    data, cause = REFUSED[name]
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        read_one(name, data)
    assert str(refusal.value).startswith(name)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("write", [obj_text, off_text])
@pytest.mark.parametrize("start", range(4))
def test_a_concave_quad_keeps_its_area_from_any_corner(write, start):
    dart = [(0, 0, 0), (2, 1, 0), (0, 2, 0), (1, 1, 0)]
    mesh = read_one(f"dart.{write.__name__[:3]}", write([np.roll(range(4), start)], dart))
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).area == pytest.approx(1)


@pytest.mark.parametrize("scale", [1e-9, 1e-6, 1e6])
@pytest.mark.parametrize("distance", [0, 1e8])
def test_size_and_distance_from_the_origin_lose_nothing(scale, distance):
    mesh = read_one("far.obj", obj_text(POLYGONS, (VERTICES + distance) * scale))
    found = trimesh.Trimesh(mesh.vertices / scale - distance, mesh.faces, process=False)
    assert_same_surface(found, bracket())


def test_a_flat_plate_is_a_model():
    plate = trimesh.Trimesh(VERTICES, FACES[:4])
    assert_same_surface(read_one("plate.stl", export(plate, "stl")), plate)


def test_nested_gltf_nodes_and_instances_are_placed():
    turn = trimesh.transformations.rotation_matrix(0.7, (1, 2, 3), point=(5, 0, 0))
    shift = trimesh.transformations.scale_and_translate((2, -1, 1), (0, 9, 0))
    scene = trimesh.Scene()
    scene.add_geometry(bracket(), node_name="parent", geom_name="bracket", transform=turn)
    scene.graph.update("child", "parent", matrix=shift, geometry="bracket")
    expected = bracket().apply_transform(turn) + bracket().apply_transform(turn @ shift)
    assert_same_surface(read_one("scene.glb", export(scene, "glb")), expected)


def test_dae_instances_are_placed():
    part = '<node id="part"><scale>2 2 2</scale><instance_geometry url="#shape"/></node>'
    scene = SHAPE + '<node><translate>0 9 0</translate><instance_node url="#part"/></node>'
    expected = bracket() + bracket().apply_scale(2).apply_translation((0, 9, 0))
    assert_same_surface(read_one("scene.dae", dae_text(scene, part)), expected)


@pytest.mark.parametrize("sent_as", ["data/my part.bin", "Data/My Part.BIN", "my part.bin"])
def test_a_gltf_buffer_comes_from_the_attachments(sent_as):
    header, files = gltf_files(bracket(), merge_buffers=True)
    (buffer,) = files.values()
    header["buffers"][0]["uri"] = "./data/my%20part.bin"
    assert_same_surface(read_one("a.gltf", json.dumps(header), {sent_as: buffer}), bracket())


def test_draco_is_decoded():
    data = export(bracket(), "glb", extension_draco=True)
    assert b"DRACO" in data
    assert_same_surface(read_one("small.glb", data), bracket(), tolerance=1e-3)


def test_damaged_draco_is_not_read_as_one_point():
    data = export(bracket(), "glb", extension_draco=True).replace(b"DRACO", b"DRACX")
    with pytest.raises(InvalidInputError, match="Draco data cannot be decoded"):
        read_one("small.glb", data)


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "EXT_mesh_gpu_instancing"])
def test_a_gltf_extension_that_changes_the_shape_is_refused_by_name(extension):
    header, files = gltf_files(bracket())
    with pytest.raises(InvalidInputError, match=extension):
        read_one("a.gltf", json.dumps(header | {"extensionsUsed": [extension]}), files)


@pytest.mark.parametrize("radius", [0.05, 5, 5000])
def test_step_is_tessellated_in_millimetres_alike_at_any_size(radius):
    mesh = read_one("ball.stp", step_ball(radius))
    distances = np.linalg.norm(mesh.vertices - (10, 20, 30), axis=1)
    np.testing.assert_allclose(distances, radius, rtol=1e-3)
    area = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).area
    assert area == pytest.approx(4 * np.pi * radius**2, rel=0.02)
    assert len(mesh.faces) < 5000
