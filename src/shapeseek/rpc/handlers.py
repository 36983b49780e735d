"""gRPC handlers for a service, made from its descriptor: served here, or forwarded to a peer."""

from collections.abc import Iterator
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from shapeseek.rpc.calls import channel_headers, current_call
from shapeseek.rpc.contract import SERVICES, cardinality, path_of
from shapeseek.rpc.gate import Behaviour, Gate
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2_grpc, ranker_pb2_grpc

type Handlers = dict[str, grpc.RpcMethodHandler[Any, Any]]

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
        send = getattr(peer, cardinality(method))(path_of(method))

        def forward(request: Any, context: grpc.ServicerContext) -> Any:
            call = current_call.get()
            headers = channel_headers(None, internal=call is not None and call.internal)
            outcome = send(request, metadata=headers)
            if method.server_streaming:
                context.add_callback(outcome.cancel)
            return outcome

        return forward

    return {
        method.name: _handler(method, forwarder(method), gate, forwards=True)
        for method in service.methods
    }


def _handler(
    method: MethodDescriptor,
    behaviour: Behaviour,
    gate: Gate,
    *,
    forwards: bool = False,
    **codecs: Any,
) -> Any:
    def with_whole_stream(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
        return behaviour(_whole(requests), context)

    answer = with_whole_stream if method.client_streaming else behaviour
    guarded = gate.guard(method, answer, forwards=forwards)
    return getattr(grpc, f"{cardinality(method)}_rpc_method_handler")(guarded, **codecs)


def _whole(requests: Iterator[Any]) -> Iterator[Any]:
    """Yield a stream of requests, and raise at its end if the caller broke it off."""
    yield from requests
    # gRPC can report the end of a cancelled stream just before it reports the cancellation.
    # A second read queues behind that report, so half an upload never passes for a whole one.
    next(requests, None)
