"""Names for the NumPy array types in use. Docstrings give the shapes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Booleans = NDArray[np.bool_]
type Pixels = NDArray[np.uint8]
type Arrays = Mapping[str, NDArray[Any]]


def unit_rows(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. Zero vectors stay zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-12)
