"""The commands that need no search, on a real indexer with a fake encoder."""

import json
import subprocess
import sys
from unittest.mock import Mock

import pytest

from shapeseek import IndexReport, Problem
from shapeseek.errors import LibraryStateError
from shapeseek_app.cli import _COMMANDS
from shapeseek_app.cli.index import _news
from shapeseek_encoder.semantic import weights
from tests.support.folders import served_by_fake_encoder, write_files


@pytest.fixture
def indexer(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_LIBRARY", str(tmp_path / "library"))
    with served_by_fake_encoder(tmp_path / "library") as indexer:
        yield indexer


@pytest.fixture
def models(run, indexer, tmp_path):
    folder = write_files(tmp_path / "models", {"parts/gear.stl": "gear", "椅子.obj": "a chair"})
    run("index", folder)
    return folder


def listed(run, *options):
    return {
        entry["name"]: entry["tags"] for entry in json.loads(run("list", "--json", *options).stdout)
    }


def test_help_loads_no_client():
    script = (
        "import sys; from shapeseek_app.cli import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "assert not {'grpc', 'numpy', 'rich'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize("command", _COMMANDS)
def test_every_command_has_help(run, command):
    assert f" {command} [OPTIONS]" in run(command, "--help").stdout


def test_index_does_the_others_then_exits_1(run, models):
    write_files(models, {"x/bad.stl": "broken", "new.stl": "new", "a.fbx": "", "b.FBX": ""})
    (models / "椅子.obj").unlink()

    result = run("index", models, status=1)

    assert result.stderr == "Failed: x/bad.stl has no triangles\n"
    assert result.stdout.splitlines() == [
        "1 added, 1 unchanged, 1 failed, 2 unsupported.",
        "Unsupported: 2 .fbx.",
        "Kept 1 vanished file, such as 椅子.obj; --prune removes such entries.",
    ]
    assert "Failed    x/bad.stl has no triangles" in run("info").stdout
    report = json.loads(run("index", models, "--prune", "--json", status=1).stdout)
    assert report["removed"] == ["椅子.obj"]


def test_without_its_weights_a_new_library_is_left_free_to_be_classic(
    run, indexer, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        weights, "ensure_weights", Mock(side_effect=LibraryStateError("no weights"))
    )
    folder = write_files(tmp_path / "models", {"a.stl": "a"})

    assert run("index", folder, "--preset", "full", status=1).stderr == "Error: no weights\n"
    assert run("index", folder, "--preset", "classic").stdout == "1 added.\n"


def test_watching_prints_only_news():
    failed = IndexReport(failed=(Problem("a", "broken"),))
    added = IndexReport(added=("b",), failed=failed.failed)
    mended = IndexReport(unchanged=("b",))
    assert list(_news(failed, iter([failed, added, failed, mended, mended]))) == [added, mended]


def test_the_list_lines_up_in_any_script(run, models):
    assert run("list").stdout.splitlines() == [
        "name            format  triangles  size         tags",
        "parts/gear.stl  stl             4  1 x 2 x 1",
        "椅子.obj        obj             7  1 x 3.5 x 1",
    ]


def test_names_never_command_the_terminal(run, models):
    name = "\x1b]0;x\x07[red]:smile:\u202e.stl"
    write_files(models, {name: "sound", f"bad{name}": "broken"})

    results = [
        run("index", models, status=1),
        run("list"),
        run("info"),
        run("remove", "--json", name),
    ]

    assert all("\\x1b]0;x\\x07[red]:smile:\\u202e.stl" in result.output for result in results[:3])
    assert json.loads(results[3].stdout) == [{"name": name}]
    assert not {"\x1b", "\x07", "\u202e"} & set("".join(result.output for result in results))


def test_tags_by_name_filter_and_csv(run, models, tmp_path):
    (csv := tmp_path / "tags.csv").write_text(
        "Name;Tags\n椅子.obj;wood, old\n", encoding="utf-8-sig"
    )
    run("tag", "--csv", csv)
    run("tag", "椅子.obj", "--remove", "old")
    run("tag", "--folder", "parts", "--add", "steel")
    run("tag", "椅子.obj", "typo.stl", "--add", "never", status=1)

    assert listed(run) == {"parts/gear.stl": ["steel"], "椅子.obj": ["wood"]}
    assert list(listed(run, "--tag", "wood", "--min-triangles", 5)) == ["椅子.obj"]


def test_remove_needs_a_selection_and_spares_the_files(run, models):
    run("remove", status=2)
    assert run("remove", "--format", "stl").stdout == "Removed 1 model.\n"
    assert list(listed(run)) == ["椅子.obj"]
    assert (models / "parts/gear.stl").exists()


def test_backup_restore_and_check(run, models, tmp_path):
    run("backup", tmp_path / "backup")
    with served_by_fake_encoder(tmp_path / "other"):
        run("backup", tmp_path / "backup", status=1)
        assert run("restore", tmp_path / "backup").stdout == "Restored 2 models.\n"
        info = json.loads(run("info", "--check", "--json").stdout)
    assert (info["models"], info["check"]) == (2, {"problems": [], "repaired": []})


def test_train_moves_a_library_to_another_preset(run, models):
    assert "has the preset classic" in run("index", models, "--preset", "full", status=1).stderr
    assert (
        json.loads(run("train", "--preset", "paper-views", "--json").stdout)["preset"]
        == "paper-views"
    )


def test_a_server_overrules_the_variable_and_needs_its_token(run, indexer, models):
    assert run("list", "--server", indexer.address, status=1).stderr.count("\n") == 1
    token = {"SHAPESEEK_TOKEN": "remote-token"}
    assert "parts/gear.stl" in run("list", "--server", indexer.address, env=token).stdout
    run("list", "--server", indexer.address, "--library", models, status=2)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["index", "~nowhere.stl"], 1, "~nowhere.stl does not exist"),
        (["search", "--sketch", "nowhere.png"], 1, "nowhere.png cannot be read: No such file"),
        (["remove", "caf\udce9.stl"], 1, "is not valid text"),
        (["restore", "nowhere"], 1, "nowhere cannot be read"),
        (["search"], 2, "give one of --sketch"),
        (["search", "--text", "desk", "lamp"], 2, "lamp belongs to no option"),
        (["search", "--like", "a", "--sheet", "hits.txt"], 2, "must end in one of .png"),
        (["evaluate", "--labels", "models.csv"], 2, "give one of --sketches"),
    ],
)
def test_a_mistake_gets_one_clear_line(run, indexer, arguments, status, message):
    assert message in run(*arguments, status=status).stderr.splitlines()[-1]
