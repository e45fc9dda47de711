"""Cutting a stream into motions by rest and movement, live and offline alike."""

import warnings
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.live.metric import Metric
from esgp_ros.live.outliers import (
    Filtered,
    Observation,
    OutlierFilter,
    Reason,
)
from esgp_ros.live.rest import RestSettings
from esgp_ros.settings import setting

MAX_SAMPLES = 200_000
# A motion is noticed only after `min_travel`, so this many seconds before that are kept.
_LEAD = 2.0
# Stillness is judged on about this many points, whatever the input's rate.
_WINDOW_POINTS = 32
# The share of `rest_radius` by which a resting hand may drift in half of `rest_time`.
_CREEP = 0.15


@dataclass(frozen=True)
class CutSettings(RestSettings):
    max_duration: float = setting(120.0, "seconds at which a motion is cut off", above=0)
    skip_returns: bool = setting(False, "leave out the way back after each motion")


class Episode(NamedTuple):
    demonstration: Demonstration
    reason: Reason


class Stretch:
    """Unbroken points, and what they say of rest and movement."""

    def __init__(self, space: Space, settings: RestSettings) -> None:
        self.times: list[float] = []
        self.points: list[Array] = []
        self.has_moved = False
        self._space = space
        self._settings = settings
        self._distance = Metric(space)

    @property
    def duration(self) -> float:
        return self.times[-1] - self.times[0] if self.times else 0.0

    def append(self, time: float, point: Array) -> None:
        self.times.append(time)
        self.points.append(point)
        if not self.has_moved:
            self.has_moved = bool(self._distance(point, self.points[0]) > self._settings.min_travel)

    def forget_old(self) -> None:
        """Keep just enough to judge rest, and to find where a motion began."""
        self._keep_last(max(_LEAD, self._settings.rest_time))

    def settle(self) -> None:
        """Take the present place as the rest from which the next motion leaves."""
        self._keep_last(self._settings.rest_time)
        self.has_moved = False

    def since_onset(self) -> list[Observation]:
        first = self._onset(np.array(self.times) - self.times[0], np.array(self.points))
        return list(map(Observation, self.times[first:], self.points[first:]))

    def is_at_rest(self) -> bool:
        """Whether the last `rest_time` was spent within `rest_radius`, and not in creeping."""
        if self.duration < self._settings.rest_time - 1e-6:
            return False
        return self._rest(self.points[self._index_before(self._settings.rest_time) :]) is not None

    def trimmed(self) -> Demonstration:
        """The motion, less the rest before and after it."""
        times, points = np.array(self.times), np.array(self.points)
        first = self._onset(times - times[0], points)
        last = len(times) - self._onset(times[-1] - times[::-1], points[::-1])
        kept = slice(first, last) if last - first > 2 else slice(None)
        return Demonstration(times[kept] - times[kept][0], points[kept], self._space)

    def _keep_last(self, seconds: float) -> None:
        first = max(self._index_before(seconds), len(self.times) - MAX_SAMPLES // 2)
        del self.times[:first], self.points[:first]

    def _index_before(self, seconds: float) -> int:
        return max(0, bisect_right(self.times, self.times[-1] - seconds + 1e-6) - 1)

    def _rest(self, points: list[Array]) -> tuple[Array, float] | None:
        """The place at which `points` rest and their usual distance from it, if they do rest."""
        window = np.array(points[:: -max(1, len(points) // _WINDOW_POINTS)])
        centre = np.median(window, axis=0)
        for columns in self._space.quaternions:
            centre[columns] = window[len(window) // 2, columns]
        distances = np.sort(self._distance(window, centre))
        # A tenth may stray, as they will with a noisy tracker.
        if distances[-1 - len(window) // 10] > self._settings.rest_radius:
            return None
        # People creep up on a goal. Unlike noise, that parts the window's halves.
        half = len(window) // 2
        if half > 1:
            drift = np.median(self._distance(window[:half], window[-half:]))
            jitter = np.median(self._distance(window[1:], window[:-1]))
            if drift > _CREEP * self._settings.rest_radius + 1.25 * jitter:
                return None
        return centre, float(distances[half])

    def _onset(self, times: Array, points: Array) -> int:
        """The last point of the rest with which `points` begin, or 0 if they begin in motion."""
        rest = self._rest(list(points[times <= self._settings.rest_time + 1e-6]))
        if rest is None:
            return 0
        centre, noise = rest
        distances = self._distance(points, centre)
        departure = int(np.argmax(distances > self._settings.min_travel))
        near = np.flatnonzero(
            distances[:departure] <= max(1.5 * noise, self._settings.rest_radius / 20)
        )
        return int(near[-1]) if len(near) else 0


class Cutter:
    """Takes the gate's verdicts, and gives each motion as soon as it has ended."""

    def __init__(self, space: Space, settings: CutSettings) -> None:
        self._space = space
        self._settings = settings
        self._stretch = Stretch(space, settings)
        self._previous: Demonstration | None = None

    @property
    def is_moving(self) -> bool:
        return self._stretch.has_moved

    def push(self, verdict: Filtered) -> list[Episode]:
        episodes = self.finish(verdict.broken) if verdict.broken else []
        for time, point, _ in verdict.accepted:
            stretch = self._stretch
            stretch.append(time, point)
            if not stretch.has_moved:
                stretch.forget_old()
            elif stretch.is_at_rest():
                episodes += self.finish(Reason.REST)
                self._stretch = stretch
                stretch.settle()
            elif is_too_long(stretch, self._settings):
                episodes += self.finish(Reason.TOO_LONG)
        return episodes

    def finish(self, reason: Reason = Reason.END) -> list[Episode]:
        """End the motion that is under way, if one is."""
        stretch, self._stretch = self._stretch, Stretch(self._space, self._settings)
        if not stretch.has_moved:
            return []
        motion = stretch.trimmed()
        if self._settings.skip_returns and self._is_return(motion):
            self._previous = None
            return []
        self._previous = motion
        return [Episode(motion, reason)]

    def _is_return(self, motion: Demonstration) -> bool:
        """Whether `motion` leaves from the last one's end, and makes for that one's start."""
        if self._previous is None:
            return False
        distance, (start, end) = Metric(self._space), self._previous.points[[0, -1]]
        span = distance(start, end)
        return bool(
            span > self._settings.min_travel
            and distance(motion.points[0], end) < span / 4
            and distance(motion.points[-1], start) < span
        )


def is_too_long(stretch: Stretch, settings: CutSettings) -> bool:
    return stretch.duration >= settings.max_duration or len(stretch.times) >= MAX_SAMPLES


def cut(recording: Demonstration, settings: CutSettings) -> list[Demonstration]:
    """The motions in `recording`, as the live learner would cut them. Faults give warnings."""
    gate, cutter = OutlierFilter(recording.space, settings), Cutter(recording.space, settings)
    episodes: list[Episode] = []
    rejected: list[str] = []
    for time, point in zip(recording.times.tolist(), recording.points, strict=True):
        verdict = gate.push(time, point)
        rejected += verdict.rejected
        episodes += cutter.push(verdict)
    episodes += cutter.finish()
    source = recording.name or "recording"
    if rejected:
        notice = f"{source}: {len(rejected)} points were rejected; of the first, {rejected[0]}"
        warnings.warn(notice, EsgpWarning, stacklevel=2)
    motions = []
    for number, (motion, reason) in enumerate(episodes, 1):
        name = f"{source}#{number}"
        if reason not in (Reason.REST, Reason.END):
            warnings.warn(f"{name} ended because {reason}", EsgpWarning, stacklevel=2)
        motions.append(Demonstration(motion.times, motion.points, motion.space, name))
    return motions
