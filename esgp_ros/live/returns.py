"""Telling a take from the way back to its start, by where the hand goes.

A dwell can last as long as the rest between two takes, so time alone cannot tell them apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from esgp_ros.arrays import Array
from esgp_ros.live.rest import RestSettings
from esgp_ros.live.smooth_path import SLOW, SmoothPath, Stop, likeness


@dataclass(frozen=True)
class _Thresholds:
    """The thresholds, as ratios, so that they serve motions of any size and pace."""

    arrived: float = 0.03  # of a motion's extent: the very place
    near: float = 0.2  # of its extent: the same place
    far: float = 0.35  # of its extent: another place
    back: float = 0.85  # of the way from a take's start to its end: the next take may start there
    alike: float = 0.6  # of a perfect `likeness`: the same motion, from another start
    repeated: float = 0.6  # of a path's extent: a loop that is a whole take, not a part of one
    dwell: float = 0.42  # of the next leg's time: a stop that is more than the turn of a corner
    switched: float = 0.7  # of a plain channel's range: a gripper that has opened or closed
    direct: float = 1.6  # of the straight distance: a leg that makes for its end
    wandering: float = 3.0  # of the straight distance: a motion that makes for nowhere


_SHARES = _Thresholds()


class Role(str, Enum):
    TAKE = "a take"
    RETURN = "the way back"
    APPROACH = "a move to the start"
    INCOMPLETE = "a take of which a gap or a jump hides a part"
    MOTIONLESS = "a take in which nothing moves"

    def __str__(self) -> str:
        return self.value


class Span(NamedTuple):
    """It runs from the end of the span before it to the path's row `last`."""

    role: Role
    last: int


