"""The containers of each way to deploy, as a user who follows docs/kubernetes.md gets them."""

from tests.deploy.containers import Container, from_compose, from_kubernetes
from tests.deploy.manifests import K8S, OVERLAYS, SECRETS, compose_config, of_kind, render
from tests.support.qdrant_server import PROGRAM as QDRANT_PROGRAM

_OWN_STORES = SECRETS | {
    "SHAPESEEK_QDRANT": "http://qdrant:6334",
    "SHAPESEEK_REDIS": "redis://redis:6379",
    "SHAPESEEK_FILES": "/tmp/files",
}
_QDRANT_STAND_IN = """
import os, signal
from tests.support.qdrant_server import StandIn

server = StandIn(os.environ["QDRANT__SERVICE__API_KEY"])
server.start("127.0.0.1:6334")
signal.pause()
"""


def containers_of(deployment: str, preset: str) -> list[Container]:
    """`deployment` is "compose" or an overlay."""
    if deployment == "compose":
        containers = from_compose(compose_config(SECRETS | {"SHAPESEEK_PRESET": preset}))
    else:
        containers = _overlay(deployment, preset)
    for container in containers:
        if container.name.startswith("qdrant") and not QDRANT_PROGRAM:
            container.command, container.probes = ["python", "-c", _QDRANT_STAND_IN], {}
    return containers


def _overlay(name: str, preset: str) -> list[Container]:
    objects = render(OVERLAYS[name])
    for settings in of_kind(objects, "ConfigMap").values():
        settings["data"]["SHAPESEEK_PRESET"] = preset
    secrets = {"shapeseek": SECRETS, "shapeseek-stores": _OWN_STORES}
    containers = from_kubernetes(objects, secrets)
    if name != "own-stores":
        return containers
    # The user's stores are played by the default ones, and the bucket by one indexer's folder.
    stores = [
        each for each in from_kubernetes(render(K8S), secrets) if each.command[0] != "shapeseek"
    ]
    return [each for each in containers if each.name.endswith("-0")] + stores
