"""Cutting a stream into takes, live and offline alike.

Points gather from one long rest or break to the next. At each rest on the way, `Divider` looks for
a take that is complete. Any other rest is a dwell within the take.
"""

import warnings
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.live.gaps import goes_on
from esgp_ros.live.metric import Metric
from esgp_ros.live.outliers import Filtered, Observation, OutlierFilter, Reason
from esgp_ros.live.rest import RestDetector, RestSettings, without_idling
from esgp_ros.live.returns import Divider, Role
from esgp_ros.live.smooth_path import SmoothPath, moves_plain_channels_alone
from esgp_ros.settings import setting

MAX_SAMPLES = 200_000
# A slow motion is noticed only after `min_travel`, so up to this many seconds before are kept.
_LEAD = 20.0
_CHECK_SECONDS = 0.1
# Seconds of idling that are kept after a take, or resampling would lose the end of a hard stop.
_MARGIN = 0.14
# So many takes are remembered, with about so many points each.
_EARLIER_TAKES, _EARLIER_POINTS = 8, 200


@dataclass(frozen=True)
class CutSettings(RestSettings):
    max_pause: float = setting(3.0, "seconds of rest that end a take; less is a dwell", above=0)
    max_duration: float = setting(120.0, "seconds at which a motion is cut off", above=0)
    skip_returns: bool = setting(True, "leave out the way back after each take")


class Segment(NamedTuple):
    """`motion` starts at time 0, which is `began` on the stream's clock.

    `source` is the span of that clock from which it was cut, with its idling and its way back.
    """

    role: Role
    motion: Demonstration
    began: float
    source: tuple[float, float]
    reason: Reason

    @property
    def duration(self) -> float:
        return float(self.motion.times[-1])


