"""Servers started on demand. These start real processes, so each test covers a whole story."""

import json
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import psutil
import pytest

import shapeseek
from shapeseek import local
from shapeseek.errors import (
    InvalidInputError,
    LibraryStateError,
    UnauthenticatedError,
    UnavailableError,
)
from shapeseek.run_folder import RunFolder
from tests.support.waiting import eventually


def count_through(connection, *, token=None):
    with shapeseek.connect(connection.address, token=token or connection.token) as library:
        return library.page().total


def server_process(folder):
    return psutil.Process(RunFolder(folder).read_record().pid)


def have_ended(*processes):
    def is_running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_running, processes))


def test_racing_commands_start_one_private_server(empty_folder, monkeypatch, tmp_path):
    (tmp_path / "grpc.py").write_text("raise SystemExit('a file of the user was imported')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHAPESEEK_LISTEN", "meant for `shapeseek serve` alone")
    monkeypatch.setenv("SHAPESEEK_WEIGHTS", "weights")
    with ThreadPoolExecutor(6) as pool:
        (connection,) = set(pool.map(local.attach, [empty_folder, "library", "./library/"] * 2))

    run, server = RunFolder(empty_folder), server_process(empty_folder)
    assert server.environ()["SHAPESEEK_WEIGHTS"] == str(tmp_path / "weights")
    assert count_through(connection) == 0
    with pytest.raises(UnauthenticatedError):
        count_through(connection, token="a-guess")
    assert connection.address.startswith("127.0.0.1:")
    if sys.platform != "win32":
        assert stat.S_IMODE(run.path.stat().st_mode) == 0o700
        assert stat.S_IMODE(run.record_file.stat().st_mode) == 0o600

    shutil.copytree(run.path, tmp_path / "copy" / "run")
    assert not local.stop(tmp_path / "copy")
    assert local.attach(empty_folder) == connection

    family = [server, *server.children()]
    assert local.stop(empty_folder)
    assert not local.stop(empty_folder)
    eventually(lambda: have_ended(*family))
    log = run.log_file.read_text()
    assert log.count("serving encoder, indexer, ranker") == 1
    assert "Traceback" not in log
    assert connection.token not in log + repr(connection)


def test_another_release_is_replaced_unless_a_person_started_it(empty_folder):
    run, first = RunFolder(empty_folder), local.attach(empty_folder)
    old = replace(run.read_record(), version="0.0.1")

    run.write_record(replace(old, on_demand=False))
    with pytest.raises(LibraryStateError, match=r"served by release 0\.0\.1 .* `shapeseek stop`"):
        local.attach(empty_folder)

    run.record_file.write_text(json.dumps(asdict(old) | {"unknown": 1}))
    second = local.attach(empty_folder)
    assert second.token != first.token
    assert run.read_record().version == local.VERSION
    assert count_through(second) == 0


def test_an_idle_server_exits(empty_folder, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_IDLE_SECONDS", "0.3")
    local.attach(empty_folder)
    run = RunFolder(empty_folder)
    eventually(lambda: not run.is_served())
    assert run.read_record() is None


def test_a_server_exits_when_its_folder_is_deleted(empty_folder):
    local.attach(empty_folder)
    server = server_process(empty_folder)
    family = [server, *server.children()]
    shutil.rmtree(empty_folder.rename(empty_folder.with_name("trash")), ignore_errors=True)
    eventually(lambda: have_ended(*family))
    assert not empty_folder.exists()


def test_the_cause_of_a_failed_start_reaches_the_user(empty_folder, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_IDLE_SECONDS", "soon")
    with pytest.raises(UnavailableError, match=r"did not start: .*'soon'.*server\.log") as failure:
        local.attach(empty_folder)
    assert "\n" not in str(failure.value)


def test_a_file_is_not_a_library(tmp_path):
    (tmp_path / "chair.stl").write_text("solid")
    with pytest.raises(InvalidInputError, match=r"cannot use .*chair\.stl as a library"):
        local.attach(tmp_path / "chair.stl")


def test_stopping_creates_nothing(empty_folder):
    assert not local.stop(empty_folder)
    assert not empty_folder.exists()
