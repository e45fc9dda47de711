"""A skill with two parts: the partner's, which is observed, and the robot's."""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.geometry import angles
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.remaining_plan import shifted
from esgp_ros.live.stream import Reading

# The marker under which the learner records a partner's channels.
PARTNER = "partner"
# Readings that may wait for the other stream: a minute of joint states at 1 kHz.
_DEPTH = 60_000
# Seconds of a partner's points that no delay of the robot's explains.
_LONGEST_WAIT = 5.0
_UNPAIRED = "the robot has no point at the stamp of the partner's; is it heard, and on one clock?"


class Parts(NamedTuple):
    robot: Space
    partner: Space


@lru_cache(maxsize=16)
def parts_of(space: Space, observed: Sequence[str]) -> Parts:
    """`observed` names the partner's markers or channels."""
    seen = space.channels(observed)
    return Parts(space.only([name for name in space.names if name not in seen]), space.only(seen))


@lru_cache(maxsize=16)
def as_sensed(part: Space) -> Space:
    """As a source of its own names it: `person.x` is then `x`."""
    markers = {part.names[at].partition(".")[0] for at in part.columns(Kind.POSITION)}
    prefix = f"{markers.pop()}." if len(markers) == 1 else ""
    return replace(part, names=tuple(name.removeprefix(prefix) for name in part.names))


def as_part(reading: Reading, part: Space) -> Reading:
    """A source's reading, under the names of `part`."""
    is_named = reading.space.names == part.names
    reading = reading.matched_to(part if is_named else as_sensed(part))
    return reading._replace(space=replace(reading.space, names=part.names))


class Pairing:
    """Gives each point of the partner's, with the robot's at the same stamp beside it.

    The robot's is interpolated, over `max_gap` seconds at most.
    """

    def __init__(self, max_gap: float) -> None:
        self._max_gap = max_gap
        self._robot: deque[Reading] = deque(maxlen=_DEPTH)
        self._partner: deque[Reading] = deque(maxlen=_DEPTH)

    def add_robot(self, reading: Reading) -> None:
        finite_array(reading.point, "a point", (None,))
        if self._robot and reading.time < self._robot[-1].time:
            self._robot.clear()
        self._robot.append(reading)

    def add_partner(self, reading: Reading) -> None:
        if self._partner and reading.time < self._partner[-1].time:
            self._partner.clear()
        self._partner.append(reading)

    def pairs(self, wanted: Parts | None) -> Iterator[Reading]:
        """Those that are complete. Warns of a point of the partner's that has no match."""
        robot, waiting = self._robot, self._partner
        while waiting:
            time = waiting[0].time
            while len(robot) > 1 and robot[1].time <= time:
                robot.popleft()
            if (not robot or robot[-1].time < time) and waiting[-1].time - time < _LONGEST_WAIT:
                return
            partner = waiting.popleft()
            if own := self._robot_at(time):
                yield _joined(own, partner, wanted)
            else:
                warnings.warn(_UNPAIRED, EsgpWarning, stacklevel=2)

    def _robot_at(self, time: float) -> Reading | None:
        if self._robot and self._robot[0].time == time:
            return self._robot[0]
        if len(self._robot) < 2:
            return None
        before, after = self._robot[0], self._robot[1]
        is_near = before.time < time < after.time <= before.time + self._max_gap
        if not is_near or before.space != after.space:
            return None
        share = np.array([(time - before.time) / (after.time - before.time)])
        later = angles.unwrapped_to(after.point, before.point, before.space)
        [point] = shifted(before.point[None], later, before.point, share, before.space)
        return Reading(time, point, before.space)


def _joined(robot: Reading, partner: Reading, wanted: Parts | None) -> Reading:
    if wanted:
        robot, partner = as_part(robot, wanted.robot), as_part(partner, wanted.partner)
    theirs = [name if wanted else f"{PARTNER}.{name}" for name in partner.space.names]
    if robot.space.frame not in ("", partner.space.frame) and partner.space.frame:
        raise EsgpError(
            f"the partner is in frame {partner.space.frame!r}, but the robot in "
            f"{robot.space.frame!r}; set the parameter frame"
        )
    kinds, frame = robot.space.kinds + partner.space.kinds, robot.space.frame or partner.space.frame
    space = Space((*robot.space.names, *theirs), kinds, frame)
    return Reading(partner.time, np.append(robot.point, partner.point), space)
