"""The one resampler, live and offline, that brings input at any rate to a skill's rate.

Ticks start at the first sample. A sample that arrives on a tick, at the skill's own rate, passes
untouched. Slower input is interpolated. Faster input is low-pass filtered, so that vibration does
not alias: a tick is a line fitted under a Hann window, given once the input has passed the window.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import angles, quaternions
from esgp_ros.geometry.space import Space

MAX_TICKS = 1_000_000
# The rest are in periods of the output.
_JITTER = 0.1
_FAST_STEP = 0.55
_HALF_WINDOW = 1.25
_ROUNDING = 1e-4


class Sample(NamedTuple):
    time: float
    point: Array


class Resampler:
    """Takes samples with rising times, and gives each tick as soon as it is known."""

    def __init__(self, rate: float, space: Space) -> None:
        if not 0 < rate < np.inf:
            raise EsgpError(f"the rate must be a positive number of Hz, not {rate}")
        self._rate = rate
        self._space = space
        self._quaternions = space.quaternions
        self._origin = 0.0
        self._next_tick = 0
        self._phases: deque[float] = deque()
        self._points: deque[Array] = deque()

    def push(self, time: float, point: Array) -> list[Sample]:
        if not self._phases:
            self._origin = time
        phase = (time - self._origin) * self._rate
        if self._phases and phase <= self._phases[-1]:
            last = self._origin + self._phases[-1] / self._rate
            raise EsgpError(f"time {time} follows {last}; it must rise")
        if phase - self._next_tick > MAX_TICKS:
            raise EsgpError(f"time {time} comes over {MAX_TICKS:,} steps after the last point")
        self._points.append(self._continuing(point))
        self._phases.append(phase)
        return self._due(finished=False)

    def finish(self) -> list[Sample]:
        """The ticks that were still waiting for their window to fill."""
        return self._due(finished=True) if self._phases else []

    def _continuing(self, point: Array) -> Array:
        """With no wrap of a joint, and no flip of a quaternion's sign, since the last point."""
        point = np.array(point, dtype=float)
        if self._points:
            point = angles.unwrapped_to(point, self._points[-1], self._space)
        for columns in self._quaternions:
            quaternions.normalized(point[columns])
            if self._points:
                point[columns] = quaternions.facing(point[columns], self._points[-1][columns])
        return point

    def _due(self, finished: bool) -> list[Sample]:
        due = []
        while (point := self._at(self._next_tick, finished)) is not None:
            due.append(Sample(self._origin + self._next_tick / self._rate, point))
            self._next_tick += 1
            while len(self._phases) > 2 and self._phases[1] < self._next_tick - _HALF_WINDOW:
                self._phases.popleft()
                self._points.popleft()
        return due

    def _at(self, tick: int, finished: bool) -> Array | None:
        """The point at `tick`, or None if more input is needed."""
        if tick == 0:
            return self._points[0]
        ahead = self._phases[-1] - tick
        if ahead < -_JITTER:
            return None
        step = self._phases[-1] - self._phases[-2]
        if ahead <= _JITTER and step > _FAST_STEP and abs(step - round(step)) <= 2 * _JITTER:
            return self._points[-1]
        mean_step = (self._phases[-1] - self._phases[0]) / (len(self._phases) - 1)
        fast = mean_step < _FAST_STEP
        if ahead < (_HALF_WINDOW if fast and not finished else 0) - _ROUNDING:
            return None
        offsets, points = np.array(self._phases) - tick, np.array(self._points)
        near = np.abs(offsets) < _HALF_WINDOW
        surrounded = near.sum() > 2 and offsets[near][0] < 0 < offsets[near][-1] + _ROUNDING
        if fast and surrounded:
            point = _filtered(offsets[near], points[near])
        else:
            point = np.array([np.interp(0.0, offsets, column) for column in points.T])
        for columns in self._quaternions:
            point[columns] /= np.linalg.norm(point[columns])
        return point


def _filtered(offsets: Array, points: Array) -> Array:
    root_of_hann = np.cos(np.pi / 2 * offsets / _HALF_WINDOW)[:, None]
    design = np.column_stack([np.ones_like(offsets), offsets]) * root_of_hann
    line = np.linalg.lstsq(design, (points - points[0]) * root_of_hann, rcond=None)[0]
    point: Array = points[0] + line[0]
    return point


def resample(times: Array, points: Array, rate: float, space: Space) -> tuple[Array, Array]:
    """A whole recording through the live resampler."""
    resampler = Resampler(rate, space)
    if (times[-1] - times[0]) * rate > MAX_TICKS:
        raise EsgpError(
            f"{times[-1] - times[0]:.6g} s at {rate:g} Hz is over the limit of {MAX_TICKS:,} "
            "steps; are the times in seconds?"
        )
    pairs = zip(times.tolist(), points, strict=True)
    ticks = [tick for time, point in pairs for tick in resampler.push(time, point)]
    ticks += resampler.finish()
    return np.array([tick.time for tick in ticks]), np.array([tick.point for tick in ticks])
