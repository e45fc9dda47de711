"""The check that every observed point passes: spikes are rejected, and breaks are named.

A point that does not follow from the last good one, in time or in space, is held as a suspect.
If the stream returns to its course, the suspect was a fault. If enough suspects agree with each
other, the stream has really moved on, and they begin a new stretch. Joints are unwrapped.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import angles, quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.plausibility import MAX_GAP
from esgp_ros.live.metric import Metric
from esgp_ros.settings import Settings, setting

# Metres that noise may add to a step, however short the time between two points.
_NOISE_ALLOWANCE = 0.03
# Metres from which no hand gets to the very origin in one step.
_FAR_FROM_ZERO = 0.15
_SUSPECTS_FOR_A_BREAK = 3
_LARGEST_VALUE = 1e9


@dataclass(frozen=True)
class OutlierSettings(Settings):
    max_gap: float = setting(MAX_GAP, "seconds with no point that end a motion", above=0)
    max_speed: float = setting(4.0, "m/s; a faster step is a spike and is rejected", above=0)


class Reason(str, Enum):
    """Why a motion ended."""

    REST = "it came to rest"
    GAP = "the points stopped for too long"
    JUMP = "the points jumped elsewhere"
    REWIND = "the stamps jumped back"
    TOO_LONG = "it reached the limit on length"
    END = "the input ended"

    def __str__(self) -> str:
        return self.value


class Observation(NamedTuple):
    time: float
    point: Array
    covariance: Array | None = None


class Filtered(NamedTuple):
    """`accepted` points are good. If `broken` is set, they do not continue the earlier ones."""

    accepted: list[Observation]
    broken: Reason | None = None
    rejected: tuple[str, ...] = ()


class OutlierFilter:
    """Takes points as they come. A stretch's first point waits for a second that bears it out."""

    def __init__(self, space: Space, settings: OutlierSettings) -> None:
        self._space = space
        self._settings = settings
        # A plain channel has no known unit, and a gripper may well snap from 0 to 1.
        self._distance = Metric(space, plain=False)
        positions = space.columns(Kind.POSITION)
        self._positions = np.array(positions[: len(positions) // 3 * 3], dtype=int).reshape(-1, 3)
        self._last: Observation | None = None
        self._suspects: list[Observation] = []

    def push(self, time: float, point: ArrayLike, covariance: Array | None = None) -> Filtered:
        """Raises `EsgpError`, and changes nothing, for a point that is malformed in itself."""
        new = Observation(float(finite_array(time, "a time", ())), self._checked(point), covariance)
        if earlier := self._last or next(iter(self._suspects), None):
            new = new._replace(point=angles.unwrapped_to(new.point, earlier.point, self._space))
        if self._last is None:
            return self._begin(new)
        if self._is_lost(self._last, new):
            return Filtered([], rejected=("it is all zeros, as a sensor gives when it is lost",))
        if self._follows(self._last, new) and not self._sides_with_suspects(self._last, new):
            faults = self._dismiss(self._suspects, self._last)
            self._last, self._suspects = new, []
            return Filtered([new], rejected=faults)
        faults = ()
        if self._suspects and not self._follows(self._suspects[-1], new):
            faults, self._suspects = self._dismiss(self._suspects, self._last), []
        self._suspects.append(new)
        if len(self._suspects) < _SUSPECTS_FOR_A_BREAK:
            return Filtered([], rejected=faults)
        verdict = Filtered(self._suspects, self._break(self._last, self._suspects[0]))
        self._last, self._suspects = new, []
        return verdict

    def _checked(self, point: ArrayLike) -> Array:
        checked = finite_array(point, "a point", (len(self._space.names),))
        if np.abs(checked).max() > _LARGEST_VALUE:
            raise EsgpError(f"a point holds a value beyond {_LARGEST_VALUE:g}")
        for columns in self._space.quaternions:
            quaternions.normalized(checked[columns])
        return checked

    def _is_lost(self, last: Observation, new: Observation) -> bool:
        """Whether a position has jumped to exactly zero."""
        zero = ~new.point[self._positions].any(axis=1)
        if not zero.any() or new.time <= last.time:
            return False
        return bool(
            np.linalg.norm(last.point[self._positions][zero], axis=1).max() > _FAR_FROM_ZERO
        )

    def _begin(self, new: Observation) -> Filtered:
        for first in reversed(self._suspects):
            if self._follows(first, new):
                others = [suspect for suspect in self._suspects if suspect is not first]
                self._last, self._suspects = new, []
                return Filtered([first, new], rejected=self._dismiss(others, first))
        dropped, self._suspects = self._suspects[:-1], [*self._suspects[-1:], new]
        return Filtered([], rejected=self._dismiss(dropped, new))

    def _follows(self, earlier: Observation, later: Observation) -> bool:
        elapsed = later.time - earlier.time
        reach = self._settings.max_speed * elapsed + _NOISE_ALLOWANCE
        in_time = 0 < elapsed <= self._settings.max_gap
        return in_time and bool(self._distance(later.point, earlier.point) <= reach)

    def _sides_with_suspects(self, last: Observation, new: Observation) -> bool:
        """Time widens the reach from the last good point, until a jump would pass for a step."""
        if not self._suspects or not self._follows(self._suspects[-1], new):
            return False
        suspect = self._suspects[-1]
        nearer = self._distance(new.point, suspect.point) < self._distance(new.point, last.point)
        return suspect.time > last.time and bool(nearer)

    def _break(self, last: Observation, new: Observation) -> Reason:
        if new.time <= last.time:
            return Reason.REWIND
        return Reason.GAP if new.time - last.time > self._settings.max_gap else Reason.JUMP

    def _dismiss(self, suspects: list[Observation], good: Observation) -> tuple[str, ...]:
        return tuple(self._fault(suspect, good) for suspect in suspects)

    def _fault(self, suspect: Observation, good: Observation) -> str:
        if suspect.time == good.time:
            return "its stamp is repeated; does the publisher fill in the stamps?"
        if self._follows(suspect, good) or abs(suspect.time - good.time) > self._settings.max_gap:
            return f"its stamp is {suspect.time - good.time:+.3g} s from its neighbour's"
        return f"it is a spike of {self._distance(suspect.point, good.point):.3g} m (see max_speed)"
