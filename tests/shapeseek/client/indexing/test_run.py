"""A library follows its folder."""

import os
import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import shapeseek
from shapeseek import Problem, Progress, sources
from shapeseek.client.indexing.pooling import in_parallel
from shapeseek.errors import InvalidInputError, OverloadedError, UnavailableError
from shapeseek.limits import GIBIBYTE
from shapeseek.v1 import indexer_pb2
from tests.support.folders import outcomes, write_files


def test_unchanged_files_are_not_read_even_if_they_failed(library, models, monkeypatch):
    write_files(models, {"a.stl": "a", "bad.stl": "broken", "plate.3mf": "lid=x|base=y"})
    library.add(models)
    monkeypatch.setattr(sources, "read_file", None)

    report = library.add(models)

    assert report.unchanged == ("a.stl", "plate.3mf")
    assert report.failed == (Problem("bad.stl", "bad.stl has no triangles"),)
    assert library.info().failed == report.failed


def test_an_edit_keeps_the_id_and_tags_and_a_touch_encodes_nothing(library, indexer, models):
    library.add(write_files(models, {"a.stl": "a", "b.stl": "b"}), tags="mine")
    before = library.get("a.stl")

    write_files(models, {"a.stl": "A", "b.stl": "b", "copy.stl": "b"})

    assert outcomes(library.add(models)) == {
        "added": ["copy.stl"],
        "replaced": ["a.stl"],
        "unchanged": ["b.stl"],
    }
    assert sorted(indexer.encoder.encoded) == ["A", "a", "b"]
    assert (library.get("a.stl").id, library.get("a.stl").tags) == (before.id, ("mine",))


def test_side_files_count_when_they_change_and_when_they_appear(library, models):
    library.add(write_files(models, {"a.obj": "mtllib a.mtl\n", "a.mtl": "map_Kd maps/wood.png\n"}))

    for change in ({"maps/wood.png": "oak"}, {"maps/wood.png": "ash"}, {"a.mtl": "Kd 1 0 0"}):
        assert library.add(models).unchanged == ("a.obj",)
        assert library.add(write_files(models, change)).replaced == ("a.obj",)


def test_moved_files_keep_their_own_ids_and_tags(library, indexer, models):
    library.add(
        write_files(models, {"x/a.stl": "twin", "x/b.stl": "twin", "x/c.3mf": "lid=1|base=2"})
    )
    library.tag_each({"x/a.stl": "first", "x/b.stl": "second", "x/c.3mf#lid": "third"})
    ids = {entry.tags: entry.id for entry in library.entries()}
    indexer.encoder.encoded.clear()

    (models / "x").rename(models / "y")
    (models / "y/a.stl").rename(models / "y/z.stl")

    assert outcomes(library.add(models)) == {"moved": ["y/b.stl", "y/c.3mf", "y/z.stl"]}
    assert {entry.tags: entry.id for entry in library.entries()} == ids
    assert library.get("y/z.stl").tags == ("first",)
    assert indexer.encoder.encoded == []


def test_a_move_is_seen_when_only_its_destination_is_indexed(library, models):
    library.add(write_files(models, {"in/a.stl": "a", "out/b.stl": "b"}))
    (models / "in/a.stl").rename(models / "out/a.stl")
    assert outcomes(library.add(models / "out")) == {
        "moved": ["out/a.stl"],
        "unchanged": ["out/b.stl"],
    }


def test_tags_reach_files_that_are_unchanged(library, models):
    library.add(write_files(models, {"a.stl": "a"}))
    library.add(models, tags=["later"])
    assert library.get("a.stl").tags == ("later",)
    with pytest.raises(InvalidInputError, match="the tag '' is empty"):
        library.add(models, tags=[" "])


def test_vanished_entries_go_only_when_pruned(library, models):
    library.add(write_files(models, {"a.stl": "a", "sub/b.stl": "b", "sub2/c.stl": "c"}))
    (models / "a.stl").unlink()

    assert outcomes(library.add(models / "sub", prune=True)) == {"unchanged": ["sub/b.stl"]}
    assert library.add(models).vanished == ("a.stl",)
    assert library.add(models, prune=True).removed == ("a.stl",)
    assert [entry.name for entry in library.entries()] == ["sub/b.stl", "sub2/c.stl"]


