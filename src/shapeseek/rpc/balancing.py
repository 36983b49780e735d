"""How a channel spreads calls over the replicas behind one name, and survives losing one."""

import json

from shapeseek.rpc.chunks import MAX_MESSAGE_BYTES
from shapeseek.rpc.contract import SERVICES, is_repeatable

SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [
                {"service": service.full_name, "method": method.name}
                for service in SERVICES.values()
                for method in service.methods
                if is_repeatable(method)
            ],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.02s",
                "maxBackoff": "1s",
                "backoffMultiplier": 3,
                # A server that begins to drain cancels the calls that it has not yet looked at.
                "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
            },
        }
    ],
}

CHANNEL_OPTIONS = (
    ("grpc.service_config", json.dumps(SERVICE_CONFIG)),
    # By default only requests of up to 256 KB are kept for another attempt.
    ("grpc.per_rpc_retry_buffer_size", MAX_MESSAGE_BYTES),
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    # gRPC would wait up to two minutes before it tried a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # Or a new channel would inherit that wait from an old one to the same address.
    ("grpc.use_local_subchannel_pool", 1),
)

# A channel looks its name up again only when a connection ends, so a server ends each after this
# long. Calls in progress finish on the old connection, however long they take.
CONNECTION_SECONDS = 10.0
