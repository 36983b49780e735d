"""Parameters of the semantic channel."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SemanticParameters:
    """Everything that decides a semantic vector, besides the vocabulary.

    Attributes:
        model: The encoder's name on huggingface.co.
        revision: The commit that its files are downloaded from.
        checksum: SHA-256 of its model.safetensors.
    """

    model: str = "google/siglip-base-patch16-224"
    revision: str = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
    checksum: str = "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"


FULL = SemanticParameters()
