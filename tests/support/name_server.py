"""A name server on loopback that lists replicas, as Kubernetes does for a headless Service."""

import threading
from collections import defaultdict
from typing import Self

from dnslib import QTYPE, RR, A, DNSRecord
from dnslib.server import DNSLogger, DNSServer


class NameServer:
    """`hosts` maps a name to IPv4 addresses, and may be changed at any time.

    Replicas share a port, so each takes an address of its own. Linux has all of 127.0.0.0/8.
    """

    def __init__(self) -> None:
        self.hosts: dict[str, list[str]] = defaultdict(list)
        silent = DNSLogger(logf=lambda _: None)
        self._server = DNSServer(self, address="127.0.0.1", port=0, logger=silent).server

    def target(self, name: str, port: int) -> str:
        """Return the address by which gRPC asks this server for `name`."""
        return f"dns://127.0.0.1:{self._server.server_address[1]}/{name}:{port}"

    def resolve(self, request: DNSRecord, _handler: object) -> DNSRecord:
        reply, question = request.reply(), request.q
        if question.qtype == QTYPE.A:
            for host in self.hosts.get(str(question.qname).rstrip("."), ()):
                reply.add_answer(RR(question.qname, rdata=A(host)))
        return reply

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,)).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
