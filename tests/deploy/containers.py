"""The containers that a kubelet or Docker would start for the manifests."""

import json
import re
from dataclasses import dataclass, field

from tests.deploy.manifests import CHECKOUT, labels_of, of_kind, selects, workloads


@dataclass(frozen=True)
class Image:
    user: int
    entrypoint: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Container:
    name: str
    user: int
    command: list[str]
    environment: dict[str, str]
    # For each writable path, its volume. Containers that name the same volume share it.
    volumes: dict[str, str]
    # In Kubernetes' form, by kind: "readiness" and "liveness".
    probes: dict[str, dict]
    host_names: list[str] = field(default_factory=list)
    host_names_when_ready: list[str] = field(default_factory=list)


def from_kubernetes(objects: list[dict], secrets: dict[str, dict[str, str]]) -> list[Container]:
    """One container for each replica, at the autoscalers' minimum."""
    settings = {name: each["data"] for name, each in of_kind(objects, "ConfigMap").items()}
    autoscalers = of_kind(objects, "HorizontalPodAutoscaler")
    containers = []
    for name, workload in workloads(objects).items():
        least = autoscalers[name]["spec"]["minReplicas"] if name in autoscalers else 1
        for number in range(workload["spec"].get("replicas", least)):
            containers.append(_replica(f"{name}-{number}", workload, settings, secrets))
            _add_host_names(containers[-1], workload, of_kind(objects, "Service"))
    return containers


def from_compose(config: dict) -> list[Container]:
    containers = []
    for name, service in config["services"].items():
        image = _image(service["image"])
        check = service.get("healthcheck", {}).get("test")
        containers.append(
            Container(
                name,
                user=int(service["user"].partition(":")[0]) if "user" in service else image.user,
                command=[*image.entrypoint, *(service.get("command") or image.arguments)],
                environment=image.environment | service.get("environment", {}),
                volumes={path: f"{name}{path}" for path in service["tmpfs"]}
                | {volume["target"]: volume["source"] for volume in service["volumes"]},
                probes={"readiness": {"exec": {"command": check[1:]}}} if check else {},
                host_names=[name],
            )
        )
    return containers


def _replica(name: str, workload: dict, settings: dict, secrets: dict) -> Container:
    pod = workload["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    image = _image(container["image"])
    environment = image.environment | _environment(name, container, settings, secrets)
    command = [*container.get("command", image.entrypoint), *container.get("args", [])]
    claims = {
        volume["name"]: volume["persistentVolumeClaim"]["claimName"]
        for volume in pod.get("volumes", [])
        if "persistentVolumeClaim" in volume
    }
    return Container(
        name,
        user=pod["securityContext"]["runAsUser"],
        command=[_expanded(word, environment) for word in command],
        environment=environment,
        volumes={
            mount["mountPath"]: claims.get(mount["name"], f"{name}/{mount['name']}")
            for mount in container["volumeMounts"]
        },
        probes={
            kind: container[f"{kind}Probe"]
            for kind in ("readiness", "liveness")
            if f"{kind}Probe" in container
        },
    )


def _environment(pod: str, container: dict, settings: dict, secrets: dict) -> dict[str, str]:
    environment = {}
    for source in container.get("envFrom", []):
        ((kind, reference),) = source.items()
        environment |= {"configMapRef": settings, "secretRef": secrets}[kind][reference["name"]]
    for variable in container["env"]:
        match variable:
            case {"value": text}:
                value = _expanded(text, environment)
            case {"valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}:
                value = secrets[secret][key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                value = pod
            case _:
                raise NotImplementedError(variable)
        environment[variable["name"]] = value
    return environment


def _expanded(text: str, environment: dict[str, str]) -> str:
    return re.sub(r"\$\((\w+)\)", lambda reference: environment[reference[1]], text)


def _add_host_names(container: Container, workload: dict, services: dict[str, dict]) -> None:
    for name, service in services.items():
        if selects({"matchLabels": service["spec"]["selector"]}, labels_of(workload)):
            early = service["spec"].get("publishNotReadyAddresses")
            names = container.host_names if early else container.host_names_when_ready
            is_governing = workload["spec"].get("serviceName") == name
            is_headless = service["spec"].get("clusterIP") == "None"
            names.append(f"{container.name}.{name}" if is_governing and is_headless else name)


def _image(reference: str) -> Image:
    others = {
        "qdrant": Image(user=1000, environment={"RUN_MODE": "production"}),
        "redis": Image(user=0),
    }
    name = reference.rpartition("/")[2].partition(":")[0]
    return _our_image() if name == "shapeseek" else others[name]


def _our_image() -> Image:
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ")
    instructions = re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE)
    last = dict(instructions)
    pairs = [pair for word, rest in instructions if word == "ENV" for pair in rest.split()]
    return Image(
        user=int(last["USER"].partition(":")[0]),
        entrypoint=json.loads(last["ENTRYPOINT"]),
        arguments=json.loads(last["CMD"]),
        environment=dict(pair.split("=") for pair in pairs),
    )
