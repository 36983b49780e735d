import json

import pytest

from shapeseek import formats
from shapeseek.errors import InvalidInputError
from shapeseek.formats import collect_attachments, extension, referenced_files


def gltf(*uris):
    return json.dumps({"buffers": [{"uri": uri} for uri in uris]}).encode()


def test_an_extension_is_in_lower_case_and_belongs_to_one_kind_of_file():
    assert extension("v1.2/Bracket.Final.STL") == ".stl"
    assert extension("v1.2/README") == ""
    assert not formats.MESH_EXTENSIONS & formats.UNSUPPORTED_MODEL_EXTENSIONS


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        (
            "a.OBJ",
            b"mtllib my paint.mtl\r\nmtllib ./b.mtl\nmtllib b.mtl",
            ["my paint.mtl", "b.mtl"],
        ),
        (
            "a.mtl",
            b"map_Kd -s 1 1 1 -clamp on maps\\wood 2.png\nmap_Bump b.png",
            ["maps/wood 2.png"],
        ),
        (
            "a.mtl",
            b"map_Kd C:\\Art\\a.png\nmap_Kd /home/x/b.png\nmap_Kd ../c.png",
            ["a.png", "b.png", "../c.png"],
        ),
        (
            "a.gltf",
            gltf("my%20part.bin", "größe.bin", "data:image/png;base64,a.png"),
            ["my part.bin", "größe.bin"],
        ),
        ("a.gltf", gltf("https://example.org/x/a.bin", "file:///x/b.bin"), ["a.bin", "b.bin"]),
        (
            "a.dae",
            b"<init_from>a&amp;b.jpg</init_from><init_from>image-id</init_from>",
            ["a&b.jpg"],
        ),
        ("a.ply", b"ply\ncomment TextureFile scan.jpg\n", ["scan.jpg"]),
        ("a.stl", b"mtllib a.mtl", []),
    ],
)
def test_references_become_relative_names(name, data, expected):
    assert referenced_files(name, data) == expected


def test_a_model_cannot_ask_for_any_other_kind_of_file():
    assert referenced_files("a.gltf", gltf("../.ssh/id_ed25519", "notes.txt", "a\0.bin")) == []


def test_textures_are_found_relative_to_their_material_and_missing_files_are_passed_over():
    folder = {"paint/a.mtl": b"map_Kd wood.png\nmap_Kd gone.png", "paint/wood.png": b"wood"}
    assert collect_attachments("a.obj", b"mtllib paint/a.mtl", folder.get) == folder


def test_too_many_side_files_are_refused():
    with pytest.raises(InvalidInputError, match="1,001 side files"):
        collect_attachments("a.gltf", gltf(*(f"{n}.bin" for n in range(1001))), {}.get)
