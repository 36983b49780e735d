"""Parameters of the semantic channel."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SemanticParameters:
    """Everything that decides a semantic vector, besides the vocabulary.

    Attributes:
        model: The encoder's name on huggingface.co.
        revision: The commit that its files are downloaded from.
        checksum: SHA-256 of its model.safetensors.
        views: Azimuth and elevation in degrees of each view of a posed mesh, about a quarter turn
            apart. The first also judges each pose that is tried.
        poses: The most poses tried for a mesh.
        upright_enough: A view that looks this upright ends the search for a pose.
        geometry_weight: What a pose's geometric merit counts for, beside how upright it looks.
        view_sharpness: A view weighs exp(this × how upright it looks) in a mesh's node and key.
        photos: The most photos encoded for one object.
        stroke_width: In pixels of the encoder's 224.
    """

    model: str = "google/siglip-base-patch16-224"
    revision: str = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
    checksum: str = "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"
    views: tuple[tuple[int, int], ...] = ((30, 20), (130, 30), (200, 10), (305, 20))
    poses: int = 5
    upright_enough: float = 0.06
    geometry_weight: float = 0.015
    view_sharpness: float = 10
    photos: int = 5
    stroke_width: int = 3


FULL = SemanticParameters()
