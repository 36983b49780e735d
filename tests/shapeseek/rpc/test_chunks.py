import itertools

import numpy as np
import pytest

from shapeseek.errors import InvalidInputError
from shapeseek.rpc.chunks import CHUNK_BYTES, join, split


@pytest.mark.parametrize(
    ("size", "count"), [(0, 0), (1, 1), (CHUNK_BYTES, 1), (2 * CHUNK_BYTES + 1, 3)]
)
def test_pieces_join_to_the_original(size, count):
    data = np.random.default_rng(size).bytes(size)
    pieces = list(split(data))
    assert len(pieces) == count
    assert join(pieces, limit=size) == data


def test_an_endless_stream_is_refused_at_the_limit():
    with pytest.raises(InvalidInputError, match="limit of 1,000 bytes"):
        join(itertools.repeat(b"abc"), limit=1_000)
