"""An object that a hand partly covers has not moved.

Cover shifts a patch's centre, and differently in each camera, which is centimetres in depth. But
hiding the share h of a patch shifts its centre by at most h / (1 - h) radii.
"""

import math

from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.tracking.matching import SIZE_NOISE, Match


class OcclusionFilter:
    """Takes each of one object's matches in order."""

    def __init__(self) -> None:
        self._fullest: Match | None = None  # since the object last moved

    def __call__(self, match: Match) -> Match:
        """`match`, or the fullest view of the same place if something now covers part of it."""
        fullest = self._fullest or match
        views = list(zip(match.features, fullest.features, strict=True))
        has_stayed = all(_may_be_part(*view) for view in views)
        if has_stayed and any(_is_covered(*view) for view in views):
            return fullest
        # Cover that creeps over it must not be taken, frame by frame, for its whole.
        is_fuller = sum(new.area - old.area for new, old in views) >= 0
        self._fullest = fullest if has_stayed and not is_fuller else match
        return match


def _may_be_part(new: Feature, whole: Feature) -> bool:
    radii = max(whole.area - new.area, 0) / new.area if new.area else 0.0
    return math.dist(new.pixel, whole.pixel) <= (radii + SIZE_NOISE) * whole.radius


def _is_covered(new: Feature, whole: Feature) -> bool:
    """Cover takes from a patch's area, and hardly from its radius. Distance takes from both."""
    if not whole.radius:
        return False
    shown = new.area / whole.area
    return bool(shown < 1 - SIZE_NOISE and (new.radius / whole.radius) ** 2 > math.sqrt(shown))
