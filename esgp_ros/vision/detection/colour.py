"""Finding coloured markers in an image, to a small fraction of a pixel."""

import colorsys
import re
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.vision.detection.features import MAX_FEATURES, Feature, View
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
MARGIN = 2  # pixels round a blob that its blurred edge may reach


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


class ColourDetector:
    """Thresholds hue, saturation and brightness, then weighs the edge pixels of each blob."""

    def __init__(self, markers: Sequence[str], settings: TrackerSettings) -> None:
        self._hues = [hue_of(marker) for marker in markers]
        for (first, one), (second, other) in combinations(zip(markers, self._hues, strict=True), 2):
            if _hue_distance(one, other) < 15:
                raise EsgpError(f"the markers {first} and {second} are too alike to tell apart")
        self._floor = (
            0,
            round(255 * settings.min_saturation),
            round(255 * settings.min_brightness),
        )
        self._min_area = settings.min_area
        # OpenCV halves hues to fit a byte. Each hue goes to the nearest marker, so none is shared.
        distances = np.array([_hue_distance(2.0 * np.arange(256), hue) for hue in self._hues])
        owned = (distances <= settings.hue_tolerance) & (distances == distances.min(axis=0))
        self._tables = 255 * owned.astype(np.uint8)

    def detect(self, image: Array) -> View:
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        vivid, hues = cv2.inRange(hsv, self._floor, (255, 255, 255)), cv2.extractChannel(hsv, 0)
        return tuple(self._blobs(image, cv2.LUT(hues, table) & vivid) for table in self._tables)

    def _blobs(self, image: Array, mask: Array) -> list[Feature]:
        # The median drops the specks of sensor noise, of which a dim image has thousands.
        outlines, _ = cv2.findContours(
            cv2.medianBlur(mask, 3), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        largest = sorted(outlines, key=cv2.contourArea, reverse=True)[:MAX_FEATURES]
        blobs = [_measure(image, outline) for outline in largest]
        return [blob for blob in blobs if blob.area >= self._min_area]


def _hue_distance(hues: Array | float, hue: float) -> Array:
    distance: Array = np.abs((hues - hue + 180) % 360 - 180)
    return distance


def _measure(image: Array, outline: Array) -> Feature:
    """The centre of a blob, with each edge pixel weighted by how much of the colour it holds."""
    x, y, width, height = cv2.boundingRect(outline)
    left, top = max(x - MARGIN, 0), max(y - MARGIN, 0)
    window = image[top : y + height + MARGIN, left : x + width + MARGIN]
    inside = np.zeros(window.shape[:2], np.uint8)
    cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
    colour = np.array(cv2.mean(window, inside)[:3])
    chroma = colour - colour.mean()
    # 1 for the blob's own colour, 0 for any grey. The ramp's floor hides a dull background.
    strength = window @ (chroma / max(chroma @ chroma, 1.0)).astype(np.float32)
    square = np.ones((3, 3), np.uint8)
    weights = np.clip((strength - 0.2) / 0.8, 0, 1) * cv2.dilate(inside, square)
    # The core counts in full, whatever its shading, even where a highlight makes it white.
    moments = cv2.moments(np.maximum(weights, cv2.erode(inside, square, iterations=MARGIN)))
    area = max(moments["m00"], 1e-9)
    centre = np.array([left + moments["m10"] / area, top + moments["m01"] / area])
    cut_off = min(x, y) == 0 or x + width == image.shape[1] or y + height == image.shape[0]
    return Feature(centre, area, doubt=abs(width - height) / 2 if cut_off else 0.0)
