"""The robot's joints as they were last measured, and whether those readings can be trusted."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain, Joint
from esgp_ros.execution.settings import ExecutorSettings

# Radians by which two readings may differ, however close their stamps.
_NOISE = 0.05
# In rad/s, for a joint whose URDF gives no speed.
_FASTEST = 10.0
# Seconds for which readings are in doubt after a bad one, and after a second one soon after it:
# a rival publisher may be slow.
_DOUBT, _LASTING_DOUBT = 0.25, 2.0


class _Measurement(NamedTuple):
    position: float
    stamp: int
    heard_at: float


class JointStates:
    """Gathers the chain's joints by name, from any number of publishers."""

    def __init__(
        self, chain: Chain, settings: ExecutorSettings, steady_clock: Callable[[], float]
    ) -> None:
        unknown = [name for name in settings.joints if name not in chain.names]
        if unknown:
            raise EsgpError(
                f"the chain has no joint {unknown[0]!r}; its joints are {', '.join(chain.names)}"
            )
        self.driven = tuple(
            name for name in chain.names if name in (settings.joints or chain.names)
        )
        self._chain = chain
        self._joints = {joint.name: joint for joint in chain.joints}
        self._wraps = np.array([self._joints[name].is_continuous for name in self.driven])
        self._settings = settings
        self._steady_clock = steady_clock
        self._latest = dict.fromkeys(chain.names, _Measurement(0.0, 0, -math.inf))
        self._others: dict[str, float] = {}
        self._fault, self._fault_at, self._doubted_until = "", -math.inf, -math.inf

    @property
    def stamp(self) -> int:
        """Of the oldest reading among the driven joints."""
        return min(self._latest[name].stamp for name in self.driven)

    @property
    def chain(self) -> Chain:
        """The driven joints, with the others locked where they now are."""
        others = {name: at.position for name, at in self._latest.items() if name not in self.driven}
        return self._chain.locked(others) if others else self._chain

    @property
    def is_silent(self) -> bool:
        return bool(self._silent())

    def positions(self, near: Array | None = None) -> Array:
        """Of the driven joints. A continuous one is given in the turn that is nearest `near`."""
        positions = np.array([self._latest[name].position for name in self.driven])
        if near is not None:
            positions += self._wraps * math.tau * np.round((near - positions) / math.tau)
        return positions

    def others(self, names: Sequence[str]) -> Array | None:
        """The positions of joints outside the chain, such as a gripper's, if all are known."""
        is_heard = all(name in self._others for name in names)
        return np.array([self._others[name] for name in names]) if is_heard else None

    def observe(
        self, names: Sequence[str], positions: Sequence[float], stamp: int, now: int
    ) -> None:
        """Raises for a reading that is dropped. `stamp` and `now` are in nanoseconds."""
        heard_at = self._steady_clock()
        given = dict(zip(names, positions, strict=False))
        own = [(self._joints[name], at) for name, at in given.items() if name in self._joints]
        if len(names) != len(positions):
            if self._joints.keys() & names:
                self._drop(f"{len(names)} joints are named, but {len(positions)} positions given")
            return
        for joint, at in own:
            if not (math.isfinite(at) and joint.lower - 1 < at < joint.upper + 1):
                self._drop(f"{joint.name} is at {at:.3g}, far outside the limits in the URDF")
        age = (now - stamp) / 1e9
        known = [
            (joint, at, last)
            for joint, at in own
            if (last := self._latest[joint.name]).heard_at > -math.inf
            and abs(now - last.stamp) / 1e9 <= self._settings.max_age
        ]
        jump = next(filter(None, (self._jump(*entry, stamp) for entry in known)), "")
        if own and abs(age) > self._settings.max_age:
            self._drop(f"its stamp is {age:.3g} s old; is there one clock?", doubt=bool(jump))
        if any(stamp < last.stamp for *_, last in known):
            self._drop(jump or "its stamp goes backward", doubt=bool(jump))
        self._latest |= {joint.name: _Measurement(at, stamp, heard_at) for joint, at in own}
        self._others |= {
            name: at for name, at in given.items() if name not in self._joints and math.isfinite(at)
        }
        if jump:
            # It is kept, since a simulator may have been reset. A rival will jump back.
            self._drop(jump)

    def fault(self) -> str:
        """Why the readings cannot be trusted now, or "" if they can."""
        now = self._steady_clock()
        if now < self._doubted_until:
            return f"a joint state is in doubt: {self._fault}"
        if silent := self._silent():
            is_recent = now - self._fault_at < _LASTING_DOUBT
            cause = f"; the last was dropped: {self._fault}" if is_recent else ""
            return f"no recent joint state for {', '.join(silent)}{cause}"
        return ""

    def _silent(self) -> list[str]:
        oldest = self._steady_clock() - self._settings.timeout
        return [name for name, latest in self._latest.items() if latest.heard_at < oldest]

    def _jump(self, joint: Joint, position: float, last: _Measurement, stamp: int) -> str:
        change, seconds = position - last.position, (stamp - last.stamp) / 1e9
        change = abs(math.remainder(change, math.tau) if joint.is_continuous else change)
        if 0 <= seconds <= self._settings.max_age:
            reach = 1.5 * min(joint.max_speed, _FASTEST) * seconds
        else:
            reach = self._settings.max_joint_speed * min(abs(seconds), _DOUBT)
        if change <= reach + _NOISE:
            return ""
        return (
            f"{joint.name} jumps by {change:.3g} between readings; "
            "do two publishers on joint_states conflict?"
        )

    def _drop(self, fault: str, doubt: bool = True) -> None:
        now = self._steady_clock()
        if doubt:
            is_repeated = now - self._doubted_until < _LASTING_DOUBT
            self._doubted_until = now + (_LASTING_DOUBT if is_repeated else _DOUBT)
        if doubt or now >= self._doubted_until:
            self._fault, self._fault_at = fault, now
        raise EsgpError(fault)
