"""What the readers hand to the channels."""

from dataclasses import dataclass

from shapeseek.arrays import Booleans, Floats, Integers, Pixels


@dataclass(frozen=True)
class Mesh:
    """Triangles, with no promise about their winding.

    Attributes:
        vertices: (V, 3), all finite.
        faces: (F, 3) indices into `vertices`; at least one face has area.
        colours: (F, 3) RGB of each face, or None if the file has no colours of its own.
        subdivisions: How often the file's triangles were split in four, to carry a texture.
    """

    vertices: Floats
    faces: Integers
    colours: Pixels | None = None
    subdivisions: int = 0


@dataclass(frozen=True)
class Photo:
    """A picture of an object.

    Attributes:
        name: Names the picture in messages.
        pixels: (H, W, 3) RGB.
        mask: (H, W), true on the object, or None if the background is not known.
    """

    name: str
    pixels: Pixels
    mask: Booleans | None = None
