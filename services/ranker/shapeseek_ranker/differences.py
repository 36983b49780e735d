"""Names how a copy differs from the first member of its group."""

import math

from shapeseek.v1 import library_pb2
from shapeseek.v1.encoder_pb2 import CompareShapesResponse as Match

# As shares of the model's size. Remeshing alone shifts a bounding box a little.
_TOLERANCE = 0.002
_REMESHED_TOLERANCE = 0.02


def chained(first: Match, second: Match) -> Match:
    """From A to B and B to C, give A to C. Two turns are taken not to undo each other."""
    return Match(
        same=True,
        rotated=first.rotated or second.rotated,
        mirrored=first.mirrored != second.mirrored,
        remeshed=first.remeshed or second.remeshed,
        box_ratio=first.box_ratio * second.box_ratio,
    )


def differences(first: library_pb2.Facts, copy: library_pb2.Facts, match: Match) -> list[str]:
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
