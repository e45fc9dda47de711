"""Plays joint trajectories as ros2_control's joint trajectory controller does.

A message replaces the one before it, and sets the trajectory's time to the controller's clock.
Only between messages does that time run at the speed scale. A trajectory that has begun is sampled
where it now is, with no blend. One that has not is joined from the last setpoint or, as by
ros2_control's default, from the joints' measured state.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PPoly

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class ControllerSettings(Settings):
    speed_scale: float = setting(
        1.0, "the controller's speed slider; 0 pauses it", minimum=0.0, maximum=1.0
    )
    delay: float = setting(0.0, "seconds that a command takes to reach it", minimum=0.0)
    jitter: float = setting(0.0, "up to this many seconds more, at random", minimum=0.0)
    clock_offset: float = setting(0.0, "seconds by which its clock is ahead")
    interpolate_from_desired_state: bool = setting(True, "false blends from the measured joints")


class _Message(NamedTuple):
    arrival: float
    stamp: float
    columns: list[int]
    times: Array
    positions: Array
    velocities: Array | None


class TrajectoryController:
    """Cubic between points with velocities, linear between those without, and still at the end.

    Attributes:
        settings: may be replaced at any time, as a slider is moved.
        measured: the joints' positions and velocities. None is an arm that obeys exactly.
        rejected: the number of trajectories that had ended before they came.
    """

    def __init__(
        self,
        names: Sequence[str],
        positions: Array,
        settings: ControllerSettings | None = None,
        seed: int = 0,
    ) -> None:
        self.settings = settings or ControllerSettings()
        self.measured: tuple[Array, Array] | None = None
        self.rejected = 0
        self._names = list(names)
        self._rng = np.random.default_rng(seed)
        self._in_flight: deque[_Message] = deque()
        self._curve = PPoly(np.array(positions, float)[None, None], [0.0, 1.0])
        self._now, self._played = 0.0, 1.0

    def send(
        self,
        now: float,
        stamp: float,
        names: Sequence[str],
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None,
    ) -> None:
        """`times` count from `stamp`, or from the arrival if that is 0. Other joints stay still."""
        if len(set(names) & set(self._names)) < len(names):
            raise EsgpError(f"the joints are {', '.join(self._names)}, not {', '.join(names)}")
        times = finite_array(times, "the trajectory's time", (None,))
        if len(times) == 0 or (np.diff(times) <= 0).any():
            raise EsgpError("a trajectory needs points with rising times")
        shape = (len(times), len(names))
        positions = finite_array(positions, "the trajectory", shape)
        slopes = None if velocities is None else finite_array(velocities, "the trajectory", shape)
        if slopes is not None and slopes[-1].any():
            raise EsgpError("a trajectory must end at rest")
        arrival = now + self.settings.delay + self._rng.uniform(0, self.settings.jitter)
        # DDS keeps messages in order.
        arrival = max(arrival, self._in_flight[-1].arrival if self._in_flight else self._now)
        columns = [self._names.index(name) for name in names]
        self._in_flight.append(_Message(arrival, stamp, columns, times, positions, slopes))

    def advance(self, times: ArrayLike) -> tuple[Array, Array]:
        """Run on through rising `times` (n,), and give the setpoints and their velocities."""
        waiting, parts = np.asarray(times, float), []
        while len(waiting):
            arrival = self._in_flight[0].arrival if self._in_flight else math.inf
            before = int(np.searchsorted(waiting, arrival))
            if before:
                parts.append(self._play(waiting[:before]))
            waiting = waiting[before:]
            if len(waiting):
                self._replace(self._in_flight.popleft())
        positions, velocities = map(np.concatenate, zip(*parts, strict=True))
        return positions, velocities

    def _play(self, times: Array) -> tuple[Array, Array]:
        scale, end = self.settings.speed_scale, self._curve.x[-1]
        played = self._played + scale * (times - self._now)
        self._now, self._played = float(times[-1]), float(played[-1])
        within = np.minimum(played, end)
        return self._curve(within), self._curve(within, 1) * (scale * (played < end))[:, None]

    def _replace(self, message: _Message) -> None:
        position, velocity = (state[0] for state in self._play(np.array([message.arrival])))
        if self.measured and not self.settings.interpolate_from_desired_state:
            position, velocity = self.measured
        age = message.arrival + self.settings.clock_offset - message.stamp if message.stamp else 0.0
        times = message.times - age
        if times[-1] <= 0:
            self.rejected += 1
            return
        knots = np.tile(position, (len(times), 1))
        slopes = np.zeros_like(knots)
        knots[:, message.columns] = message.positions
        if message.velocities is not None:
            slopes[:, message.columns] = message.velocities
        if times[0] > 1e-9:
            times = np.append(0.0, times)
            knots, slopes = np.vstack([position, knots]), np.vstack([velocity, slopes])
        self._curve = _spline(times, knots, None if message.velocities is None else slopes)
        self._played = 0.0


def _spline(times: Array, knots: Array, slopes: Array | None) -> PPoly:
    spans = np.diff(times)[:, None]
    chords = np.diff(knots, axis=0) / spans
    if slopes is None:
        return PPoly.construct_fast(np.array([chords, knots[:-1]]), times)
    excess = (slopes[:-1] + slopes[1:] - 2 * chords) / spans
    powers = [excess / spans, (chords - slopes[:-1]) / spans - excess, slopes[:-1], knots[:-1]]
    return PPoly.construct_fast(np.array(powers), times)
