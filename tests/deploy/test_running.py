"""The containers of the manifests, started with their own commands and variables."""

import json

import httpx
import pytest

import shapeseek
from shapeseek.errors import ForbiddenError, UnauthenticatedError
from shapeseek_app.demo import sketch, write_models
from tests.deploy.deployments import containers_of
from tests.deploy.manifests import OVERLAYS, SECRETS
from tests.deploy.node import Node
from tests.support.qdrant_server import PROGRAM as QDRANT_PROGRAM
from tests.support.waiting import eventually

READ, WRITE = SECRETS["SHAPESEEK_READ_TOKEN"], SECRETS["SHAPESEEK_WRITE_TOKEN"]
# Without a Qdrant server, the other overlays would start the same containers as the default.
DEPLOYMENTS = ["compose", *(OVERLAYS if QDRANT_PROGRAM else ["default", "own-stores"])]


@pytest.fixture
def node(tmp_path, cache):
    with Node(tmp_path, kernels=cache.mkdir("kernels")) as node:
        yield node


@pytest.mark.parametrize("deployment", DEPLOYMENTS)
def test_from_the_first_start_to_a_search_and_a_clean_stop(deployment, node, tmp_path):
    models = write_models(tmp_path / "models", count=3, kinds=("chair", "mug", "gear"))
    node.start(containers_of(deployment, "classic"))
    ours = [pod for pod in node.pods.values() if pod.container.command[0] == "shapeseek"]
    names = ["shapeseek"] * 2 if deployment == "compose" else ["ranker-0", "web-0"]
    ranker, web = (node.pods[name].address for name in names)
    eventually(lambda: not node.publish())

    with shapeseek.connect(f"{ranker}:8471", token=WRITE) as library:
        assert (library.info().created, library.info().preset) == (True, "classic")
        assert not library.add(tmp_path / "models").failed
    check_searching(ranker, mug=models[1].read_bytes())
    check_page(web)
    check_redis(node)
    for pod in ours:
        assert pod.passes("liveness")
        assert httpx.get(f"http://{pod.address}:8473/metrics").is_success
        assert pod.run("python", "-c", "open('/written', 'w')").returncode == 1
    if deployment == "qdrant-cluster":
        check_losing_each_qdrant_node(node, ranker, mug=models[1].read_bytes())

    assert [pod.stop() for pod in ours] == [0] * len(ours)
    log = "".join(pod.log.read_text() for pod in ours)
    assert "hunter" not in log
    if deployment != "compose":
        assert all(json.loads(line) for line in log.splitlines())


def check_searching(ranker, mug):
    with shapeseek.connect(f"{ranker}:8471", token=READ) as library:
        # More than once, so that every replica is asked.
        for seed in range(4):
            hits = library.search(sketch=sketch("mug", seed))
            assert (hits[0].name, len(hits)) == ("objects/mug-01.stl", 3)
            assert library.original(hits[0].name) == mug
        with pytest.raises(ForbiddenError):
            library.remove([hits[0].name])
    with pytest.raises(UnauthenticatedError), shapeseek.connect(f"{ranker}:8471") as library:
        library.info()


def check_page(web):
    with httpx.Client(base_url=f"http://{web}:8470", headers={"Host": "localhost:8470"}) as page:
        assert page.get("/").is_success
        assert page.get("/api/models").status_code == 401
        assert "mug-01" in page.get("/api/models", headers={"Authorization": f"Bearer {READ}"}).text


def check_redis(node):
    redis = next(pod for name, pod in node.pods.items() if name.startswith("redis"))
    wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
    password = SECRETS["SHAPESEEK_REDIS_PASSWORD"]
    answer = redis.run("redis-cli", "--json", "-a", password, "config", "get", *wanted)
    assert json.loads(answer.stdout) == wanted
    assert "NOAUTH" in redis.run("redis-cli", "-a", "wrong", "ping").stdout


def check_losing_each_qdrant_node(node, ranker, mug):
    peers = [pod for name, pod in node.pods.items() if name.startswith("qdrant")]
    url = f"http://{peers[0].address}:6333/collections"
    key = {"api-key": SECRETS["SHAPESEEK_QDRANT_API_KEY"]}
    assert httpx.get(url).status_code == 401
    collections = httpx.get(url, headers=key).json()["result"]["collections"]
    assert collections
    for each in collections:
        placed = httpx.get(f"{url}/{each['name']}/cluster", headers=key).json()["result"]
        assert (len(placed["local_shards"]), len(placed["remote_shards"])) == (4, 8)

    for peer in peers:
        peer.stop()
        node.publish()
        check_searching(ranker, mug)
        peer.start()
        node.wait_until_ready()
