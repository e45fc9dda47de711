"""Round patches of one hue that stand out from what is around them.

No one threshold parts every ball from skin and wood. So a map of likeness to the hue is cut at
several levels, and each blob is rated by its shape and its contrast.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from esgp_ros.arrays import Array

HUE_WIDTH = 12.0  # degrees: the standard deviation of hue over one ball
MIN_ROUNDNESS = 0.35  # less than half of a disc
_SQUARE = np.ones((3, 3), np.uint8)


class Blob(NamedTuple):
    outline: Array  # (n, 1, 2) whole pixels
    pixel: tuple[float, float]  # the centre of the enclosing circle
    radius: float
    roundness: float  # the share of that circle that it fills
    contrast: float  # its mean likeness, less that of a ring around it

    @property
    def salience(self) -> float:
        return self.roundness**2 * self.contrast


class Hues:
    """An image as hue and saturation, which shading leaves alone. Dark pixels count as grey."""

    def __init__(self, image: Array, min_brightness: float) -> None:
        hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2HSV))
        self._hue = hue
        self._saturation = cv2.multiply(
            saturation, cv2.LUT(value, _lit(min_brightness)), scale=1 / 255
        )

    def likeness(self, hue: float) -> Array:
        """255 s exp(-(h - hue)² / 2 HUE_WIDTH²) at each pixel, with thin seams closed."""
        nearness = cv2.LUT(self._hue, _near(round(hue) % 360))
        likeness = cv2.multiply(nearness, self._saturation, scale=1 / 255)
        return np.asarray(cv2.morphologyEx(cv2.blur(likeness, (3, 3)), cv2.MORPH_CLOSE, _SQUARE))

    def mask(self, hue: float, tolerance: float, saturation: float) -> Array:
        """255 where the hue is within `tolerance` of this, at this `saturation` or more."""
        near = 255 * (_distances(round(hue)) <= tolerance).astype(np.uint8)
        vivid = cv2.threshold(self._saturation, 255 * saturation, 255, cv2.THRESH_BINARY)[1]
        return np.asarray(cv2.LUT(self._hue, near) & vivid)


def hue_distance(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)


def shrunk(image: Array, step: int) -> Array:
    """Each block of `step` by `step` pixels as one."""
    if step == 1:
        return image
    height, width = (max(own // step, 1) for own in image.shape[:2])
    whole = image[: height * step, : width * step]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA))


def find_blobs(likeness: Array, levels: Iterable[float], min_radius: float) -> list[Blob]:
    """The roundish blobs at each of the `levels`, which run from 0 to 1."""
    blobs = []
    for level in levels:
        mask = cv2.threshold(likeness, 255 * level, 1, cv2.THRESH_BINARY)[1]
        for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            # A hole's outline runs the other way round, so its area is negative here.
            area = -cv2.contourArea(outline, oriented=True)
            if area < math.pi * (min_radius - 0.5) ** 2:
                continue
            centre, radius = cv2.minEnclosingCircle(outline)
            roundness = area / (math.pi * radius**2)
            if roundness >= MIN_ROUNDNESS:
                contrast = _contrast(likeness, outline, centre, radius)
                blobs.append(
                    Blob(outline, (centre[0], centre[1]), radius + 0.5, roundness, contrast)
                )
    return blobs


def _contrast(likeness: Array, outline: Array, centre: Iterable[float], radius: float) -> float:
    """The ring counts by its root mean square, so that a blob which goes on at one side loses."""
    x, y = map(round, centre)
    inner, outer = round(1.15 * radius + 1), round(1.6 * radius + 2)
    left, top = max(x - outer, 0), max(y - outer, 0)
    window = likeness[top : y + outer + 1, left : x + outer + 1]
    mask = np.zeros_like(window)
    cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
    inside = cv2.mean(window, mask)[0]
    cv2.circle(mask, (x - left, y - top), outer, 1, cv2.FILLED)
    cv2.circle(mask, (x - left, y - top), inner, 0, cv2.FILLED)
    mean, deviation = cv2.meanStdDev(window, mask=mask)
    around = math.hypot(mean[0, 0], deviation[0, 0])
    # With no ring in view, nothing shows that it ends.
    return max(inside - around, 0.0) / 255 if cv2.countNonZero(mask) else 0.0


@cache
def _distances(hue: int) -> Array:
    """From each of OpenCV's hues, which are halved to fit a byte."""
    return np.array([hue_distance(2 * own, hue) for own in range(256)])


@cache
def _near(hue: int) -> Array:
    distances = _distances(hue)
    return np.asarray(np.rint(255 * np.exp(-0.5 * (distances / HUE_WIDTH) ** 2)), np.uint8)


@cache
def _lit(min_brightness: float) -> Array:
    """A ramp through `min_brightness`: a step would cut a ragged edge through a ball's shadow."""
    share = np.arange(256) / max(255 * min_brightness, 1e-9) - 0.5
    return np.asarray(np.rint(255 * np.clip(share, 0, 1)), np.uint8)