def test_an_unplugged_drive_never_empties_the_library(library, models, tmp_path):
    library.add(write_files(models, {"a.stl": "a"}))
    models.rename(tmp_path / "unplugged")
    with pytest.raises(InvalidInputError):
        library.add(models, prune=True)

    write_files(models, {".DS_Store": "", "readme.txt": "mount the drive here"})
    assert outcomes(library.add(models, prune=True)) == {"vanished": ["a.stl"]}
    assert library.info().models == 1


@pytest.mark.parametrize("leaves_mount_point", [True, False])
def test_a_drive_unplugged_from_inside_a_root_is_not_pruned(
    library, models, monkeypatch, leaves_mount_point
):
    library.add(write_files(models, {"a.stl": "a", "emptied/b.stl": "b"}))
    with monkeypatch.context() as mounted:
        mounted.setattr("shapeseek.client.indexing.sending.file_id", lambda *_: "987654:1:")
        library.add(write_files(models, {"drive/deep/c.stl": "c"}))
    shutil.rmtree(models / ("drive/deep" if leaves_mount_point else "drive"))
    (models / "emptied/b.stl").unlink()

    assert outcomes(library.add(models, prune=True)) == {
        "unchanged": ["a.stl"],
        "removed": ["emptied/b.stl"],
        "vanished": ["drive/deep/c.stl"],
    }


def test_a_drive_that_has_another_number_now_is_pruned(library, models, monkeypatch):
    with monkeypatch.context() as before:
        before.setattr("shapeseek.client.indexing.sending.file_id", lambda *_: "987654:1:")
        library.add(write_files(models, {"a.stl": "a", "sub/b.stl": "b"}))
    (models / "sub/b.stl").unlink()
    assert library.add(models, prune=True).removed == ("sub/b.stl",)


def test_entries_behind_a_dangling_link_are_not_pruned(library, models, tmp_path):
    write_files(tmp_path, {"models/a.stl": "a", "drive/b.stl": "b"})
    (models / "disk v1.2").symlink_to(tmp_path / "drive")
    library.add(models)
    (tmp_path / "drive").rename(tmp_path / "unplugged")

    assert outcomes(library.add(models, prune=True)) == {
        "unchanged": ["a.stl"],
        "failed": ["disk v1.2"],
    }


def test_a_failure_is_forgotten_once_mended_or_deleted(library, indexer, models):
    library.add(write_files(models, {"a.stl": "a", "b.stl": "b"}))
    library.add(write_files(models, {"a.stl": "broken", "c.stl": "broken"}))
    assert library.thumbnail("a.stl") == b"thumbnail of a"

    indexer.encoder.encoded.clear()
    library.add(models, retry=True)
    assert indexer.encoder.encoded == ["broken", "broken"]

    write_files(models, {"a.stl": "a"})
    (models / "c.stl").unlink()
    assert outcomes(library.add(models)) == {"unchanged": ["a.stl", "b.stl"]}
    assert library.info().failed == ()


def test_a_locked_file_is_tried_again_though_it_has_not_changed(library, models, monkeypatch):
    write_files(models, {"a.stl": "a"})

    def locked(path):
        raise PermissionError(13, "The file is in use")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", locked)
        assert library.add(models).failed == (
            Problem("a.stl", "a.stl cannot be read: The file is in use"),
        )
    assert library.add(models).added == ("a.stl",)


@pytest.mark.parametrize(("writes", "outcome"), [(1, "added"), (99, "failed")])
def test_a_file_that_changes_while_read_is_never_indexed_half(
    library, indexer, models, monkeypatch, writes, outcome
):
    write_files(models, {"a.stl": "half"})
    read_file, remaining = sources.read_file, list(range(writes))

    def read_during_a_write(path, *, limit):
        data = read_file(path, limit=limit)
        if remaining:
            write_files(models, {"a.stl": f"whole {remaining.pop()}"})
        return data

    monkeypatch.setattr(sources, "read_file", read_during_a_write)

    assert outcomes(library.add(models)) == {outcome: ["a.stl"]}
    assert indexer.encoder.encoded == (["whole 0"] if outcome == "added" else [])


