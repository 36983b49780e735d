"""Names how a copy differs from the first member of its group."""

import math

from shapeseek.v1 import encoder_pb2, library_pb2

# As shares of the model's size. Remeshing alone shifts a bounding box a little.
_TOLERANCE = 0.002
_REMESHED_TOLERANCE = 0.02


def differences(
    first: library_pb2.Facts, copy: library_pb2.Facts, match: encoder_pb2.CompareShapesResponse
) -> list[str]:
    """The match knows pose and meshing. Place and size come from the files' bounding boxes."""
    remeshed = match.remeshed or first.triangles != copy.triangles
    tolerance = _REMESHED_TOLERANCE if remeshed else _TOLERANCE
    size = math.hypot(*copy.extents)
    scale = size / math.hypot(*first.extents) / match.box_ratio
    # Scaling about the origin, turning and mirroring all shift a model, and are not also a move.
    shift = min(math.dist(copy.centre, [x * factor for x in first.centre]) for factor in (1, scale))
    found = {
        "moved": shift > tolerance * size and not (match.rotated or match.mirrored),
        "rotated": match.rotated,
        "scaled": abs(scale - 1) > tolerance,
        "mirrored": match.mirrored,
        "remeshed": remeshed,
    }
    return [name for name, applies in found.items() if applies] or ["re-exported"]
