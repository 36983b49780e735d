import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import RequestReceived
from qdrant_client.grpc import ListCollectionsRequest

from shapeseek.errors import UnavailableError
from shapeseek_indexer.stores.qdrant_connection import QdrantConnection
from tests.support.waiting import PATIENCE_SECONDS


def first_headers(listener):
    """Read them off the wire, since a gRPC server keeps its own headers to itself."""
    protocol = H2Connection(H2Configuration(client_side=False, header_encoding="ascii"))
    protocol.initiate_connection()
    listener.settimeout(PATIENCE_SECONDS)
    with listener, listener.accept()[0] as peer:
        while data := peer.recv(65_536):
            for event in protocol.receive_data(data):
                if isinstance(event, RequestReceived):
                    return dict(event.headers)
            peer.sendall(protocol.data_to_send())
    return None


def test_qdrant_is_not_invited_to_compress_its_answers():
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with ThreadPoolExecutor(1) as pool, closing(QdrantConnection(url)) as connection:
        headers = pool.submit(first_headers, listener)
        with pytest.raises(UnavailableError):
            connection.call(connection.collections.List, ListCollectionsRequest())
    assert headers.result()["grpc-accept-encoding"] == "identity"
