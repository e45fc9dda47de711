"""When a gripper is to move along a route, and when it has finished moving."""

from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.route import Route
from esgp_ros.imitation.grips import LEAST_CHANGE, least_changes

# Metres that the arm may drift while the gripper makes one move.
_SAME_PLACE = 0.02
# A gripper has stopped once it has stayed within this share of its move for this many seconds.
_STILL_SHARE, _STILL_SECONDS = 0.02, 0.3
# The seconds that a move is given, at least and at most.
_QUICKEST, _SLOWEST = 0.3, 2.0


class GripperCommand(NamedTuple):
    """Move the joints `names` to `positions`, in `seconds`."""

    names: tuple[str, ...]
    positions: Array
    seconds: float


class Grip(NamedTuple):
    """The arm stops at `phase` for `command`. The demonstrated move was over at `until`."""

    phase: float
    until: float
    command: GripperCommand


def next_grip(route: Route, since: float, current: Array, strokes: Array) -> Grip | None:
    """The first move away from the opening `current` (g,), after the phase `since`.

    `strokes` (g,) are the ranges that the joints were taught. A gripper that changes while the arm
    travels does so in several moves.
    """
    ahead = route.phases > since
    phases, openings, travel = route.phases[ahead], route.openings[ahead], route.travel[ahead]
    threshold = least_changes(strokes)
    away = (np.abs(openings - current) / threshold).max(axis=1)
    if not (away > 1).any():
        return None
    first = int(np.argmax(away > 1))
    turned_back = np.append(np.maximum.accumulate(away[first:]) - away[first:] > 1, True)
    furthest = first + int(away[first : first + turned_back.argmax()].argmax())
    last = min(int(np.searchsorted(travel, travel[first] + _SAME_PLACE, "right")) - 1, furthest)
    target = furthest if away[furthest] - away[last] < 1 else last
    nearly = first + int(np.argmax(away[first : last + 1] >= 0.9 * away[last]))
    halfway = first + int(np.argmax(away[first : last + 1] >= 0.5 * away[last]))
    seconds = min(max(float(phases[nearly] - phases[first]), _QUICKEST), _SLOWEST)
    command = GripperCommand(route.gripper, openings[target], seconds)
    return Grip(float(phases[halfway]), float(phases[nearly]), command)


class GripperMove:
    """Waits for one command. Every `now` is in seconds.

    An action says when it has finished. A trajectory does not, so the joints are watched: the move
    is over when they have arrived, or have stopped on an object. Fingers that stall without having
    moved are jammed, unless an `unfinished` move to the same opening had brought them there.
    """

    def __init__(
        self,
        command: GripperCommand,
        now: float,
        start: Array | None,
        timeout: float,
        is_action: bool,
        unfinished: "GripperMove | None" = None,
    ) -> None:
        self.command = command
        self._began = self._moved_at = now
        self._start = self._last = start
        self._timeout, self._is_action = timeout, is_action
        self._answer: str | None = None
        self._end: Array | None = None
        self._is_stalled = False
        self._has_moved = bool(unfinished and unfinished._has_moved_towards(command))

    def answer(self, failure: str, is_stalled: bool) -> None:
        """The action has ended, with "" or with what went wrong."""
        self._answer, self._is_stalled = failure, is_stalled

    def is_over(self, now: float, measured: Array | None) -> bool:
        """Raises if the gripper has failed."""
        if self._answer:
            raise EsgpError(f"the gripper failed: {self._answer}")
        has_stopped = self._has_stopped(now, measured)
        is_jammed = self._is_stalled and self._start is not None and not self._has_moved
        if (self._answer == "" and not is_jammed) if self._is_action else has_stopped:
            self._end = measured
            return True
        if now - self._began > self.command.seconds + self._timeout:
            raise EsgpError(
                f"the gripper ({', '.join(self.command.names)}) did not finish its move in "
                f"{self._timeout:g} s; is it jammed, or its controller inactive?"
            )
        return False

    def opening(self, names: tuple[str, ...], measured: Array | None) -> Array | None:
        """`measured`, or the commanded opening while the gripper stays where this move ended.

        One that has closed on a wide object is closed, and could not obey a second command.
        """
        if measured is None or self._end is None or names != self.command.names:
            return measured
        has_stayed = np.abs(measured - self._end).max() < LEAST_CHANGE
        return self.command.positions if has_stayed else measured

    def cancelled_opening(self, route: Route) -> Array | None:
        """Where this action began, if `route` goes on from it: nearly closed is no grasp."""
        if not self._is_action or self._start is None or route.gripper != self.command.names:
            return None
        ends = np.array([self._start, self.command.positions])
        from_start, from_target = np.abs(route.openings[0] - ends).max(axis=1)
        return self._start if from_target < from_start else None

    def _has_moved_towards(self, command: GripperCommand) -> bool:
        if not self._has_moved or command.names != self.command.names:
            return False
        return bool(np.abs(command.positions - self.command.positions).max() < LEAST_CHANGE)

    def _has_stopped(self, now: float, measured: Array | None) -> bool:
        is_due = now - self._began >= self.command.seconds
        if measured is None or self._start is None or self._last is None:
            return now - self._began >= self.command.seconds + _SLOWEST / 2
        still = max(_STILL_SHARE * np.abs(self.command.positions - self._start).max(), 1e-4)
        if np.abs(measured - self._last).max() > still:
            self._last, self._moved_at, self._has_moved = measured, now, True
        left = np.abs(measured - self.command.positions).max()
        has_stalled = self._has_moved and now - self._moved_at >= _STILL_SECONDS
        return is_due and bool(left <= max(still, LEAST_CHANGE / 4) or has_stalled)