class Segmenter:
    """Takes the outlier filter's points, and gives each segment as soon as it is certain.

    `earlier` takes show where the motion starts and ends. `times` are those of the points that are
    in no segment yet.
    """

    def __init__(
        self, space: Space, settings: CutSettings, earlier: Sequence[Demonstration] = ()
    ) -> None:
        self._earlier = _with_takes([], earlier)
        self._awaits_return = False
        self._space = space
        self._settings = settings
        self._restart()

    @property
    def has_moved(self) -> bool:
        return self._rest.has_moved and not self._is_skipping

    @property
    def is_at_rest(self) -> bool:
        return self._rest.is_at_rest

    def push(self, filtered: Filtered) -> list[Segment]:
        segments = []
        if filtered.broken and not self._bridges(filtered.accepted[0]):
            segments = self.finish(filtered.broken)
        for time, point, _ in filtered.accepted:
            segments += self._extend(time, point)
        return segments

    def pending(self, reason: Reason = Reason.END) -> list[Segment]:
        """What `finish` would give. The motion can still go on."""
        reason = Reason.REST if self.is_at_rest else reason
        return self._divide(reason, is_final=True) if self.has_moved else []

    def finish(self, reason: Reason = Reason.END) -> list[Segment]:
        """End the motion that is under way, if one is."""
        segments = self._given(self.pending(reason))
        self._restart()
        return segments

    def forget_earlier_takes(self) -> None:
        """Keep the last one alone, and only if its way back is still to come."""
        self._earlier = self._earlier[-1:] if self._awaits_return else []

    def skip_to_rest(self) -> None:
        """Pass over what remains of the present motion."""
        self._is_skipping = True

    def _restart(self) -> None:
        self.times: list[float] = []
        self._points: list[Array] = []
        self._rests: list[float] = []
        self._rest = RestDetector(self._space, self._settings, self._settings.max_pause)
        self._checked_at = self._set_off = -np.inf
        self._is_skipping = False

    def _bridges(self, new: Observation) -> bool:
        if not self.times or new.time - self.times[-1] >= self._settings.max_pause:
            return False
        if self.has_moved:
            # A hand that shows again at the start begins another take.
            tips = np.array([self._points[0], self._points[-1]])
            to_first, to_last = Metric(self._space, plain=False)(tips, new.point)
            if to_first < to_last or self._divider(0, [])[0].is_back_at_start:
                return False
        return goes_on(self.times, self._points, new, self._space, self._settings)

    def _extend(self, time: float, point: Array) -> list[Segment]:
        rest, settings, was_at_rest = self._rest, self._settings, self.is_at_rest
        rest.push(time, point)
        self.times.append(time)
        self._points.append(point)
        if rest.is_at_rest and not self.has_moved:
            self._set_off = time
        if rest.is_at_rest and not was_at_rest:
            return self._on_rest()
        if time - self._checked_at >= _CHECK_SECONDS:
            self._checked_at = time
            if rest.has_rested(settings.max_pause):
                segments = self._given(self.pending())
                # The first moments of a rest still hold the end of the move before it.
                self._settle(0.75 * settings.max_pause)
                return segments
        if not self.has_moved:
            self._forget_before(
                max(time - _LEAD, self.times[max(0, self._last - MAX_SAMPLES // 2)])
            )
            return []
        too_long = time - max(self._set_off, self.times[0]) >= settings.max_duration
        return self.finish(Reason.TOO_LONG) if too_long or self._last >= MAX_SAMPLES else []

    def _on_rest(self) -> list[Segment]:
        self._rests.append(self.times[-1] - self._settings.rest_time / 2)
        if self._is_skipping:
            self._settle(self._settings.rest_time / 2)
        if not self.has_moved:
            return []
        segments = self._given(self._divide(Reason.REST, is_final=False))
        if segments:
            self._set_off = end = segments[-1].source[1]
            if end < self.times[-1] - self._settings.rest_time:
                self._forget_before(end)
            else:
                self._settle(self._settings.rest_time / 2)
        return segments

    def _settle(self, seconds: float) -> None:
        self._rest.settle()
        self._is_skipping = False
        self._forget_before(self.times[-1] - seconds)

    def _forget_before(self, time: float) -> None:
        first = bisect_left(self.times, time)
        del self.times[:first], self._points[:first], self._rests[: bisect_left(self._rests, time)]

    def _given(self, segments: list[Segment]) -> list[Segment]:
        self._earlier = _with_takes(self._earlier, _takes(segments))
        self._awaits_return = segments[-1].role == Role.TAKE if segments else self._awaits_return
        return segments

    def _divide(self, reason: Reason, is_final: bool) -> list[Segment]:
        segments: list[Segment] = []
        first, settings = 0, self._settings
        while first == 0 or self._moves_after(first):
            divider, path = self._divider(first, _with_takes(self._earlier, _takes(segments)))
            spans = divider.at_end(self.is_at_rest) if is_final else divider.so_far()
            if not spans:
                break
            source = (self.times[first], float(path.times[spans[-1].last]))
            for role, row in spans:
                last = min(max(first + 1, bisect_left(self.times, path.times[row])), self._last)
                why = reason if last == self._last else Reason.REST
                motion, began = trimmed(*self._rows(first, last), self._space, settings)
                segments.append(Segment(role, motion, began, source, why))
                first = last
        return segments

    @property
    def _last(self) -> int:
        return len(self.times) - 1

    def _rows(self, first: int, last: int) -> tuple[Array, Array]:
        return np.array(self.times[first : last + 1]), np.array(self._points[first : last + 1])

    def _moves_after(self, first: int) -> bool:
        if self.times[-1] - self.times[first] <= self._settings.rest_time and self.is_at_rest:
            return False
        rest = RestDetector(self._space, self._settings)
        for time, point in zip(self.times[first:], self._points[first:], strict=True):
            rest.push(time, point)
            if rest.has_moved:
                return True
        return False

    def _divider(self, first: int, earlier: list[Demonstration]) -> tuple[Divider, SmoothPath]:
        times, points = self._rows(first, self._last)
        by_plain = moves_plain_channels_alone(points, self._space, self._settings.min_travel)
        path = SmoothPath(times, points, self._space, by_plain)
        rests = [time for time in self._rests if time > times[0]]
        known = [SmoothPath(m.times, m.points, self._space, by_plain).stations() for m in earlier]
        return Divider(path, rests, np.array(known), self._settings), path


def _takes(segments: list[Segment]) -> list[Demonstration]:
    return [segment.motion for segment in segments if segment.role == Role.TAKE]


def _with_takes(
    earlier: list[Demonstration], takes: Sequence[Demonstration]
) -> list[Demonstration]:
    thinned = []
    for take in takes[-_EARLIER_TAKES:]:
        rows = np.unique(np.linspace(0, len(take.times) - 1, _EARLIER_POINTS).astype(int))
        thinned.append(Demonstration(take.times[rows], take.points[rows], take.space))
    return [*earlier, *thinned][-_EARLIER_TAKES:]


def trimmed(
    times: Array, points: Array, space: Space, settings: RestSettings, small_moves: bool = False
) -> tuple[Demonstration, float]:
    """The motion without the idling around it, from time 0, and the time at which it began."""
    kept = without_idling(times, points, space, settings, small_moves)
    kept = slice(kept.start, int(np.searchsorted(times, times[kept][-1] + _MARGIN)))
    began = float(times[kept][0])
    return Demonstration(times[kept] - began, points[kept], space), began


def as_asked(segments: list[Segment], settings: CutSettings) -> list[Segment]:
    """Without `skip_returns`, every motion is a take."""
    return segments if settings.skip_returns else [s._replace(role=Role.TAKE) for s in segments]


def segment(recording: Demonstration, settings: CutSettings) -> list[Segment]:
    """`recording` as the live learner would cut it, with numbered takes. Faults give warnings."""
    outliers, segmenter = (
        OutlierFilter(recording.space, settings),
        Segmenter(recording.space, settings),
    )
    segments: list[Segment] = []
    rejected: list[str] = []
    for time, point in zip(recording.times.tolist(), recording.points, strict=True):
        filtered = outliers.push(time, point)
        rejected += filtered.rejected
        segments += segmenter.push(filtered)
    segments = as_asked(segments + segmenter.finish(), settings)
    source = recording.name or "recording"
    if rejected:
        notice = f"{source}: {len(rejected)} points were rejected; of the first, {rejected[0]}"
        warnings.warn(notice, EsgpWarning, stacklevel=2)
    takes = [index for index, one in enumerate(segments) if one.role == Role.TAKE]
    for number, index in enumerate(takes, 1):
        take, name = segments[index], f"{source}#{number}"
        if take.reason not in (Reason.REST, Reason.END):
            warnings.warn(f"{name} ended because {take.reason}", EsgpWarning, stacklevel=2)
        segments[index] = take._replace(motion=replace(take.motion, name=name))
    return segments
