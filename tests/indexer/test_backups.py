import io
import json
import zipfile

import pytest

from shapeseek.errors import InvalidInputError, LibraryStateError, NotFoundError
from shapeseek.rpc.chunks import split
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek.v1.library_pb2 import Root, Source
from shapeseek_indexer import backups, deposits, sweeping
from shapeseek_indexer.stores import embedded_stores


def back_up(indexer):
    return b"".join(each.chunk for each in indexer.stub.Backup(pb.BackupRequest()))


def restore(stub, archive):
    return stub.Restore(pb.RestoreRequest(chunk=chunk) for chunk in split(archive)).entries


def everything(indexer):
    """Give all that a user can see of a library. Content ids are a library's own."""
    info, entries = indexer.info(), indexer.entries()
    models = [
        (indexer.features(name), indexer.read(name), indexer.read(name, pb.FILE_KIND_PREVIEW))
        for name in indexer.names()
    ]
    for entry in entries:
        entry.ClearField("content")
    artifacts = [
        indexer.artifact(info.generation.vocabulary),
        indexer.artifact(info.generation.classes),
    ]
    return info.generation, info.roots, info.failures, entries, models, artifacts


def edited(archive, change):
    """Give an archive whose manifest `change` has been applied to."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(result, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        change(manifest := json.loads(members["manifest.json"]))
        for name, data in {**members, "manifest.json": json.dumps(manifest)}.items():
            new.writestr(name, data)
    return result.getvalue()


@pytest.fixture
def source(embedded, tmp_path):
    (tmp_path / "chair.stl").write_text("chair")
    embedded.stub.PutRoot(pb.PutRootRequest(root=Root(name="models", location=str(tmp_path))))
    embedded.add("chair.stl", "chair", source=Source(root="models", path="chair.stl"), tags=["é"])
    embedded.add("plate.3mf", "lid=1|box=2|pin=3")
    embedded.delete("plate.3mf#pin")
    embedded.set_classes(b"classes")
    failure = pb.Failure(name="empty.stl", reason="no triangles")
    embedded.stub.ReportIndexing(pb.ReportIndexingRequest(failures=[failure]))
    return embedded


@pytest.fixture
def target(tmp_path, start_indexer):
    return start_indexer(embedded_stores(tmp_path / "target"))


def test_a_library_goes_to_the_servers_and_back_unchanged(source, servers, start_indexer, target):
    on_servers = start_indexer(servers.stores())

    assert restore(on_servers.stub, back_up(source)) == 3
    assert restore(target.stub, back_up(on_servers)) == 3

    for restored in (on_servers, target):
        restored.sweep()
        assert everything(restored) == everything(source)
        assert restored.nearest("2") == ["plate.3mf#box"]
        assert (restored.encoder.encoded, restored.check().problems) == ([], [])


def test_a_backup_holds_the_state_it_began_with(source, target):
    expected = everything(source)
    chunks = backups.write_archive(source.library)
    first = next(chunks)

    source.delete("plate.3mf")
    for _ in range(2):
        sweeping.sweep(source.library)
        source.seconds_ahead += deposits.GRACE_SECONDS + 1
    restore(target.stub, first + b"".join(chunks))

    assert everything(target) == expected


def test_a_remote_restore_brings_no_locations(source, target):
    restore(target.remote, back_up(source))

    assert (list(target.info().roots), target.entry("chair.stl").path) == (
        [Root(name="models")],
        "",
    )
    with pytest.raises(NotFoundError, match="not on the library's machine"):
        target.read("chair.stl")


def test_a_remote_restore_cannot_use_a_root_that_was_there(source, target, tmp_path):
    target.stub.PutRoot(pb.PutRootRequest(root=Root(name="models", location=str(tmp_path))))

    restore(target.remote, edited(back_up(source), lambda manifest: manifest.pop("roots")))

    with pytest.raises(NotFoundError):
        target.read("chair.stl")


def test_only_an_empty_library_is_restored_into(source):
    with pytest.raises(LibraryStateError, match="empty"):
        restore(source.stub, back_up(source))


def test_a_newer_backup_is_refused(source, target):
    archive = edited(back_up(source), lambda manifest: manifest.update(format_version=2, items=1))

    with pytest.raises(LibraryStateError, match=r"backup has format version 2.*upgrade"):
        restore(target.stub, archive)


def test_a_damaged_backup_changes_nothing_and_a_sound_one_still_restores(source, target):
    archive = back_up(source)
    damaged = [
        b"",
        archive[:-30],
        archive.replace(b"thumbnail of 2", b"thumbnail of X"),
        edited(archive, lambda manifest: manifest["items"][0].update(name="../chair.stl")),
        edited(archive, lambda manifest: manifest["items"][0]["source"].update(path="/chair.stl")),
        edited(archive, lambda manifest: manifest["items"].append(manifest["items"][0])),
        edited(archive, lambda manifest: manifest["items"][0].update(digest="0")),
        edited(archive, lambda manifest: manifest["generation"].update(classes="0")),
    ]

    for each in damaged:
        with pytest.raises(InvalidInputError):
            restore(target.stub, each)
        assert (target.names(), target.info().HasField("generation")) == ([], False)

    restore(target.stub, archive)
    target.sweep()
    assert everything(target) == everything(source)
