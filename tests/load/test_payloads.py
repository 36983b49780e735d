"""What the load tests would send. ghz itself is not needed."""

import json
from functools import partial
from pathlib import Path

import pytest
from google.protobuf import descriptor_pool, proto
from google.protobuf.message_factory import GetMessageClass

from deploy.load import payloads
from deploy.load.payloads import KINDS, Payloads
from shapeseek import local
from shapeseek.rpc.channels import open_channel
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub


def read_as_ghz_would(kind, path):
    config = json.loads(Path(payloads.__file__).with_name(f"{kind}.json").read_text())
    method = descriptor_pool.Default().FindMethodByName(config["call"].replace("/", "."))
    with path.open("rb") as file:
        read = partial(proto.parse_length_prefixed, GetMessageClass(method.input_type), file)
        return list(iter(read, None))


@pytest.mark.parametrize("kind", KINDS)
def test_requests_differ_and_a_run_goes_on_where_the_last_one_stopped(kind, tmp_path):
    source, path = Payloads(kind, seed=1), tmp_path / "requests.bin"
    source.write(path, 30)
    first = read_as_ghz_would(kind, path)
    assert len({request.SerializeToString() for request in first}) == 30
    source.sent = 28
    source.write(path, 3)
    second = read_as_ghz_would(kind, path)
    assert second[:2] == first[28:]
    assert second[2] not in first


@pytest.mark.parametrize("kind", ["sketch", "photo", "mesh"])
def test_a_library_answers_the_searches(kind, demo_folder, tmp_path):
    Payloads(kind, seed=1).write(tmp_path / "requests.bin", 1)
    (request,) = read_as_ghz_would(kind, tmp_path / "requests.bin")
    server = local.attach(demo_folder)
    with open_channel(server.address, token=server.token) as channel:
        assert len(RankerServiceStub(channel).Search(request).hits) == 10
