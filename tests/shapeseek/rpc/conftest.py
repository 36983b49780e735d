from contextlib import ExitStack

import pytest

from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.server import Server
from shapeseek.v1.ranker_pb2_grpc import RankerServiceServicer, RankerServiceStub


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    """Start a ranker whose methods are the given functions of a request and a context."""

    def start(methods, *, peers=None, **options):
        servicer = RankerServiceServicer()
        vars(servicer).update(methods or {})
        server = cleanup.enter_context(Server(**options))
        server.start([servicer] if methods else [], peers=peers)
        return server

    return start


@pytest.fixture
def channel(cleanup):
    return lambda address, **options: cleanup.enter_context(open_channel(address, **options))


@pytest.fixture
def stub(channel):
    return lambda address, **options: RankerServiceStub(channel(address, **options))
