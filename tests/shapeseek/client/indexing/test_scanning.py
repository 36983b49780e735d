"""Folders as people really have them."""

import os
import unicodedata
import zipfile
from pathlib import Path

import pytest

from shapeseek import archives
from shapeseek.errors import InvalidInputError
from tests.support.folders import outcomes, write_files, write_zip


def reasons(report):
    return {failure.name: failure.reason for failure in report.failed}


def test_names_are_paths_from_the_root_in_any_script_and_case(library, models):
    deep = "/".join(["a long folder name"] * 30) + "/deep.off"
    names = ["PART.STL", "my files/椅子 (2).obj", "#1 [red].ply", deep]
    write_files(models, {name: f"model {number}" for number, name in enumerate(names)})
    write_files(models, {unicodedata.normalize("NFD", "Küche.stl"): "kitchen"})

    assert outcomes(library.add(models)) == {"added": sorted([*names, "Küche.stl"])}
    assert library.original("Küche.stl") == b"kitchen"
    assert library.get("PART.STL").path == str(models / "PART.STL")
    assert list(outcomes(library.add(models))) == ["unchanged"]


def test_clutter_is_passed_over_and_unsupported_models_are_counted(library, models):
    clutter = ["._a.stl", ".git/b.stl", "__MACOSX/c.stl", "notes.txt", "texture.png"]
    write_files(models, dict.fromkeys([*clutter, "a.stl", "old/b.FBX", "kit.rar"], "text"))

    assert outcomes(library.add(models)) == {
        "added": ["a.stl"],
        "unsupported": ["kit.rar", "old/b.FBX"],
    }


def test_the_librarys_own_folder_is_not_indexed(library, tmp_path):
    write_files(tmp_path, {"a.stl": "a", "library/preview.glb": "b"})
    assert outcomes(library.add(tmp_path)) == {"added": ["a.stl"]}


def test_links_are_followed_once_and_real_names_win(library, indexer, models, tmp_path):
    write_files(tmp_path, {"models/real/a.stl": "a", "elsewhere/b.stl": "b"})
    (models / "alias").symlink_to(models / "real")
    (models / "real" / "loop").symlink_to(models)
    (models / "outside").symlink_to(tmp_path / "elsewhere")
    (models / "link.stl").symlink_to(models / "real" / "a.stl")
    (models / "self.stl").symlink_to(models / "self.stl")

    assert outcomes(library.add(models)) == {
        "added": ["link.stl", "outside/b.stl", "real/a.stl"],
        "failed": ["self.stl"],
    }
    assert indexer.entry("link.stl").source.file_id == indexer.entry("real/a.stl").source.file_id


def test_a_pipe_and_a_name_that_is_not_text_cost_only_themselves(library, models):
    write_files(models, {"a.stl": "a", os.fsdecode(b"caf\xe9.stl"): "b"})
    os.mkfifo(models / "pipe.stl")

    report = library.add(models)

    assert report.added == ("a.stl",)
    assert reasons(report) == {
        "caf\\udce9.stl": "its path is not valid UTF-8; rename it",
        "pipe.stl": "pipe.stl is not a regular file",
    }


def test_a_folder_that_cannot_be_listed_fails_and_keeps_its_entries(library, models, monkeypatch):
    library.add(write_files(models, {"a.stl": "a", "private/b.stl": "b"}))
    scandir = os.scandir

    def refuse_private(folder):
        if Path(folder).name == "private":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_private)
        report = library.add(models, prune=True)

    assert reasons(report) == {"private": "private cannot be read: Permission denied"}
    assert outcomes(library.add(models)) == {"unchanged": ["a.stl", "private/b.stl"]}
    assert library.info().failed == ()


def test_a_path_that_cannot_be_used_raises_alone_and_fails_among_others(library, models):
    write_files(models, {"a.stl": "a", "b.fbx": "b"})
    with pytest.raises(InvalidInputError, match="nowhere cannot be read: No such file"):
        library.add(models / "nowhere")
    with pytest.raises(InvalidInputError, match=r"b\.fbx is not in a format that can be read"):
        library.add(models / "b.fbx")

    report = library.add([models / "nowhere", models / "a.stl"])
    assert outcomes(report) == {"added": ["a.stl"], "failed": [str(models / "nowhere")]}


def test_models_inside_a_zip_are_indexed_in_place(library, indexer, models):
    members = {"lid.stl": "lid", "x\\base.STL": "base", "../../up.stl": "up", "scene.blend": ""}
    write_zip(models / "kit.zip", members | {"__MACOSX/._lid.stl": "fork"})
    names = ["kit.zip/lid.stl", "kit.zip/up.stl", "kit.zip/x/base.STL"]

    assert outcomes(library.add(models)) == {"added": names, "unsupported": ["kit.zip/scene.blend"]}
    assert library.original("kit.zip/x/base.STL") == b"base"
    assert library.get("kit.zip/lid.stl").member == "lid.stl"

    write_zip(models / "kit.zip", {"lid.stl": "lid", "moved.stl": "base"})
    assert outcomes(library.add(models, prune=True)) == {
        "moved": ["kit.zip/moved.stl"],
        "unchanged": ["kit.zip/lid.stl"],
        "removed": ["kit.zip/up.stl"],
    }
    assert len(indexer.encoder.encoded) == 3


def test_faulty_archives_are_named_with_their_causes(library, models, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1_000)
    write_files(models, {"text.zip": "not a zip"})
    write_zip(models / "bomb.zip", {"a.stl": "0" * 1_001})
    write_zip(models / "bzip.zip", {"a.stl": "a"}, zipfile.ZIP_BZIP2)
    torn = write_zip(models / "torn.zip", {"a.stl": "sound", "b.stl": "b"}, zipfile.ZIP_STORED)
    torn.write_bytes(torn.read_bytes().replace(b"sound", b"wrong"))

    report = library.add(models)

    assert report.added == ("torn.zip/b.stl",)
    assert reasons(report) == {
        "bomb.zip": "bomb.zip has 1,001 bytes of models when unpacked; the limit is 1,000",
        "bzip.zip/a.stl": "a.stl in bzip.zip is not packed with Deflate; unpack the archive",
        "text.zip": "text.zip is not a sound ZIP file: File is not a zip file",
        "torn.zip/a.stl": "a.stl in torn.zip is damaged: Bad CRC-32 for file 'a.stl'",
    }


def test_each_subfolder_of_images_is_a_view_set(library, models):
    photos = ["cup/1.jpg", "cup/masks/1.png", "fruit/pear/1.JPG", "overview.jpg", "scan.stl"]
    write_files(models, {name: name for name in photos})
    (models / "empty").mkdir()

    report = library.add(models, view_sets=True)

    assert report.added == ("cup", "fruit/pear", "scan.stl")
    assert reasons(report) == {"empty": "the folder empty holds no images"}


def test_a_view_set_follows_its_masks_and_outlives_runs_without_the_option(library, models):
    write_files(models, {"cup/1.jpg": "cup", "cup/masks/1.png": "mask", "a.stl": "a"})
    library.add(models, view_sets=True)

    assert outcomes(library.add(models, prune=True)) == {"unchanged": ["a.stl"]}
    write_files(models, {"cup/masks/1.png": "MASK"})
    assert library.add(models, view_sets=True).replaced == ("cup",)


def test_one_objects_folder_can_be_given_by_itself(library, models):
    write_files(models, {"cup/1.jpg": "cup", "cup/masks/1.png": "mask"})
    assert outcomes(library.add(models / "cup", view_sets=True)) == {"added": ["cup"]}
    assert outcomes(library.add(models, view_sets=True)) == {"unchanged": ["cup"]}