def test_a_run_goes_on_where_ctrl_c_stopped_it(library, indexer, models):
    write_files(models, {f"{number}.stl": str(number) for number in range(80)})
    seen = []

    def interrupt(progress):
        if progress.done >= 5:
            seen.append(library.info().indexing)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.add(models, progress=interrupt)
    assert seen[0].total == 80
    assert library.info().indexing is None

    steps = []
    report = library.add(models, progress=steps.append)
    assert len(report.unchanged) >= 5
    assert library.info().models == 80
    assert steps[-1] == Progress("indexing", steps[-1].total, steps[-1].total)


def test_a_busy_server_is_waited_for_and_a_lost_one_ends_the_run(library, indexer, models):
    troubles = [OverloadedError("busy")]

    def on_encode(text):
        if troubles:
            raise troubles.pop()

    indexer.encoder.on_encode = on_encode
    assert library.add(write_files(models, {"a.stl": "a"})).added == ("a.stl",)

    troubles.append(UnavailableError("the disk is full"))
    with pytest.raises(UnavailableError, match="the disk is full"):
        library.add(write_files(models, {"b.stl": "b"}))
    assert library.info().failed == ()


def test_a_second_attempt_sends_the_file_as_it_is_by_then(library, indexer, models):
    encoded = []

    def on_encode(text):
        encoded.append(text)
        if len(encoded) == 1:
            write_files(models, {"a.stl": "edited"})
            raise OverloadedError("busy")

    indexer.encoder.on_encode = on_encode
    assert library.add(write_files(models, {"a.stl": "a"})).added == ("a.stl",)
    assert library.add(models).unchanged == ("a.stl",)
    assert encoded == ["a", "edited"]


def test_a_paper_preset_is_fitted_on_a_sample_of_the_first_batch(indexer, models, tmp_path):
    write_files(models, {f"{number}.stl": str(number % 3) for number in range(155)})
    with shapeseek.open(tmp_path / "library", preset="paper-sketch") as library:
        assert not library.info().created
        library.add(models, seed=7)

    request = indexer_pb2.GetArtifactRequest(hash=indexer.generation().vocabulary)
    assert indexer.stub.GetArtifact(request).artifact == b"paper-sketch fitted on 150 with seed 7"


def test_a_very_large_model_is_in_flight_alone():
    running, company = set(), {}

    def work(size):
        running.add(size)
        company[size] = set(running)
        running.remove(size)
        return size

    batches = list(in_parallel(work, [1, 2, GIBIBYTE, 3, 4], size=lambda size: size))

    assert [GIBIBYTE] in batches
    assert company[GIBIBYTE] == {GIBIBYTE}
    assert len(company) == 5


def test_watching_indexes_what_appears_and_moves(library, models):
    with closing(library.watch(write_files(models, {"a.stl": "a"}))) as reports:
        assert next(reports).added == ("a.stl",)
        assert next(reports).unchanged == ("a.stl",)
        (models / "a.stl").rename(models / "b.stl")
        write_files(models, {"new/c.stl": "c"})
        assert outcomes(next(reports)) == {"added": ["new/c.stl"], "moved": ["b.stl"]}


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_the_library_mirrors_the_folder(library, models, seed):
    chance = random.Random(seed)
    names = [f"{folder}/{file}.stl" for folder in "xy" for file in "abc"]
    write_files(models, {"x/stays.stl": "x", "y/stays.stl": "y"})
    for step in range(40):
        one, other = (models / name for name in chance.sample(names, 2))
        if not one.exists() or chance.random() < 0.2:
            one.write_text(str(chance.randrange(4)))
            os.utime(one, (step, step))
        else:
            chance.choice([Path.replace, shutil.copy2, lambda path, _: path.unlink()])(one, other)
        if step % 4 == 3:
            assert library.add(models, prune=True).failed == ()
            assert {entry.name: library.thumbnail(entry.name) for entry in library.entries()} == {
                path.relative_to(models).as_posix(): b"thumbnail of " + path.read_bytes()
                for path in models.rglob("*.stl")
            }
