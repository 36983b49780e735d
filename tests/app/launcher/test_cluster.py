"""What an operator sees of processes that start in any order: probes, metrics and logs."""

import json
import re

import httpx
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from prometheus_client.parser import text_string_to_metric_families

import shapeseek
from shapeseek.rpc.channels import open_channel
from tests.support.redis_server import free_port
from tests.support.waiting import eventually


def events(server):
    return [json.loads(line) for line in server.log.split("\n")[:-1]]


def announced(server, phrase):
    return server.wait_for(rf'{phrase} ([^"]+)"')[1]


def is_serving(server, service=""):
    with open_channel(announced(server, "health checks on")) as channel:
        status = HealthStub(channel).Check(HealthCheckRequest(service=service)).status
    return status == HealthCheckResponse.SERVING


def samples(server, name):
    text = httpx.get(announced(server, "metrics are at"), trust_env=False).text
    families = text_string_to_metric_families(text)
    return {(*s.labels.values(),): s.value for f in families for s in f.samples if s.name == name}


def test_a_library_is_created_and_a_request_can_be_followed(serve, empty_folder):
    peers = {name: f"127.0.0.1:{free_port()}" for name in ("encoder", "indexer")}
    shared = {
        **peers,
        "library": empty_folder,
        "preset": "classic",
        "create": "1",
        "log_format": "json",
        "health_listen": "127.0.0.1:0",
        "metrics_listen": "127.0.0.1:0",
    }
    front = serve("ranker", "web", **shared)
    indexer = serve("indexer", listen=peers["indexer"], **shared)
    indexer.wait_for("waiting to warm up: cannot reach the server")
    assert is_serving(indexer)  # or no encoder could find it
    front.wait_for("the page is at")
    assert is_serving(front, "liveness")
    assert not is_serving(front)

    encoder = serve("encoder", listen=peers["encoder"], **shared)
    encoder.wait_for("warmed up for the preset classic")
    eventually(lambda: is_serving(front) and is_serving(encoder))
    with shapeseek.connect(peers["indexer"]) as library:
        assert library.info().preset == "classic"

    with httpx.Client(base_url=announced(front, "the page is at"), trust_env=False) as page:
        answer = page.post("api/search", files={"sketch": ("empty.png", b"\x89PNG")})
    assert answer.status_code == 400

    def trail(server):
        wanted = answer.headers["x-request-id"]
        found = [event for event in events(server) if event.get("request_id") == wanted]
        return {(e.get("method") or e["route"], e.get("code") or e["status"]) for e in found}

    eventually(lambda: trail(front) == {("search", 400), ("StreamSearch", "INVALID_ARGUMENT")})
    eventually(lambda: trail(encoder) == {("EncodeQuery", "INVALID_ARGUMENT")})
    assert ("GetGeneration", "OK") in trail(indexer)

    calls = samples(front, "shapeseek_rpc_seconds_count")
    assert calls["INVALID_ARGUMENT", "client", "StreamSearch", "RankerService"] == 1
    assert samples(front, "shapeseek_http_seconds_count") == {("search", "400"): 1}
    assert samples(front, "shapeseek_stage_seconds_count")["queue.read",] == 1
    assert samples(front, "shapeseek_calls_running") == {("read",): 0, ("write",): 0}
    assert not re.search("ERROR|WARNING", front.log + indexer.log + encoder.log)
