"""Finding a coloured ball: anywhere by its colour's name, or near a place by its own colour."""

import cmath
import colorsys
import math
import re
from collections.abc import Sequence
from itertools import combinations
from typing import TypeVar

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.vision.detection.blobs import Blob, Hues, find_blobs, hue_distance, shrunk
from esgp_ros.vision.detection.centre import measure_disc
from esgp_ros.vision.detection.features import MAX_FEATURES, Feature
from esgp_ros.vision.settings import TrackerSettings

HUES = {
    "red": 0.0,
    "orange": 28.0,
    "yellow": 56.0,
    "green": 120.0,
    "cyan": 180.0,
    "blue": 225.0,
    "purple": 275.0,
    "magenta": 315.0,
}
SEARCH_SIZE = 640  # pixels: a larger image is shrunk to about this for a search
MASK_SIZE = 240  # pixels: the same, to see whether a search is worth while
SEARCH_HUES = (-0.6, 0.0, 0.6)  # shares of hue_tolerance
SEARCH_LEVELS = (0.15, 0.27, 0.42, 0.6)  # of likeness
OWN_LEVELS = (0.35, 0.55, 0.75)  # shares of a ball's own saturation
OWN_RADIUS = 12  # pixels: a larger ball is shrunk to about this to find its outline
SPECK_RADIUS = 4.0  # pixels: a blob of this radius has half the quality of a large one
FAINTEST = 0.02  # the salience below which a blob is not worth measuring
ROUND_ENOUGH = 0.7  # the roundness at which an object of any shape counts
SAME_COLOUR = 0.35  # 20 degrees of hue, or a third of the saturation

Round = TypeVar("Round", Blob, Feature)


def hue_of(marker: str) -> float:
    """The hue, in degrees, of a colour's name or of `#rrggbb`."""
    if marker in HUES:
        return HUES[marker]
    if not re.fullmatch("#[0-9a-fA-F]{6}", marker):
        raise EsgpError(f"a marker is {', '.join(HUES)}, #rrggbb or aruco:ID, not {marker!r}")
    hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(marker[1:]))
    if saturation < 0.15:
        raise EsgpError(f"the marker {marker} is grey, and has no hue to track; use a vivid colour")
    return 360 * hue


def check_colours(markers: Sequence[str]) -> None:
    hues = {marker: hue_of(marker) for marker in markers}
    for one, other in combinations(markers, 2):
        if hue_distance(hues[one], hues[other]) < 15:
            raise EsgpError(f"the markers {one} and {other} are too alike to tell apart")


def is_same_colour(one: complex, other: complex) -> bool:
    return abs(one - other) <= SAME_COLOUR * max(abs(one), abs(other))


