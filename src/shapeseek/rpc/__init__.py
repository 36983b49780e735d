"""gRPC plumbing that clients and services share."""

import os

# gRPC's core prints to the terminal about failures that it also reports to the caller.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
