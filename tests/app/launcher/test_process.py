"""`shapeseek serve` as a real process."""

import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

import shapeseek
from shapeseek import local
from shapeseek.errors import ShapeseekError, UnauthenticatedError, UnavailableError
from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.server import start_server
from shapeseek.run_folder import RunFolder
from shapeseek.v1 import encoder_pb2, encoder_pb2_grpc
from tests.support.certificates import issue
from tests.support.redis_server import RedisServer, free_port
from tests.support.waiting import PATIENCE_SECONDS, eventually


def test_serve_takes_a_folder_over_and_commands_attach_to_it(serve, empty_folder, tmp_path):
    identity, authority = issue(tmp_path)
    on_demand = local.attach(empty_folder)
    server = serve(
        library=empty_folder,
        read_token="hunter2",
        tls_certificate=identity.certificate,
        tls_key=identity.key,
        health_listen="127.0.0.1:0",
    )
    server.wait_for("ready")

    assert local.attach(empty_folder) != on_demand
    assert RunFolder(empty_folder).read_record().pid == server.process.pid
    with shapeseek.open(empty_folder) as library:
        assert library.page().total == 0
    with shapeseek.connect(server.address, token="hunter2", tls=authority) as library:
        assert library.page().total == 0
    with (
        shapeseek.connect(server.address, tls=authority) as library,
        pytest.raises(UnauthenticatedError),
    ):
        library.page()
    with open_channel(server.wait_for(r"health checks on (\S+)")[1]) as plain:
        assert HealthStub(plain).Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING
    trust = ssl.create_default_context(cafile=authority)
    with httpx.Client(base_url=server.page, verify=trust, trust_env=False) as page:
        assert page.get("api/models").status_code == 401
        assert page.get("api/models", headers={"Authorization": "Bearer hunter2"}).is_success

    second = serve(library=empty_folder)
    assert second.wait() == 1
    assert f"served already, by process {server.process.pid}" in second.log

    assert local.stop(empty_folder)
    assert server.wait() == 0
    assert "hunter2" not in server.log
    assert "Traceback" not in server.log


def test_sigterm_lets_a_running_call_finish(serve, empty_folder):
    started, released = threading.Event(), threading.Event()

    class SlowEncoder(encoder_pb2_grpc.EncoderServiceServicer):
        def RenderView(self, request, context):
            started.set()
            released.wait(PATIENCE_SECONDS)
            return encoder_pb2.RenderViewResponse(png=b"picture")

    with start_server([SlowEncoder()]) as peer:
        server = serve("indexer", library=empty_folder, encoder=peer.address)
        server.wait_for("ready")
        with open_channel(server.address) as channel:
            encoder = encoder_pb2_grpc.EncoderServiceStub(channel)
            pending = encoder.RenderView.future(encoder_pb2.RenderViewRequest())
            assert started.wait(PATIENCE_SECONDS)
            server.process.terminate()
            eventually(lambda: RunFolder(empty_folder).read_record() is None)
            assert RunFolder(empty_folder).is_served()
            released.set()
            assert pending.result().png == b"picture"
    assert server.wait() == 0


@pytest.fixture
def refusing_qdrant(tmp_path):
    """A gRPC server with TLS that notes the API key of each call, and refuses it."""
    keys = []

    class Refuser(grpc.GenericRpcHandler):
        def service(self, call):
            keys.append(dict(call.invocation_metadata).get("api-key"))
            return grpc.unary_unary_rpc_method_handler(
                lambda request, context: context.abort(grpc.StatusCode.UNAUTHENTICATED, "no")
            )

    identity, authority = issue(tmp_path)
    pair = identity.key.read_bytes(), identity.certificate.read_bytes()
    server = grpc.server(ThreadPoolExecutor(2), [Refuser()])
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    server.start()
    yield f"https://127.0.0.1:{port}", keys, identity, authority
    server.stop(None)


def test_the_stores_get_tls_and_their_secrets_and_nobody_else_does(
    serve, refusing_qdrant, tmp_path
):
    qdrant_url, keys, identity, authority = refusing_qdrant
    port = str(free_port())
    options = ["--requirepass", "hunter1", "--tls-port", port, "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", identity.certificate, "--tls-key-file", identity.key]
    with RedisServer(tmp_path / "redis", *options) as redis:
        server = serve(
            "indexer",
            encoder=f"127.0.0.1:{free_port()}",
            qdrant=qdrant_url,
            qdrant_api_key="hunter2",
            redis=f"rediss://:hunter1@127.0.0.1:{port}",
            files=tmp_path / "files",
            tls_ca=authority,
        )
        with shapeseek.connect(server.address) as library:
            assert library.page().total == 0
            with pytest.raises(ShapeseekError, match="Qdrant") as refusal:
                library.check()
            redis.kill()
            with pytest.raises(UnavailableError, match=r"Redis at rediss://:\*\*\*@") as outage:
                library.page()
    assert set(keys) == {"hunter2"}
    assert "hunter" not in f"{refusal.value} {outage.value} {server.log}"
