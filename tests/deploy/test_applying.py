"""Every overlay, given to a real API server."""

import json
import os

import pytest

from tests.deploy.api_server import api_server
from tests.deploy.manifests import K8S, OVERLAYS, render, workloads


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("kubernetes")) as kubectl:
        yield kubectl


def install(kubectl, overlay, namespace, folder):
    """Apply an overlay in a namespace of its own, and return its objects."""
    settings = {"namespace": namespace, "resources": [os.path.relpath(overlay, folder)]}
    (folder / "kustomization.yaml").write_text(json.dumps(settings))
    done = kubectl("apply", "-k", folder)
    assert done.returncode == 0, done.stderr
    # A controller would make this.
    assert kubectl("create", "serviceaccount", "default", "-n", namespace).returncode == 0
    return render(folder)


def pod_of(workload):
    """The pod that a controller would ask for."""
    spec = workload["spec"]["template"]["spec"]
    claims = [each["metadata"]["name"] for each in workload["spec"].get("volumeClaimTemplates", [])]
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": workload["metadata"] | workload["spec"]["template"]["metadata"],
        "spec": spec | {"volumes": [*spec.get("volumes", []), *volumes]},
    }


@pytest.mark.parametrize("name", OVERLAYS)
def test_an_overlay_and_its_pods_are_accepted_without_a_warning(kubectl, name, tmp_path):
    objects = install(kubectl, OVERLAYS[name], f"with-{name}", tmp_path)

    pods = [json.dumps(pod_of(each)) for each in workloads(objects).values()]
    done = kubectl("create", "-f", "-", given="\n".join(pods))
    assert (done.returncode, done.stdout.count("created")) == (0, len(pods)), done.stderr


def test_the_namespace_would_not_accept_what_is_short_of_restricted(kubectl, tmp_path):
    encoder = workloads(install(kubectl, K8S, "lax", tmp_path))["encoder"]
    # The level baseline allows this.
    del encoder["spec"]["template"]["spec"]["containers"][0]["securityContext"]["capabilities"]

    warned = kubectl("apply", "-f", "-", given=json.dumps(encoder))
    refused = kubectl("create", "-f", "-", given=json.dumps(pod_of(encoder)))
    assert warned.returncode == 1
    assert 'would violate PodSecurity "restricted' in warned.stderr
    assert refused.returncode == 1
    assert 'forbidden: violates PodSecurity "restricted' in refused.stderr
