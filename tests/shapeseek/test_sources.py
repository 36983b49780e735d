import pytest

from shapeseek.digests import digest_of
from shapeseek.errors import InvalidInputError
from shapeseek.sources import load_model
from shapeseek.v1.library_pb2 import File, Model, Source
from tests.support.folders import write_files, write_zip

FILES = {"x/a.obj": "mtllib a.mtl\n", "x/a.mtl": "map_Kd ../maps/oak.png\n", "maps/oak.png": "oak"}


def test_a_mesh_comes_with_its_side_files_from_a_folder_and_from_a_zip(tmp_path):
    write_files(tmp_path, FILES)
    write_zip(tmp_path / "kit.zip", FILES)

    model = load_model(tmp_path, Source(path="x/a.obj"))

    assert model.mesh == File(name="a.obj", data=b"mtllib a.mtl\n")
    assert {file.name: file.data for file in model.attachments} == {
        "a.mtl": b"map_Kd ../maps/oak.png\n",
        "../maps/oak.png": b"oak",
    }
    assert load_model(tmp_path, Source(path="kit.zip", member="x/a.obj")) == model


def test_a_view_sets_masks_are_paired_by_stem(tmp_path):
    names = ["b.jpg", "a.JPG", "._a.JPG", "notes.txt", "Masks/A.png"]
    write_files(tmp_path / "cup", {name: name for name in names})

    photos = load_model(tmp_path, Source(path="cup")).photos

    assert [(photo.image.data, photo.mask.data) for photo in photos] == [
        (b"a.JPG", b"Masks/A.png"),
        (b"b.jpg", b""),
    ]


@pytest.mark.parametrize("path", ["../a.stl", "x/../../a.stl", "/a.stl"])
def test_a_source_cannot_leave_its_root(tmp_path, path):
    write_files(tmp_path, {"a.stl": "secret", "root/x/b.stl": ""})
    with pytest.raises(InvalidInputError, match="leaves its root"):
        load_model(tmp_path / "root", Source(path=path))


def test_a_digest_ignores_the_files_name_and_nothing_else():
    def digest(name, data, **side_files):
        attachments = [File(name=name, data=data) for name, data in side_files.items()]
        return digest_of(Model(mesh=File(name=name, data=data), attachments=attachments))

    assert digest("a.obj", b"1", x=b"2", y=b"3") == digest("B.OBJ", b"1", y=b"3", x=b"2")
    different = [
        digest("a.obj", b"1"),
        digest("a.stl", b"1"),
        digest("a.obj", b"1", x=b"2"),
        digest("a.obj", b"1", y=b"2"),
        digest("a.obj", b"1", x2=b""),
    ]
    assert len(set(different)) == len(different)
