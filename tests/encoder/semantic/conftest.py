"""These tests fetch SigLIP's weights into the user's cache, if they are not there yet."""

from importlib.resources import files

import pytest

from shapeseek.parameters.semantic import FULL
from shapeseek.vocabulary import load_arrays
from shapeseek_encoder.semantic.channel import SemanticEncoder


@pytest.fixture(scope="package")
def vocabulary():
    return load_arrays((files("shapeseek_encoder") / "vocabularies/semantic.npz").read_bytes())


@pytest.fixture(scope="package")
def encoder(vocabulary):
    return SemanticEncoder(FULL, vocabulary, threads=1)
