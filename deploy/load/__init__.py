"""Load tests on ghz. docs/operations.md describes them."""
