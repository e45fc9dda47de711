"""What a detector finds in one image."""

from dataclasses import dataclass
from typing import TypeAlias

from esgp_ros.arrays import Array

# Of one marker in one image. It bounds the work, which goes with the square of this.
MAX_FEATURES = 8


@dataclass(frozen=True, eq=False)
class Feature:
    """Something that looks like a marker."""

    pixel: Array  # (2,) its centre
    area: float = 0.0  # square pixels that are in view; 0 if unknown
    edges: Array | None = None  # (4, 2, 2) two pixels on each edge of an ArUco marker
    doubt: float = 0.0  # pixels of error, over and above the usual noise
    radius: float = 0.0  # pixels, of a ball; 0 for any other marker
    colour: complex = 0j  # of a ball: its saturation, 0 to 1, at the angle of its hue
    quality: float = 1.0  # how like the marker it is, 0 to 1
    was_there: bool = False  # the same place had the same colour in the frame before


# The features of each marker in one image.
View: TypeAlias = tuple[list[Feature], ...]