class ColourDetector:
    """For one marker. A hue that is nearer to one of the `others` is left to that.

    A feature's quality is roundness² x contrast x r² / (r² + SPECK_RADIUS²), lowered by up to 40%
    as its hue strays to the end of `hue_tolerance`. `before` is the camera's previous image.
    """

    def __init__(self, marker: str, settings: TrackerSettings, others: Sequence[str] = ()) -> None:
        self._is_ball = not settings.is_object(marker)
        self._hue = hue_of(marker)
        self._other_hues = [hue_of(other) for other in others]
        self._settings = settings

    def search(
        self, image: Array, before: Array | None = None, known: Sequence[Feature] = ()
    ) -> list[Feature]:
        """The `known` balls, then the likeliest others in a whole bgr8 image, best first."""
        step = math.ceil(max(image.shape) / SEARCH_SIZE)
        small = shrunk(image, step)
        hues = Hues(small, self._settings.min_brightness)
        smallest = max(math.sqrt(self._settings.min_area / math.pi) / step, 1.0)
        blobs = [
            blob
            for share in SEARCH_HUES
            for blob in find_blobs(
                hues.likeness(self._hue + share * self._settings.hue_tolerance),
                SEARCH_LEVELS,
                smallest,
            )
        ]
        blobs.sort(key=lambda blob: -blob.salience * _size_share(step * blob.radius))
        features = []
        for blob in apart([blob for blob in blobs if blob.salience >= FAINTEST]):
            pixel = step * (np.array(blob.pixel) + 0.5) - 0.5
            colour = _colour(small, blob.outline)
            radius = step * blob.radius
            features += self.look_near(image, pixel, radius, colour, 0.0, before)
        features.sort(key=lambda feature: -feature.quality)
        return apart([*known, *features])

    def look_near(
        self,
        image: Array,
        pixel: Array,
        radius: float,
        colour: complex,
        reach: float,
        before: Array | None = None,
    ) -> list[Feature]:
        """The best ball, if any, of about this radius and colour, within `reach` of `pixel`."""
        step, half = max(round(radius / OWN_RADIUS), 1), 2 * radius + reach + 3
        left, top = (max(round(own - half), 0) for own in pixel.tolist())
        right, bottom = (max(round(own + half) + 1, 0) for own in pixel.tolist())
        window = image[top:bottom, left:right]
        if min(window.shape[:2]) < step:
            return []
        small = shrunk(window, step)
        likeness = Hues(small, self._settings.min_brightness).likeness(_degrees(colour))
        levels = [share * abs(colour) for share in OWN_LEVELS]
        place, size = ((pixel - (left, top) + 0.5) / step - 0.5).tolist(), radius / step
        blobs = [
            blob
            for blob in find_blobs(likeness, levels, max(size / 2.5, 1.0))
            if math.dist(blob.pixel, place) <= size + reach / step
        ]
        if not blobs:
            return []
        blob = max(blobs, key=lambda own: own.salience * min(own.radius / size, size / own.radius))
        own = _colour(small, blob.outline)
        if blob.salience < FAINTEST or not self._accepts(own):
            return []
        outline = (step * blob.outline + (left + step // 2, top + step // 2)).astype(np.int32)
        centre, area, doubt = measure_disc(image, outline, step, self._is_ball)
        if area < self._settings.min_area:
            return []
        radius = math.sqrt(area / math.pi)
        stray = hue_distance(_degrees(own), self._hue) / self._settings.hue_tolerance
        roundness = blob.roundness if self._is_ball else max(blob.roundness, ROUND_ENOUGH)
        quality = roundness**2 * blob.contrast * _size_share(radius) * math.exp(-0.5 * stray**2)
        was_there = before is not None and is_same_colour(own, _colour(before, outline))
        return [Feature(centre, area, None, doubt, step * blob.radius, own, quality, was_there)]

    def coloured(self, image: Array, colour: complex) -> Array:
        """A coarse mask of what has the marker's hue, and is about as vivid as `colour` or more."""
        size = [math.ceil(_coarse(image) * own) for own in image.shape[1::-1]]
        coarse = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
        hues = Hues(coarse, self._settings.min_brightness)
        return hues.mask(self._hue, self._settings.hue_tolerance, (1 - SAME_COLOUR) * abs(colour))

    def has_spread(self, old: Array | None, image: Array, colour: complex, ball: Feature) -> bool:
        """Whether a patch, away from `ball`, has been coloured since the `old` mask."""
        mask, scale = self.coloured(image, colour), _coarse(image)
        if old is None or old.shape != mask.shape:
            return True
        new = cv2.subtract(mask, old)
        x, y = np.rint(scale * ball.pixel).astype(int).tolist()
        cv2.circle(new, (x, y), math.ceil(2 * scale * ball.radius), 0, cv2.FILLED)
        return bool(cv2.erode(new, np.ones((2, 2), np.uint8)).any())

    def _accepts(self, colour: complex) -> bool:
        stray, *others = (
            hue_distance(_degrees(colour), own) for own in [self._hue, *self._other_hues]
        )
        is_own = stray <= min([self._settings.hue_tolerance, *others])
        return is_own and abs(colour) >= self._settings.min_saturation


def _coarse(image: Array) -> float:
    return min(MASK_SIZE / max(image.shape[0], image.shape[1]), 1.0)


def _colour(image: Array, outline: Array) -> complex:
    x, y, width, height = cv2.boundingRect(outline)
    mask = np.zeros((height, width), np.uint8)
    cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
    blue, green, red, _ = cv2.mean(image[y : y + height, x : x + width], mask)
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return cmath.rect(saturation, 2 * math.pi * hue)


def _degrees(colour: complex) -> float:
    return math.degrees(cmath.phase(colour))


def _size_share(radius: float) -> float:
    return radius**2 / (radius**2 + SPECK_RADIUS**2)


def apart(things: list[Round]) -> list[Round]:
    """The first few that are neither a part of an earlier one, nor hold it."""
    kept: list[Round] = []
    for thing in things:
        if len(kept) < MAX_FEATURES and all(
            math.dist(thing.pixel, own.pixel) >= max(own.radius, thing.radius) for own in kept
        ):
            kept.append(thing)
    return kept
