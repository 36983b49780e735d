import pytest

from shapeseek.errors import InvalidInputError
from shapeseek.rpc.addresses import is_loopback, join_address, split_address


@pytest.mark.parametrize(
    ("address", "parts", "loopback"),
    [
        ("127.0.0.1:80", ("127.0.0.1", 80), True),
        ("localhost:0", ("localhost", 0), True),
        ("[::1]:8471", ("::1", 8471), True),
        ("0.0.0.0:8471", ("0.0.0.0", 8471), False),
        ("[::]:8471", ("::", 8471), False),
        ("127.0.0.1.example.com:1", ("127.0.0.1.example.com", 1), False),
    ],
)
def test_addresses_are_read_and_written(address, parts, loopback):
    assert split_address(address) == parts
    assert join_address(*parts) == address
    assert is_loopback(address) == loopback


@pytest.mark.parametrize(
    "address",
    ["", "host", "8471", ":8471", "host:port", "host:70000", "::1:80", "http://h:1", "u:pw@h:1"],
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InvalidInputError, match="HOST:PORT") as refusal:
        split_address(address)
    assert "pw" not in str(refusal.value)
