"""gRPC plumbing that clients and services share."""
