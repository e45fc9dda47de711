"""What a detector finds in one image."""

from dataclasses import dataclass
from typing import Protocol, TypeAlias

from esgp_ros.arrays import Array

# Of one marker in one image. It bounds the work, which goes with the square of this.
MAX_FEATURES = 8


@dataclass(frozen=True, eq=False)
class Feature:
    """Something that looks like a marker."""

    pixel: Array  # (2,) its centre
    area: float = 0.0  # square pixels; 0 if unknown
    edges: Array | None = None  # (4, 2, 2) two pixels on each edge of an ArUco marker
    doubt: float = 0.0  # pixels of error, over and above the usual noise


# The features of each marker in one image.
View: TypeAlias = tuple[list[Feature], ...]


class Detector(Protocol):
    def detect(self, image: Array) -> View:
        """Search a bgr8 image for each of this detector's markers."""
