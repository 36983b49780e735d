import io
import json

import pytest
import trimesh
from fastapi.testclient import TestClient
from PIL import Image

from shapeseek import Progress
from shapeseek.errors import UnavailableError
from shapeseek_app import demo
from shapeseek_app.web import create_app

CUBE = trimesh.creation.box().export(file_type="stl")
SLAB = trimesh.creation.box((1, 2, 5)).export(file_type="stl")


@pytest.fixture
def client(library):
    return TestClient(create_app(library), base_url="http://localhost")


def lines(answer):
    assert answer.status_code == 200, answer.text
    return [json.loads(line) for line in answer.iter_lines()]


def upload(client, name, data, attachments=(), **fields):
    files = [("mesh", ("file", data)), *(("attachments", pair) for pair in attachments)]
    return client.post("/api/models", data={"name": name, **fields}, files=files)


def test_a_search_ends_with_the_ranking_that_the_client_gives(client, library):
    sketch = demo.sketch("mug")
    last = lines(client.post("/api/search", data={"top": 5}, files={"sketch": sketch}))[-1]

    assert last["final"]
    assert [(hit["name"], hit["score"]) for hit in last["hits"]] == [
        (hit.name, hit.score) for hit in library.search(sketch=sketch, top=5)
    ]


def test_filters_apply_before_the_top_is_cut(client):
    answer = client.post(
        "/api/search?folder=parts", data={"top": 3}, files={"sketch": demo.sketch("chair")}
    )
    assert [hit["name"].split("/")[0] for hit in lines(answer)[-1]["hits"]] == ["parts"] * 3


def test_pages_list_each_model_once(client):
    first = client.get("/api/models?page_size=20").json()
    second = client.get("/api/models", params={"page_token": first["next_token"]}).json()

    assert (first["total"], len(first["entries"]), second["next_token"]) == (24, 20, None)
    assert len({entry["name"] for entry in first["entries"] + second["entries"]}) == 24


def test_a_hit_has_pictures_and_a_preview(client):
    hit = lines(client.post("/api/search", files={"sketch": demo.sketch("lamp")}))[-1]["hits"][0]
    model = {"name": hit["name"], "content": hit["content"]}
    camera = {"towards": hit["view"]["towards"], "up": hit["view"]["up"]}
    thumbnail = client.get("/api/model/thumbnail", params=model)
    view = client.get("/api/model/view", params=model | camera)

    assert Image.open(io.BytesIO(thumbnail.content)).format == "WEBP"
    assert "immutable" in thumbnail.headers["Cache-Control"]
    assert Image.open(io.BytesIO(view.content)).convert("L").getextrema() == (0, 255)
    assert client.get("/api/model/preview", params=model).content.startswith(b"glTF")


def test_an_upload_comes_back_unchanged_under_its_own_name(client):
    name = "uploads/куб #1 100%.stl"
    assert upload(client, name, CUBE).json()["change"] == "added"
    download = client.get("/api/model/original", params={"name": name})

    assert download.content == CUBE
    assert download.headers["Content-Disposition"] == (
        "attachment; filename*=UTF-8''%D0%BA%D1%83%D0%B1%20%231%20100%25.stl"
    )


def test_an_upload_replaces_a_model_only_when_asked(client, library):
    upload(client, "uploads/part.stl", CUBE)

    assert upload(client, "uploads/part.stl", SLAB).status_code == 409
    assert library.original("uploads/part.stl") == CUBE
    assert upload(client, "uploads/part.stl", SLAB, replace=True).json()["change"] == "replaced"
    assert library.original("uploads/part.stl") == SLAB


def test_a_mesh_finds_its_side_files_among_the_attachments(client):
    files = trimesh.creation.box((1, 2, 3)).export(file_type="gltf")
    added = upload(client, "uploads/box.gltf", files.pop("model.gltf"), files.items())
    assert added.json()["entries"][0]["extents"] == [1, 2, 3]


@pytest.mark.parametrize("name", ["../outside.stl", "/outside.stl", "uploads/notes.txt"])
def test_an_upload_with_a_bad_name_is_refused(client, library, name):
    assert upload(client, name, CUBE).status_code == 400
    assert library.info().models == 24


@pytest.mark.parametrize(
    ("method", "path", "fields", "status", "cause"),
    [
        ("GET", "/api/model/original?name=absent.stl", None, 404, "absent.stl"),
        ("GET", "/api/models?min_size=wide", None, 400, "min_size"),
        ("GET", "/api/models?min_triangles=-1", None, 400, "negative"),
        ("POST", "/api/search", {"text": "chair"}, 400, "full"),
        ("POST", "/api/search", {"like": "parts/gear-01.stl", "top": 0}, 400, "top"),
        # A path in place of a file must not make the server read it.
        ("POST", "/api/search", {"sketch": "sketch.png"}, 400, "sketch"),
    ],
)
def test_a_refusal_names_its_cause(client, method, path, fields, status, cause):
    answer = client.request(method, path, data=fields)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_a_failure_after_the_first_line_becomes_the_last(client, library, monkeypatch):
    def scan():
        yield Progress("comparing", 1, 2)
        raise UnavailableError("the indexer went away")

    monkeypatch.setattr(library, "stream_duplicates", scan)
    first, last = lines(client.get("/api/duplicates"))
    assert (first["progress"]["done"], last) == (1, {"detail": "the indexer went away"})


def test_the_description_covers_a_search(client):
    search = client.get("/openapi.json").json()["paths"]["/api/search"]["post"]
    assert list(search["requestBody"]["content"]) == ["multipart/form-data"]
    assert "Answer" in json.dumps(search["responses"]["200"]["content"]["application/jsonl"])
