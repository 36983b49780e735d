"""The commands that search, on the real services."""

import json

import pytest
from PIL import Image

from shapeseek_app.cli import demo
from shapeseek_app.demo import sketch, write_models

GEAR = "parts/gear-01.stl"


@pytest.fixture(autouse=True)
def _in_the_demo_library(demo_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEEK_LIBRARY", str(demo_folder))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gear.png").write_bytes(sketch("gear"))


def test_search_prints_a_table_json_and_a_sheet(run):
    hits = json.loads(run("search", "--sketch", "gear.png", "--top", 7, "--json").stdout)
    table = run("search", "--sketch", "gear.png", "--top", 7, "--sheet", "hits.png").stdout

    header, *rows = (line.split() for line in table.splitlines())
    assert hits[0]["name"] == GEAR
    assert header == ["#", "name", "score", *hits[0]["evidence"]]
    assert [row[1:3] for row in rows] == [[hit["name"], f"{hit['score']:.3f}"] for hit in hits]
    assert Image.open("hits.png").size == (1056, 504)


def test_several_photos_follow_one_option(run, demo_library, tmp_path):
    (tmp_path / "a.webp").write_bytes(demo_library.thumbnail(GEAR))
    (tmp_path / "b.webp").write_bytes(demo_library.thumbnail("parts/nut-01.stl"))

    hits = json.loads(run("search", "--photo", "a.webp", "b.webp", "--json").stdout)

    expected = demo_library.search(photo=["a.webp", "b.webp"])
    assert [hit["score"] for hit in hits] == [hit.score for hit in expected]


def test_a_blank_sketch_gets_one_line(run):
    Image.new("L", (64, 64), "white").save("blank.png")
    [line] = run("search", "--sketch", "blank.png", status=1).output.splitlines()
    assert line.startswith("Error: blank.png")


def test_evaluate_scores_the_ranking_that_search_gives(run, demo_library, tmp_path):
    ranking = [hit.name for hit in demo_library.search(sketch="gear.png", top=24)]
    (tmp_path / "models.csv").write_text(f"name,label\n{ranking[0]},gear\n{ranking[19]},gear\n")
    (tmp_path / "sketches.csv").write_text("path,label\ngear.png,gear\n")
    command = ("evaluate", "--labels", "models.csv", "--sketches", "sketches.csv")

    result = json.loads(run(*command, "--json", "--plot", "plot.svg").stdout)

    assert (result["NN"], result["FT"], result["mAP"]) == pytest.approx((1, 0.5, (1 + 2 / 20) / 2))
    assert result["classes"]["gear"]["queries"] == 1
    assert "<svg" in (tmp_path / "plot.svg").read_text()
    assert run(*command).stdout.split()[-1] == "0.550"


def test_the_demo_finds_its_chair_and_then_learns_classes(run, empty_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "write_models", lambda folder: write_models(folder, count=3))

    lines = run("demo", "--preset", "classic", "--library", empty_folder).stdout.splitlines()

    assert "3 added." in lines
    assert lines[-3].split()[:2] == ["1", "objects/chair-01.stl"]

    (tmp_path / "models.csv").write_text(
        "name,label\nobjects/chair-01.stl,seat\nobjects/mug-01.stl,cup\n"
    )
    learned = run("train", "--labels", "models.csv", "--library", empty_folder).stdout
    assert learned == "Learned 2 classes: cup, seat.\n"
    assert run("duplicates", "--library", empty_folder).stdout == "No duplicates.\n"
