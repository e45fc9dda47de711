"""The motion that the controller has been given, and how far through it the arm is seen to be."""

import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.execution.joint_path import JointSamples

# Seconds between the points with which a reading is compared.
_RESOLUTION = 0.005
# Radians by which a reading may differ from a point, beyond its distance from the nearest.
_NOISE = 3e-4
# Seconds by which the arm's lag may vary while the controller keeps to its clock.
_STEADY_LAG = 0.02
# The lag is judged on this many seconds of readings, and the rate on this many.
_LAG_WINDOW, _RATE_WINDOW = 1.0, 0.2
# The arm may seem to gain this many seconds between two readings, as one of them was late.
_SLACK = 0.3


class Schedule:
    """A quadratic B-spline on `samples`, whose knot k is `start + k · period` seconds in.

    Its velocities and accelerations are averages of the sampled motion's, so they keep the same
    limits, and a controller's cubic through the knots is exactly this spline. Knot k depends on
    the samples k and k + 1 alone, so the future can change while the past stays as it was.
    """

    def __init__(self, samples: JointSamples, period: float, start: float = 0.0) -> None:
        self.samples, self.period, self.start = samples, period, start
        poses = np.vstack([samples.poses, samples.poses[-1]])
        self.positions = (poses[:-1] + poses[1:]) / 2
        self.velocities = np.diff(poses, axis=0) / period
        self.times = start + period * np.arange(len(samples.poses))
        self.end = float(self.times[-1])

    def index(self, time: float) -> int:
        """Of the last sample that shapes the motion up to `time`."""
        return min(math.ceil((time - self.start) / self.period) + 1, len(self.times) - 1)

    def continued(self, since: float, index: int, samples: JointSamples) -> "Schedule":
        """What lies between the time `since` and sample `index`, then `samples`."""
        first = min(max(math.floor((since - self.start) / self.period), 0), index)
        joined = (
            np.concatenate([own[first : index + 1], more])
            for own, more in zip(self.samples, samples, strict=True)
        )
        return Schedule(JointSamples(*joined), self.period, float(self.times[first]))

    def phase(self, time: float) -> float:
        return float(np.interp(time + self.period / 2, self.times, self.samples.phases))

    def state(self, times: Array) -> tuple[Array, Array]:
        """The positions and velocities (n, n_joints) at `times` (n,)."""
        times = np.clip(times, self.start, self.end)
        knots = np.minimum((times - self.start) / self.period, len(self.times) - 2).astype(int)
        elapsed = (times - self.times[knots])[:, None]
        before = self.velocities[knots]
        velocities = before + (self.velocities[knots + 1] - before) * elapsed / self.period
        return self.positions[knots] + (before + velocities) / 2 * elapsed, velocities

    def travel(self, since: float, until: float) -> float:
        """Radians that the fastest joint turns between two times."""
        first, last = np.interp([since, until], self.times, self._arc)
        return float(last - first)

    @cached_property
    def dense(self) -> tuple[Array, Array]:
        """Times, and the positions at them."""
        times = np.linspace(self.start, self.end, round((self.end - self.start) / _RESOLUTION) + 1)
        return times, self.state(times)[0]

    @cached_property
    def _arc(self) -> Array:
        return np.append(0.0, np.cumsum(np.abs(np.diff(self.positions, axis=0)).max(axis=1)))


class _LagSample(NamedTuple):
    time: float
    earliest: float
    least_lag: float
    most_lag: float


class Progress:
    """Finds the measured joints on the schedule. The speed scale is known in no other way.

    A reading fits a span of the schedule's times, which is wide where the arm is slow or the
    reading noisy. It thereby bounds the arm's lag. While one lag fits every recent reading, the
    controller keeps to its clock.

    Attributes:
        earliest, latest: the span of the schedule's times that fits the last reading.
        error: (n_joints,) from that reading to the nearest point of the schedule.
        lag: seconds that the arm is behind at most, while it is steady.
        is_steady: whether the lag has stayed the same.
    """

    def __init__(self, pose: Array) -> None:
        self.time = self.earliest = self.latest = self.advanced_at = 0.0
        self.error = np.zeros_like(pose)
        self.lag = math.inf
        self.is_steady = True
        self._furthest = 0.0
        self._samples: deque[_LagSample] = deque()

    @property
    def least_lag(self) -> float:
        return max((seen.least_lag for seen in self._samples), default=-math.inf)

    @property
    def rate(self) -> float:
        """The schedule's seconds that the arm has lately covered in one second."""
        older = [seen for seen in self._samples if seen.time <= self.time - _RATE_WINDOW + 1e-6]
        if not older:
            return 0.0
        return min(max(self.earliest - older[-1].earliest, 0.0) / (self.time - older[-1].time), 1.0)

    def observe(self, schedule: Schedule, time: float, pose: Array) -> None:
        """The joints were at `pose`, `time` seconds after the schedule's origin."""
        times, poses = schedule.dense
        reach = (
            max(self.latest, self._furthest, schedule.start) + max(time - self.time, 0.0) + _SLACK
        )
        # A sagging arm on its way back may fit the way out better, but it never plays backward.
        first, last = np.searchsorted(times, [self._furthest - schedule.period, reach])
        first = min(first, len(times) - 1)
        offsets = poses[first : last + 1] - pose
        distances = np.sqrt(np.einsum("kj,kj->k", offsets, offsets))
        nearest = distances.argmin()
        fitting = first + np.flatnonzero(distances <= 2 * distances[nearest] + _NOISE)
        self.time, self.error = time, np.abs(offsets[nearest])
        self.earliest, self.latest = float(times[fitting[0]]), float(times[fitting[-1]])
        if self.earliest > self._furthest:
            self._furthest, self.advanced_at = self.earliest, time
        # An arm at either end may have been there for any time.
        least = time - self.latest if fitting[-1] < len(times) - 1 else -math.inf
        most = time - self.earliest if fitting[0] > 0 else math.inf
        self._samples.append(_LagSample(time, self.earliest, least, most))
        while self._samples[0].time < time - _LAG_WINDOW:
            self._samples.popleft()
        self.lag = min(self.lag, most)
        if self.least_lag > min(seen.most_lag for seen in self._samples) + _STEADY_LAG:
            self.is_steady = False
