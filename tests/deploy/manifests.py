"""What deploy/k8s and compose.yaml say, as kubectl and docker-compose read them."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]
K8S = CHECKOUT / "deploy/k8s"
OVERLAYS = {"default": K8S} | {path.name: path for path in sorted((K8S / "overlays").iterdir())}

SECRETS = {
    "SHAPESEEK_READ_TOKEN": "hunter-read",
    "SHAPESEEK_WRITE_TOKEN": "hunter-write",
    "SHAPESEEK_QDRANT_API_KEY": "hunter-qdrant",
    "SHAPESEEK_REDIS_PASSWORD": "hunter-redis",
}


def render(folder: Path) -> list[dict]:
    return list(yaml.safe_load_all(_kustomized(folder)))


def of_kind(objects: list[dict], *kinds: str) -> dict[str, dict]:
    return {each["metadata"]["name"]: each for each in objects if each["kind"] in kinds}


def workloads(objects: list[dict]) -> dict[str, dict]:
    return of_kind(objects, "Deployment", "StatefulSet")


def labels_of(workload: dict) -> dict[str, str]:
    return workload["spec"]["template"]["metadata"]["labels"]


def selects(selector: dict, labels: dict[str, str]) -> bool:
    expressions = selector.get("matchExpressions", [])
    assert all(each["operator"] == "In" for each in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(each["key"]) in each["values"] for each in expressions
    )


def compose_config(variables: dict[str, str]) -> dict:
    """Read compose.yaml with `variables` in place of a .env file."""
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)


@cache
def _kustomized(folder: Path) -> str:
    done = subprocess.run(["kubectl", "kustomize", folder], capture_output=True, text=True)
    assert not done.stderr, done.stderr
    return done.stdout
