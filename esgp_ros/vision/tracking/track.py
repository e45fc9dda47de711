"""One thing that may be the marker: where it has been, and what it looks like."""

import math
from collections import deque

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.vision.detection.colour import is_same_colour
from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.tracking.matching import SIZE_RATIO, Match

HISTORY = 100  # frames that can be given late
MEMORY = 10  # frames over which colour, size and quality are averaged
COASTING = 0.25  # seconds for which a velocity holds
NOISE_DEVIATIONS = 4.0
# Cover and shading move a centre by less than a radius, so a step of this many is a true motion.
MOTION_RADII = 1.5
MOTION_PIXELS = 5.0  # the same, for a very small marker
# The share of its quality that a ball keeps when it is covered or blurred, and when it comes back.
COVERED, RETURNED = 0.2, 0.5


class MarkerTrack:
    def __init__(self, stamp: int, match: Match) -> None:
        self.history = deque([(stamp, match)], maxlen=HISTORY)
        self.colours = [own.colour for own in match.features]  # each camera has its own
        self.diameter = match.diameter
        self.quality = self.best_quality = match.quality
        self.moved_at: int | None = None
        self.streak = 1  # the latest frames, in a row, in which it was seen
        self.is_rival = False  # it was seen beside the marker, so it is something else
        self.is_scenery = match.was_there  # it did not arrive: it was only noticed
        self._anchor = match

    @property
    def last(self) -> Match:
        return self.history[-1][1]

    @property
    def is_visible(self) -> bool:
        return self.streak > 0

    def is_recent(self, stamp: int) -> bool:
        """Whether it was seen just now or, for a slow camera, in the last frame."""
        return self.is_visible or self.age(stamp) <= COASTING

    def age(self, stamp: int) -> float:
        """Seconds since it was seen."""
        return (stamp - self.history[-1][0]) / 1e9

    def rest(self, stamp: int) -> float:
        """Seconds since it moved; infinite if it never has."""
        return math.inf if self.moved_at is None else (stamp - self.moved_at) / 1e9

    def expected(self, stamp: int) -> tuple[Array, Array]:
        """Its point (3,) and its two pixels (2, 2), at a constant velocity."""
        point, pixels = self.last.point, self.last.pixels
        if len(self.history) < 2 or self.age(stamp) > COASTING:
            return point, pixels
        (earlier, before), (latest, _) = self.history[-2], self.history[-1]
        share = (stamp - latest) / (latest - earlier)
        return point + share * (point - before.point), pixels + share * (pixels - before.pixels)

    def resembles(self, match: Match) -> bool:
        sizes = self.diameter, match.diameter
        views = zip(self.colours, self.last.features, match.features, strict=True)
        # Blur and mixing only ever dull a colour, so a ball may grow more vivid step by step.
        return max(sizes) <= SIZE_RATIO * min(sizes) and all(
            is_same_colour(usual, new.colour)
            or (abs(new.colour) > abs(usual) and is_same_colour(last.colour, new.colour))
            for usual, last, new in views
        )

    def admits(self, stamp: int, match: Match, reach: float, pixel_noise: float) -> bool:
        """Whether `match` can be this thing, if that has gone at most `reach` metres."""
        share = COVERED if self.is_recent(stamp) else RETURNED
        if match.quality < share * self.quality or not self.resembles(match):
            return False
        if not _has_moved(self.last, match):
            return reach == 0 or _within(reach, self.last, match, pixel_noise)
        # What lay there already while this was here is another thing.
        return reach > 0 and not match.was_there and _within(reach, self.last, match, pixel_noise)

    def extend(self, stamp: int, match: Match) -> None:
        self.history.append((stamp, match))
        rate = 1 / min(len(self.history), MEMORY)
        # A poor view teaches little, or the fingers' colour would become the ball's.
        trust = rate * min(match.quality / self.quality, 1.0) ** 2
        self.colours = [
            own + trust * (feature.colour - own)
            for own, feature in zip(self.colours, match.features, strict=True)
        ]
        self.diameter += trust * (match.diameter - self.diameter)
        self.quality += rate * (match.quality - self.quality)
        self.best_quality = max(self.best_quality, self.quality)
        if _has_moved(self._anchor, match):
            self._anchor, self.moved_at = match, stamp


def _has_moved(one: Match, other: Match) -> bool:
    """In both images: a change in one alone is a change of partner."""
    return all(map(_is_apart, one.features, other.features))


def _is_apart(one: Feature, other: Feature) -> bool:
    radius = math.sqrt(max(one.area, other.area) / math.pi)
    return math.dist(one.pixel, other.pixel) > max(MOTION_RADII * radius, MOTION_PIXELS)


def _within(distance: float, one: Match, other: Match, pixel_noise: float) -> bool:
    """Whether two points may be this near, given their noise along the line between them."""
    step = other.point - one.point
    squared = float(np.dot(step, step))
    if squared <= distance**2:
        return True
    variance = step @ (one.covariance(pixel_noise) + other.covariance(pixel_noise)) @ step / squared
    return bool(squared <= distance**2 + NOISE_DEVIATIONS**2 * variance)
