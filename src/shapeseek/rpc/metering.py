"""What is recorded of every call: a metric, and a line in the log of calls."""

import logging
import time
from functools import cache

from google.protobuf.descriptor import MethodDescriptor
from prometheus_client import Histogram

from shapeseek.telemetry import CALL_LOG, SECONDS_BUCKETS

_RPC_SECONDS = Histogram(
    "shapeseek_rpc_seconds",
    "Time to answer a call, with its wait in the queue.",
    ["service", "method", "kind", "code"],
    buckets=SECONDS_BUCKETS,
)
_histogram_of = cache(_RPC_SECONDS.labels)


def record_call(method: MethodDescriptor, *, kind: str, code: str, started: float) -> None:
    """`kind` is "client", "internal" or "forwarded", and `started` a `time.perf_counter`."""
    seconds = time.perf_counter() - started
    service = method.containing_service.name
    _histogram_of(service, method.name, kind, code).observe(seconds)
    if CALL_LOG.isEnabledFor(logging.INFO):
        fields = {"service": service, "method": method.name, "kind": kind, "code": code}
        CALL_LOG.info("call", extra={"fields": fields | {"seconds": round(seconds, 6)}})
