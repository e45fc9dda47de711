"""Pairs the frames of two cameras by their stamps, whether or not the shutters are in step."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.vision.detection.features import Feature, View

LEFT, RIGHT = 0, 1
SIDES = ("left", "right")
MAX_WAITING = 1024
SAME_INSTANT = 0.0005  # seconds
LONGEST_INTERPOLATION = 0.25  # seconds
# In radians a second: the fastest that a marker is believed to cross the view, and its usual pace.
FASTEST, USUAL = 5.0, 0.3


@dataclass(frozen=True)
class StereoView:
    """What both cameras saw at one instant."""

    stamp: int
    left: View
    right: View


@dataclass(frozen=True, eq=False)
class _Frame:
    stamp: int
    view: View
    interval: float = np.inf  # seconds since this camera's last frame
    last_view: View = ()


class Pairer:
    """Gives a pair the moment that its second frame arrives.

    At 0.5 m/s and half a metre, 10 ms between the shutters is 4 cm of depth. So the later camera's
    features are moved back to the earlier stamp, along the line from its previous frame.
    """

    def __init__(self, max_skew: float, focal_length: float) -> None:
        self._max_skew = max_skew
        self._focal_length = focal_length
        self._waiting: list[deque[_Frame]] = [deque(maxlen=MAX_WAITING) for _ in SIDES]
        self._latest: dict[int, _Frame] = {}

    def add(self, side: int, stamp: int, view: View) -> StereoView | None:
        frame = self._next_frame(side, stamp, view)
        others = self._waiting[1 - side]
        partner = min(others, key=lambda other: abs(other.stamp - stamp), default=None)
        if partner is None or not self._belong_together(frame, partner):
            self._waiting[side].append(frame)
            return None
        # Each camera's frames arrive in order, so those before these two will find no partner.
        self._waiting[side].clear()
        while others.popleft() is not partner:
            pass
        left, right = (frame, partner) if side == LEFT else (partner, frame)
        skew = (right.stamp - left.stamp) / 1e9
        if abs(skew) <= SAME_INSTANT:
            return StereoView(left.stamp, left.view, right.view)
        if skew > 0:
            return StereoView(left.stamp, left.view, self._earlier(right, skew))
        return StereoView(right.stamp, self._earlier(left, -skew), right.view)

    def _next_frame(self, side: int, stamp: int, view: View) -> _Frame:
        last = self._latest.get(side)
        if last and stamp == last.stamp:
            raise EsgpError(
                f"the {SIDES[side]} camera repeats the stamp {stamp / 1e9:.3f} s; "
                "each frame needs the time at which it was taken"
            )
        frame = _Frame(stamp, view)
        if last and stamp > last.stamp:
            frame = _Frame(stamp, view, (stamp - last.stamp) / 1e9, last.view)
        self._latest[side] = frame
        return frame

    def _belong_together(self, one: _Frame, other: _Frame) -> bool:
        # Well past half a period, the true partner is the next frame, or was lost.
        limit = min(self._max_skew, 0.6 * one.interval, 0.6 * other.interval)
        return abs(one.stamp - other.stamp) / 1e9 <= limit

    def _earlier(self, frame: _Frame, seconds: float) -> View:
        recent = frame.interval <= LONGEST_INTERPOLATION
        before = frame.last_view if recent else [[] for _ in frame.view]
        return tuple(
            [self._moved_back(feature, past, seconds, frame.interval) for feature in features]
            for features, past in zip(frame.view, before, strict=True)
        )

    def _moved_back(
        self, feature: Feature, past: list[Feature], seconds: float, interval: float
    ) -> Feature:
        steps = [math.dist(old.pixel, feature.pixel) for old in past]
        if not steps or min(steps) > FASTEST * self._focal_length * interval:
            return replace(feature, doubt=feature.doubt + USUAL * self._focal_length * seconds)
        old, share = past[int(np.argmin(steps))], seconds / interval
        edges = feature.edges
        if edges is not None and old.edges is not None:
            edges = edges + share * (old.edges - edges)
        pixel = feature.pixel + share * (old.pixel - feature.pixel)
        return Feature(pixel, feature.area, edges, max(feature.doubt, share * old.doubt))
