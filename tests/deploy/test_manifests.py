"""What an API server does not check: that the objects fit each other, and keep no secret."""

import pytest

from tests.deploy.manifests import (
    OVERLAYS,
    SECRETS,
    compose_config,
    labels_of,
    of_kind,
    render,
    selects,
    workloads,
)

SERVICES = ("encoder", "indexer", "ranker", "web")
# Pods in other namespaces, by the labels of those namespaces.
OUTSIDERS = {
    "client": {"shapeseek/client": "true"},
    "prometheus": {"shapeseek/monitoring": "true"},
    "stranger": {},
}


@pytest.fixture(params=OVERLAYS)
def overlay(request):
    return request.param


@pytest.fixture
def objects(overlay):
    return render(OVERLAYS[overlay])


def container_of(workload):
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    return container


def ports_of(workload):
    return {port["containerPort"] for port in container_of(workload)["ports"]}


def lets(objects, pod, direction, other, port):
    """Say whether the NetworkPolicies of `pod` allow a connection from or to `other`."""
    pods = {name: labels_of(each) for name, each in workloads(objects).items()}

    def is_other(peer):
        ((kind, selector),) = peer.items()
        known = {"podSelector": pods, "namespaceSelector": OUTSIDERS}[kind]
        return other in known and selects(selector, known[other])

    def allows(rule):
        peers = rule.get("from") or rule.get("to")
        ports = [each["port"] for each in rule.get("ports", [])]
        return (not peers or any(map(is_other, peers))) and (not ports or port in ports)

    policies = [
        spec
        for spec in (each["spec"] for each in of_kind(objects, "NetworkPolicy").values())
        if pod in pods
        and direction.title() in spec["policyTypes"]
        and selects(spec["podSelector"], pods[pod])
    ]
    return not policies or any(
        allows(rule) for each in policies for rule in each.get(direction, [])
    )


def test_the_network_allows_these_connections_and_no_others(overlay, objects):
    expected = {
        *((caller, name, 8471) for caller in SERVICES for name in SERVICES if name != "web"),
        *(("prometheus", name, 8473) for name in SERVICES),
        ("client", "web", 8470),
        ("client", "ranker", 8471),
    }
    if overlay != "own-stores":
        expected |= {("indexer", "qdrant", 6334), ("indexer", "redis", 6379)}
    if overlay == "qdrant-cluster":
        expected |= {("qdrant", "qdrant", 6333), ("qdrant", "qdrant", 6335)}

    assert expected == {
        (caller, name, port)
        for caller in [*workloads(objects), *OUTSIDERS]
        for name, workload in workloads(objects).items()
        for port in ports_of(workload)
        if lets(objects, caller, "egress", name, port)
        and lets(objects, name, "ingress", caller, port)
    }


def test_pods_reach_dns_and_only_an_indexer_with_stores_elsewhere_reaches_more(overlay, objects):
    def reaching(port):
        return {pod for pod in workloads(objects) if lets(objects, pod, "egress", "stranger", port)}

    assert reaching(53) == set(workloads(objects))
    assert reaching(443) == ({"indexer"} if overlay == "own-stores" else set())


def test_services_budgets_and_autoscalers_find_their_workloads(objects):
    pods = workloads(objects)

    def selected(selector):
        return [name for name, each in pods.items() if selects(selector, labels_of(each))]

    for service in of_kind(objects, "Service").values():
        (name,) = selected({"matchLabels": service["spec"]["selector"]})
        assert {port["port"] for port in service["spec"]["ports"]} <= ports_of(pods[name])
    for name, budget in of_kind(objects, "PodDisruptionBudget").items():
        assert selected(budget["spec"]["selector"]) == [name]
    for name, autoscaler in of_kind(objects, "HorizontalPodAutoscaler").items():
        assert autoscaler["spec"]["scaleTargetRef"]["name"] == name
        assert "replicas" not in pods[name]["spec"]


def test_every_container_is_bounded_probed_and_read_only(objects):
    for container in map(container_of, workloads(objects).values()):
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert "memory" in container["resources"]["limits"]
        assert "readinessProbe" in container
        assert container["securityContext"]["readOnlyRootFilesystem"]


def test_the_image_and_the_preset_are_set_once(objects):
    (settings,) = of_kind(objects, "ConfigMap").values()
    containers = [container_of(workloads(objects)[name]) for name in SERVICES]

    assert "SHAPESEEK_PRESET" in settings["data"]
    assert len({container["image"] for container in containers}) == 1
    for container in containers:
        assert {"configMapRef": {"name": settings["metadata"]["name"]}} in container["envFrom"]


def test_no_pod_starts_without_the_users_secrets(objects):
    assert not of_kind(objects, "Secret")
    for container in map(container_of, workloads(objects).values()):
        sources = [each.get("valueFrom", {}).get("secretKeyRef") for each in container["env"]]
        assert any(sources)
        assert not any(source.get("optional") for source in sources if source)


@pytest.mark.parametrize("name", SECRETS)
def test_compose_has_no_default_for_a_secret(name):
    with pytest.raises(ValueError, match=name):
        compose_config(SECRETS | {name: ""})


def test_compose_publishes_only_shapeseek_and_only_on_loopback():
    services = compose_config(SECRETS)["services"]

    assert {
        (name, port["host_ip"], port["target"])
        for name, service in services.items()
        for port in service.get("ports", [])
    } == {("shapeseek", "127.0.0.1", 8470), ("shapeseek", "127.0.0.1", 8471)}
