"""The indexer service: the only code that touches storage."""