class Divider:
    """Divides a path that has just come to rest or ended.

    Args:
        rests: a time within each of the path's rests.
        earlier: the stations (m, 32, k) of the takes before it, in order. There may be none.
    """

    def __init__(
        self,
        path: SmoothPath,
        rests: Sequence[float],
        earlier: Array,
        settings: RestSettings,
    ) -> None:
        self._path = path
        self._rests = [path.row(time) for time in rests]
        self._earlier = earlier
        self._settings = settings
        self._from_start = path.distances(path.places[0])
        self._extent = float(self._from_start.max())
        self._leaving = int(np.argmax(self._from_start > _SHARES.arrived * self._extent))

    @property
    def is_back_at_start(self) -> bool:
        near = max(_SHARES.near * self._extent, self._settings.min_travel / 2)
        return bool(self._from_start[-1] <= near < self._extent)

    def so_far(self) -> list[Span]:
        """The spans that are certain, though the motion may go on."""
        spans = self._return_after_a_take(_SHARES.back) or self._entry()
        if spans := spans or self._before_a_known_motion():
            return spans
        if self.is_back_at_start and not self._plain_differs(self._leaving, self._path.last):
            return self._take_and_return(self._path.last)
        return self._repetition()

    def at_end(self, is_at_rest: bool) -> list[Span]:
        """At least one span, since the motion will not go on."""
        last = self._path.last
        if spans := self.so_far() or ([] if is_at_rest else self._return_after_a_take(1.0)):
            return spans
        if len(self._earlier) and not self._is_at_an_end(last):
            spans = self._take_and_return(last)
            if len(spans) == 2 and self._is_return(spans[0].last, last, _SHARES.back):
                return spans
        return [Span(Role.TAKE, last)]

    def _is_at_an_end(self, row: int) -> bool:
        return len(self._spans_ending_at(row)) > 0

    def _spans_ending_at(self, row: int) -> Array:
        """The distance from start to end of each earlier take that ended about here."""
        starts, ends = self._earlier[:, 0], self._earlier[:, -1]
        spans = np.linalg.norm(ends - starts, axis=1)
        apart = np.linalg.norm(ends - self._path.places[row], axis=1)
        here: Array = spans[(spans > self._settings.min_travel) & (apart < _SHARES.far * spans)]
        return here

    def _is_return(self, first: int, last: int, back: float) -> bool:
        """Whether these rows lead from where a take ended towards where one started."""
        before, after = (
            np.linalg.norm(self._earlier[:, 0] - self._path.places[row], axis=1)
            for row in (first, last)
        )
        gained = np.max(before - after) > (1 - back) * self._spans_ending_at(first)
        return bool(gained.any()) and self._path.detour(first, last) < _SHARES.wandering

    def _return_after_a_take(self, back: float) -> list[Span]:
        if not len(self._earlier):
            return []
        path, (start, end) = self._path, self._earlier[-1, [0, -1]]
        to_start, span = path.distances(start), np.linalg.norm(end - start)
        if self._is_return(0, path.last, back):
            return [Span(Role.RETURN, path.last)]
        # The next take may follow the way back with no rest between them.
        turn = int(to_start.argmin())
        if to_start[turn] < _SHARES.far * span and self._is_return(0, turn, back):
            return [Span(Role.RETURN, turn)]
        arrives = to_start[-1] < _SHARES.near * span < to_start[0]
        if arrives and path.detour(0, path.last) < _SHARES.direct:
            return [Span(Role.APPROACH, path.last)]
        return []

    def _entry(self) -> list[Span]:
        """A hand that comes into view in motion, and soon rests, begins its take only there."""
        if not self._rests:
            return []
        path, rest = self._path, self._rests[0]
        speeds = path.speeds[: rest + 1]
        is_under_way = speeds[0] > SLOW * speeds.max()
        is_short = self._settings.rest_radius < self._from_start[rest] < _SHARES.far * self._extent
        if is_under_way and is_short and path.detour(0, rest) < _SHARES.direct:
            return [] if self._plain_differs(0, rest) else [Span(Role.APPROACH, rest)]
        return []

    def _before_a_known_motion(self) -> list[Span]:
        """If the path since a rest is like an earlier take, unlike the whole, one began there."""
        path = self._path
        if not len(self._earlier) or not self._is_at_an_end(path.last):
            return []
        rows = [0, *(row for row in self._rests if row > self._leaving)]
        scores = likeness(np.array([path.stations(row) for row in rows]), self._earlier).max(axis=1)
        if not scores[0] < _SHARES.alike < scores.max():
            return []
        start = rows[int(scores.argmax())]
        if self._is_at_an_end(0) and path.detour(0, start) < _SHARES.wandering:
            return [Span(Role.RETURN, start)]
        return self._take_and_return(start)

    def _repetition(self) -> list[Span]:
        """Starts vary. If the hand rests where it rested before, another take began in between."""
        path = self._path
        from_end = path.distances(path.places[-1])
        for earlier in reversed(self._rests):
            loop = from_end[earlier:].max()
            if (
                loop < max(_SHARES.near * self._extent, self._settings.min_travel)
                or from_end[earlier] > _SHARES.far * loop
                or path.detour(0, earlier) > _SHARES.wandering
                or self._plain_differs(earlier, path.last)
            ):
                continue
            rows = np.arange(earlier, path.last)
            slow = path.speeds[rows] < SLOW * path.speeds[rows].max()
            turns = rows[slow & (from_end[rows] > loop / 2)]
            if len(turns) == 0:
                continue
            start = int(turns[self._from_start[turns].argmin()])
            if approach := self._approach(start, earlier, loop):
                return approach
            went_back = self._from_start[start] < _SHARES.back * self._from_start[earlier]
            if went_back and loop >= _SHARES.repeated * self._extent:
                return self._take_and_return(start)
        return []

    def _approach(self, start: int, end: int, size: float) -> list[Span]:
        """If the hand first came from elsewhere to rest at `start`, the take began only there."""
        to_start = self._path.distances(self._path.places[start])
        near = _SHARES.near * size
        arrivals = [row for row in self._rests if row < end and to_start[row] < near < to_start[0]]
        return [Span(Role.APPROACH, arrivals[0])] if arrivals else []

    def _take_and_return(self, end: int) -> list[Span]:
        turn = self._turn_for_home(end)
        if turn is None or self._is_carrying(end):
            return [Span(Role.TAKE, end)]
        return [Span(Role.TAKE, turn), Span(Role.RETURN, end)]

    def _turn_for_home(self, end: int) -> int | None:
        """The row at which the way back to row `end` sets off, or None for a closed figure."""
        path = self._path
        remoteness = path.distances(path.places[end])[: end + 1]
        remoteness /= max(remoteness.max(), 1e-9)
        set_off = int(np.argmax(self._from_start > _SHARES.near * self._extent))
        stops = [
            stop
            for stop in path.stops_before(end, self._settings.rest_radius)
            if stop.departure > set_off
        ]
        arrival = int(np.flatnonzero(remoteness > _SHARES.arrived).max(initial=0))
        ends = [stop.first for stop in stops[1:]] + [arrival]
        dwells = [
            stop
            for stop, leg_end in zip(stops, ends, strict=False)
            if remoteness[stop.departure] > _SHARES.near and self._is_dwell(stop, leg_end)
        ]
        turns = [stop.departure for stop in stops if remoteness[stop.departure] > _SHARES.far]
        if not dwells and not turns:
            return None
        turn = max([stop.departure for stop in dwells] + turns)
        passes = np.sum(np.diff((remoteness[:turn] < _SHARES.near).astype(int)) > 0)
        if passes > 1 and turn not in [stop.departure for stop in dwells if self._is_rest(stop)]:
            # A rhythm's last stroke is no way back.
            return None
        if dwells and self._is_rest(dwells[-1]) and self._retraces(dwells[-1].departure, end):
            turn = dwells[-1].departure
        elif not dwells:
            # With no dwell at all, only a plain there-and-back has a way back.
            detour = max(path.detour(0, turn), path.detour(turn, end))
            if remoteness[turn] < _SHARES.back or detour > _SHARES.direct:
                return None
        return turn if path.detour(turn, end) < _SHARES.wandering else None

    def _is_dwell(self, stop: Stop, leg_end: int) -> bool:
        is_long = stop.last - stop.first >= _SHARES.dwell * (leg_end - stop.last)
        return is_long or self._is_rest(stop)

    def _is_rest(self, stop: Stop) -> bool:
        return any(stop.first <= row <= stop.last for row in self._rests)

    def _retraces(self, turn: int, end: int) -> bool:
        """Whether the hand goes nowhere new after `turn`, and leaves the gripper alone."""
        places = self._path.places
        distances, _ = KDTree(places[: turn + 1]).query(places[turn : end + 1])
        return bool(distances.max() <= self._settings.rest_radius) and not self._plain_differs(
            turn, end
        )

    def _is_carrying(self, end: int) -> bool:
        """Whether the hand gets to row `end` with a gripper that is not as it was on leaving."""
        remaining = self._path.distances(self._path.places[end])[: end + 1]
        arrival = np.flatnonzero(remaining > _SHARES.arrived * self._extent).max(initial=0)
        return self._plain_differs(self._leaving, int(arrival))

    def _plain_differs(self, one: int, other: int) -> bool:
        """A channel that differs by most of its range has been switched. Noise does not do that."""
        plain = self._path.plain
        least = np.maximum(_SHARES.switched * np.ptp(plain, axis=0), self._settings.rest_radius)
        return bool((np.abs(plain[one] - plain[other]) > least).any())
