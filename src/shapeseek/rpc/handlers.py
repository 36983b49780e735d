"""gRPC handlers for a service, made from its descriptor: served here, or forwarded to a peer."""

from collections.abc import Iterator
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message_factory import GetMessageClass

from shapeseek.rpc.access import Access
from shapeseek.rpc.gate import Behaviour, Gate
from shapeseek.v1 import (
    encoder_pb2,
    encoder_pb2_grpc,
    indexer_pb2,
    indexer_pb2_grpc,
    ranker_pb2,
    ranker_pb2_grpc,
)

Handlers = dict[str, "grpc.RpcMethodHandler[Any, Any]"]

SERVICES: dict[str, ServiceDescriptor] = {
    "encoder": encoder_pb2.DESCRIPTOR.services_by_name["EncoderService"],
    "indexer": indexer_pb2.DESCRIPTOR.services_by_name["IndexerService"],
    "ranker": ranker_pb2.DESCRIPTOR.services_by_name["RankerService"],
}
_BASE_CLASSES = {
    "encoder": encoder_pb2_grpc.EncoderServiceServicer,
    "indexer": indexer_pb2_grpc.IndexerServiceServicer,
    "ranker": ranker_pb2_grpc.RankerServiceServicer,
}


def service_of(servicer: object) -> ServiceDescriptor:
    """Return the service that `servicer` implements."""
    (name,) = (name for name, base in _BASE_CLASSES.items() if isinstance(servicer, base))
    return SERVICES[name]


def serving_handlers(servicer: object, gate: Gate) -> Handlers:
    """Return handlers that answer with the methods of `servicer`."""
    return {
        method.name: _handler(
            method,
            getattr(servicer, method.name),
            gate,
            request_deserializer=GetMessageClass(method.input_type).FromString,
            response_serializer=GetMessageClass(method.output_type).SerializeToString,
        )
        for method in service_of(servicer).methods
    }


def forwarding_handlers(service: ServiceDescriptor, peer: grpc.Channel, gate: Gate) -> Handlers:
    """Return handlers that pass the bytes of each call on to `peer`."""

    def forwarder(method: MethodDescriptor) -> Behaviour:
        call = getattr(peer, _cardinality(method))(f"/{service.full_name}/{method.name}")

        def forward(request: Any, context: grpc.ServicerContext) -> Any:
            outcome = call(request)
            if method.server_streaming:
                context.add_callback(outcome.cancel)
            return outcome

        return forward

    return {method.name: _handler(method, forwarder(method), gate) for method in service.methods}


def needed_access(method: MethodDescriptor) -> Access:
    """A method is a write unless the proto file marks it as free of side effects."""
    is_read = method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
    return Access.READ if is_read else Access.WRITE


def _handler(method: MethodDescriptor, behaviour: Behaviour, gate: Gate, **codecs: Any) -> Any:
    def with_whole_stream(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
        return behaviour(_whole(requests), context)

    answer = with_whole_stream if method.client_streaming else behaviour
    guarded = gate.guard(answer, needed_access(method), streams=method.server_streaming)
    return getattr(grpc, f"{_cardinality(method)}_rpc_method_handler")(guarded, **codecs)


def _whole(requests: Iterator[Any]) -> Iterator[Any]:
    """Yield a stream of requests, and raise at its end if the caller broke it off."""
    yield from requests
    # gRPC can report the end of a cancelled stream just before it reports the cancellation.
    # A second read queues behind that report, so half an upload never passes for a whole one.
    next(requests, None)


def _cardinality(method: MethodDescriptor) -> str:
    """Return gRPC's name for a method's kind, such as "unary_stream"."""
    streams = (method.client_streaming, method.server_streaming)
    return "_".join("stream" if streaming else "unary" for streaming in streams)
