"""From a folder to the hits of a sketch: spread over processes, and after a crash."""

import subprocess

import psutil
import pytest

import shapeseek
from shapeseek.errors import ForbiddenError
from shapeseek.run_folder import RunFolder
from shapeseek_app.demo import sketch, write_models
from tests.support.certificates import issue
from tests.support.qdrant_server import QdrantServer
from tests.support.redis_server import RedisServer, free_port
from tests.support.serving import COMMAND
from tests.support.waiting import PATIENCE_SECONDS, eventually

KINDS = ("chair", "mug", "gear", "lamp")


def test_three_processes_over_redis_and_qdrant_with_tls_and_tokens(serve, tmp_path):
    models = write_models(tmp_path / "models", count=4, kinds=KINDS)
    identity, authority = issue(tmp_path)
    peers = {name: f"127.0.0.1:{free_port()}" for name in ("encoder", "indexer", "ranker")}
    with (
        RedisServer(tmp_path / "redis", "--requirepass", "hunter1") as redis,
        QdrantServer(tmp_path / "qdrant") as qdrant,
    ):
        shared = {
            **peers,
            "qdrant": qdrant.url,
            "redis": redis.url,
            "redis_password": "hunter1",
            "files": tmp_path / "files",
            "preset": "classic",
            "read_token": "hunter2",
            "write_token": "hunter3",
            "tls_certificate": identity.certificate,
            "tls_key": identity.key,
            "tls_ca": authority,
        }
        servers = [serve(name, listen=address, **shared) for name, address in peers.items()]
        for server in servers:
            server.wait_for("ready")

        with shapeseek.connect(peers["encoder"], token="hunter3", tls=authority) as writer:
            assert not writer.add(tmp_path / "models").failed
        with shapeseek.connect(peers["ranker"], token="hunter2", tls=authority) as reader:
            hits = reader.search(sketch=sketch("mug"))
            assert (hits[0].name, hits[0].path, len(hits)) == ("objects/mug-01.stl", None, 4)
            assert reader.original(hits[0].name) == models[1].read_bytes()
            with pytest.raises(ForbiddenError):
                reader.remove([hits[0].name])

    for server in servers:
        server.process.terminate()
    assert [server.wait() for server in servers] == [0, 0, 0]
    assert "hunter" not in "".join(server.log for server in servers)


def test_indexing_again_after_kill_9_finishes_the_job(empty_library, empty_folder, tmp_path):
    folder = tmp_path / "models"
    names = [path.relative_to(folder).as_posix() for path in write_models(folder, 12, kinds=KINDS)]
    command = [*COMMAND, "index", folder, "--library", empty_folder]
    run = RunFolder(empty_folder)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as interrupted:
        acknowledged = eventually(lambda: {entry.name: entry for entry in empty_library.entries()})
        psutil.Process(run.read_record().pid).kill()
        complaint = interrupted.communicate(timeout=PATIENCE_SECONDS)[1]
    assert len(acknowledged) < len(names)
    assert "Traceback" not in complaint

    subprocess.run(command, check=True, timeout=PATIENCE_SECONDS)
    with shapeseek.open(empty_folder) as library:
        entries = {entry.name: entry for entry in library.entries()}
        assert sorted(entries) == sorted(names)
        assert {name: entries[name] for name in acknowledged} == acknowledged
        assert not library.check().problems
        assert library.search(sketch=sketch("mug"))[0].name.startswith("objects/mug-")
