"""Takes from a live stream, cut by rest or between a start and a stop, with their raw points."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.live.gaps import DROPOUT, VELOCITY_SECONDS, goes_on
from esgp_ros.live.metric import Metric
from esgp_ros.live.outliers import Filtered, Reason
from esgp_ros.live.rest import RestDetector, moves
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import (
    MAX_SAMPLES,
    CutSettings,
    Segment,
    Segmenter,
    as_asked,
    trimmed,
)
from esgp_ros.live.stream import Reading, Stream

_SPARE_READINGS = 64


class Recorded(NamedTuple):
    """`raw` (n, 1 + d) has the time and the point of each reading, outliers and idling too."""

    segment: Segment
    raw: Array
    is_cut: bool


class Recorder:
    """It cuts by rest until the first `start`. From then on, it records only when told to.

    `earlier` takes of the skill help to tell its way back, which may be the first thing shown.
    """

    def __init__(
        self,
        space: Space | None,
        settings: CutSettings,
        by_rest: bool = True,
        earlier: Sequence[Demonstration] = (),
    ) -> None:
        self.stream = Stream(space, settings)
        self.by_rest = by_rest
        self.is_started = False
        self._settings = settings
        self._earlier = earlier
        self._segmenter: Segmenter | None = None
        self._stretches: list[_Stretch] = []
        self._readings: list[Reading] = []

    @property
    def is_recording(self) -> bool:
        return self.is_started or bool(self._segmenter and self._segmenter.has_moved)

    @property
    def is_moving(self) -> bool:
        """Whether a motion that is cut by rest is under way, and not in a dwell."""
        return bool(self._segmenter and self.is_recording and not self._segmenter.is_at_rest)

    def observe(self, reading: Reading) -> list[Recorded]:
        filtered = self.stream.push(reading)
        if not (self.is_started or self.by_rest):
            return []
        self._readings.append(reading)
        space = self.stream.wanted
        if space is None or not filtered.accepted:
            del self._readings[:-MAX_SAMPLES]
            return []
        if self.is_started:
            return self._extend_take(filtered, space)
        segmenter = self._segmenter or Segmenter(space, self._settings, self._earlier)
        self._segmenter = segmenter
        recorded = self._with_raw(segmenter.push(filtered))
        if filtered.broken or len(self._readings) > 2 * len(segmenter.times) + _SPARE_READINGS:
            oldest = segmenter.times[0] if segmenter.times else np.inf
            self._readings = self._between(oldest, reading.time)
        return recorded

    def pending(self) -> list[Recorded]:
        """What `stop` would give of a motion that is cut by rest. It can still go on."""
        return self._with_raw(self._segmenter.pending()) if self._segmenter else []

    def start(self) -> None:
        if self.is_started:
            raise EsgpError("a demonstration is already being recorded; stop or discard it first")
        self.stream.restart()
        self._segmenter, self._readings = None, []
        self.is_started, self.by_rest = True, False

    def stop(self, reason: Reason = Reason.END) -> list[Recorded]:
        """End whatever is being recorded."""
        if self._segmenter:
            return self._with_raw(self._segmenter.finish(reason))
        stretches, self._stretches, self.is_started = self._stretches, [], False
        readings, self._readings = self._readings, []
        if not stretches:
            return []
        moved = [stretch for stretch in stretches if stretch.rest.has_moved]
        moved = moved or [stretch for stretch in stretches if stretch.moves]
        if not moved:
            segment = stretches[-1].segment(Role.MOTIONLESS, reason)
        else:
            role = Role.INCOMPLETE if len(moved) > 1 or moved[0].broke_off else Role.TAKE
            segment = moved[0].segment(role, moved[0].ended_by or reason)
        return [Recorded(segment, _table(readings, segment.motion.space), is_cut=False)]

    def forget_earlier_takes(self) -> None:
        """Another skill follows, to which only the way back from the last take belongs."""
        self._earlier = ()
        if self._segmenter:
            self._segmenter.forget_earlier_takes()

    def skip_to_rest(self) -> None:
        if self._segmenter:
            self._segmenter.skip_to_rest()

    def _extend_take(self, filtered: Filtered, space: Space) -> list[Recorded]:
        stretches = self._stretches
        if not stretches or (filtered.broken and not stretches[-1].goes_on(filtered)):
            if stretches:
                stretches[-1].ended_by = filtered.broken
            stretches.append(_Stretch(space, self._settings))
        stretches[-1].extend(filtered)
        too_long = stretches[-1].duration >= self._settings.max_duration
        return self.stop(Reason.TOO_LONG) if too_long or len(self._readings) >= MAX_SAMPLES else []

    def _between(self, first: float, last: float) -> list[Reading]:
        return [reading for reading in self._readings if first <= reading.time <= last]

    def _with_raw(self, segments: list[Segment]) -> list[Recorded]:
        return [
            Recorded(one, _table(self._between(*one.source), one.motion.space), is_cut=True)
            for one in as_asked(segments, self._settings)
        ]


class _Stretch:
    """Points between a start and a stop, with no break among them that hides much."""

    def __init__(self, space: Space, settings: CutSettings) -> None:
        self.rest = RestDetector(space, settings)
        self.ended_by: Reason | None = None
        self._space = space
        self._settings = settings
        self._times: list[float] = []
        self._points: list[Array] = []
        self._set_off = 0.0

    @property
    def duration(self) -> float:
        """Seconds since the motion began."""
        return self._times[-1] - self._set_off

    @property
    def moves(self) -> bool:
        """Whether anything does, if by less than `min_travel`."""
        return moves(Demonstration(self._times, self._points, self._space), self._settings)

    @property
    def broke_off(self) -> bool:
        """Whether a gap or a jump ended it in the middle of a move."""
        earlier = max(0, bisect_left(self._times, self._times[-1] - VELOCITY_SECONDS) - 1)
        step = Metric(self._space, plain=False)(self._points[-1], self._points[earlier])
        return self.ended_by in (Reason.GAP, Reason.JUMP) and bool(
            step > self._settings.rest_radius
        )

    def extend(self, filtered: Filtered) -> None:
        for time, point, _ in filtered.accepted:
            if not self.rest.has_moved:
                self.rest.push(time, point)
                self._set_off = time if self.rest.is_at_rest or not self._times else self._set_off
            self._times.append(time)
            self._points.append(point)

    def goes_on(self, filtered: Filtered) -> bool:
        new, settings = filtered.accepted[0], self._settings
        is_dropout = settings.max_gap < new.time - self._times[-1] <= DROPOUT * settings.max_gap
        if is_dropout and self.rest.has_moved:
            return True
        return goes_on(self._times, self._points, new, self._space, settings)

    def segment(self, role: Role, reason: Reason) -> Segment:
        times, points = np.array(self._times), np.array(self._points)
        motion, began = trimmed(times, points, self._space, self._settings, small_moves=True)
        return Segment(role, motion, began, (times[0], times[-1]), reason)


def _table(readings: Sequence[Reading], space: Space) -> Array:
    # Before the stream's space is fixed, a stray reading may be in another.
    alike = [reading for reading in readings if reading.space == readings[-1].space]
    rows = [[reading.time, *reading.matched_to(space).point.tolist()] for reading in alike]
    return np.reshape(rows, (-1, 1 + len(space.names)))
