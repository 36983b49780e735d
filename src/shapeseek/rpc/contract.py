"""What the proto files say about the services and their methods."""

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions

from shapeseek.rpc.access import Access
from shapeseek.v1 import encoder_pb2, indexer_pb2, ranker_pb2

SERVICES: dict[str, ServiceDescriptor] = {
    "encoder": encoder_pb2.DESCRIPTOR.services_by_name["EncoderService"],
    "indexer": indexer_pb2.DESCRIPTOR.services_by_name["IndexerService"],
    "ranker": ranker_pb2.DESCRIPTOR.services_by_name["RankerService"],
}


def needed_access(method: MethodDescriptor) -> Access:
    """A method is a write unless it is marked as free of side effects."""
    is_read = method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
    return Access.READ if is_read else Access.WRITE


def is_repeatable(method: MethodDescriptor) -> bool:
    """Say whether a method is marked as idempotent, or as free of side effects."""
    return method.GetOptions().idempotency_level != MethodOptions.IDEMPOTENCY_UNKNOWN


def path_of(method: MethodDescriptor) -> str:
    """Return a method's name on the wire."""
    return f"/{method.containing_service.full_name}/{method.name}"


def cardinality(method: MethodDescriptor) -> str:
    """Return gRPC's name for a method's kind, such as "unary_stream"."""
    streams = (method.client_streaming, method.server_streaming)
    return "_".join("stream" if streaming else "unary" for streaming in streams)
