"""Pairs the frames of two cameras by their stamps, whether or not the shutters are in step."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.vision.detection.features import Feature

LEFT, RIGHT = 0, 1
SIDES = ("left", "right")
# Of one camera's frames, while the other lags: so many, and so much memory.
MAX_WAITING, MAX_WAITING_BYTES = 1024, 400_000_000
SAME_INSTANT = 0.0005  # seconds
LONGEST_INTERPOLATION = 0.25  # seconds
# In radians a second: the fastest that a marker is believed to cross the view, and its usual pace.
FASTEST, USUAL = 5.0, 0.3


@dataclass(frozen=True, eq=False)
class CameraFrame:
    stamp: int
    content: Array  # a bgr8 image, or a pixel (2,)
    interval: float = np.inf  # seconds since this camera's last frame


class Pairer:
    """Gives a pair, left then right, the moment that its second frame arrives."""

    def __init__(self, max_skew: float) -> None:
        self._max_skew = max_skew
        self._waiting: list[deque[CameraFrame]] = [deque() for _ in SIDES]
        self._latest: dict[int, int] = {}

    def add(self, side: int, stamp: int, content: Array) -> tuple[CameraFrame, CameraFrame] | None:
        frame = CameraFrame(stamp, content, self._interval(side, stamp))
        own, others = self._waiting[side], self._waiting[1 - side]
        partner = min(others, key=lambda other: abs(other.stamp - stamp), default=None)
        if partner is None or not self._belong_together(frame, partner):
            own.append(frame)
            while len(own) > min(MAX_WAITING, MAX_WAITING_BYTES // content.nbytes + 1):
                own.popleft()
            return None
        # Each camera's frames arrive in order, so those before these two will find no partner.
        own.clear()
        while others.popleft() is not partner:
            pass
        return (frame, partner) if side == LEFT else (partner, frame)

    def _interval(self, side: int, stamp: int) -> float:
        last = self._latest.get(side)
        if stamp == last:
            raise EsgpError(
                f"the {SIDES[side]} camera repeats the stamp {stamp / 1e9:.3f} s; "
                "each frame needs the time at which it was taken"
            )
        self._latest[side] = stamp
        return (stamp - last) / 1e9 if last is not None and stamp > last else np.inf

    def _belong_together(self, one: CameraFrame, other: CameraFrame) -> bool:
        # Well past half a period, the true partner is the next frame, or was lost.
        limit = min(self._max_skew, 0.6 * one.interval, 0.6 * other.interval)
        return abs(one.stamp - other.stamp) / 1e9 <= limit


def pair_stamp(pair: Sequence[CameraFrame]) -> int:
    """The earlier of the two, or the left if they are as good as one."""
    left, right = (frame.stamp for frame in pair)
    return right if (left - right) / 1e9 > SAME_INSTANT else left


def moved_back(
    feature: Feature, past: list[Feature], seconds: float, interval: float, focal_length: float
) -> Feature:
    """Where a feature was `seconds` ago, on the line from the features of `interval` ago.

    At 0.5 m/s and half a metre, 10 ms between the shutters is 4 cm of depth.
    """
    if seconds <= SAME_INSTANT:
        return feature
    steps = [math.dist(old.pixel, feature.pixel) for old in past]
    is_recent = 0 < interval <= LONGEST_INTERPOLATION
    if not (steps and is_recent) or min(steps) > FASTEST * focal_length * interval:
        return replace(feature, doubt=feature.doubt + USUAL * focal_length * seconds)
    old, share = past[int(np.argmin(steps))], seconds / interval
    edges = feature.edges
    if edges is not None and old.edges is not None:
        edges = edges + share * (old.edges - edges)
    pixel = feature.pixel + share * (old.pixel - feature.pixel)
    return replace(feature, pixel=pixel, edges=edges, doubt=max(feature.doubt, share * old.doubt))
