import pytest
from fastapi.testclient import TestClient

from shapeseek.limits import MAX_MODEL_BYTES
from shapeseek_app.web import create_app

TOKENS = {"read_token": "for-reading", "write_token": "for-writing"}
CHAIR = {"name": "objects/chair-01.stl"}


@pytest.fixture
def visit(library):
    def visit(address="http://localhost:8470", **settings):
        return TestClient(create_app(library, **settings), base_url=address)

    return visit


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8470", 200),
        ("127.0.0.1", 200),
        ("[::1]:8470", 200),
        ("Models.Example", 200),
        ("a.team.example:8443", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("localhost:8470@other.example", 403),
        ("", 403),
    ],
)
def test_only_known_hosts_are_answered(visit, host, status):
    client = visit(allowed_hosts=["models.example", "*.team.example"])
    assert client.get("/", headers={"Host": host}).status_code == status
    assert client.get("/api/models", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost:8470"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_websites_can_neither_read_nor_write(visit, headers, status):
    client = visit()
    assert client.get("/api/model/thumbnail", params=CHAIR, headers=headers).status_code == status
    tagging = client.patch("/api/model/tags", params=CHAIR, json={}, headers=headers)
    assert tagging.status_code == status


def test_every_route_asks_for_the_token_it_needs(visit):
    client = visit(**TOKENS)
    paths = client.get("/openapi.json").json()["paths"]
    routes = {(method, path) for path in paths for method in paths[path] if path != "/api/session"}

    def answered_with(status, token):
        headers = {"Authorization": f"Bearer {token}"}
        return {
            route
            for route in routes
            if client.request(*route, headers=headers).status_code == status
        }

    assert answered_with(401, "wrong") == routes
    assert answered_with(403, "for-reading") == {
        ("post", "/api/models"),
        ("patch", "/api/model/tags"),
        ("delete", "/api/model"),
    }


@pytest.mark.parametrize(("token", "writes"), [("for-reading", False), ("for-writing", True)])
def test_a_cookie_stands_for_its_token_until_signing_out(visit, token, writes):
    client = visit("https://localhost", **TOKENS)
    cookie = client.post("/api/session", json={"token": token}).headers["Set-Cookie"]

    assert token not in cookie
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(cookie.split("; "))
    assert ("write" in client.get("/api/library").json()["abilities"]) == writes
    client.delete("/api/session")
    assert client.get("/api/library").status_code == 401


@pytest.mark.parametrize("token", ["wrong", "", "ключ"])
def test_a_wrong_token_gets_no_cookie(visit, token):
    answer = visit(**TOKENS).post("/api/session", json={"token": token})
    assert (answer.status_code, dict(answer.cookies)) == (401, {})


@pytest.mark.parametrize("path", ["/api/session", "/api/search", "/api/models"])
def test_an_oversized_request_is_refused_unread(visit, path):
    headers = {"Content-Length": str(2 * MAX_MODEL_BYTES)}
    assert visit().post(path, headers=headers).status_code == 413


def test_the_page_may_load_nothing_from_elsewhere(visit):
    policy = visit().get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert not any(
        loophole in policy for loophole in ("unsafe-inline", "'unsafe-eval", "http", "*")
    )
