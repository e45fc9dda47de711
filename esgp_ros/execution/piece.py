"""The motion from one rest to the next, as the controller has been given it so far."""

import math

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.execution.joint_path import JointPath, JointSamples
from esgp_ros.execution.schedule import Progress, Schedule

# An arm has arrived once it has stayed for this many seconds within this many radians of the end.
_SETTLED, _ARRIVED = 0.5, 0.01
# The last fraction of its way does not show in a reading. It takes this many seconds at full
# speed, and this many under the slider.
_UNSEEN, _UNSEEN_SLOWED = 0.02, 0.2


class Piece:
    """Its times are seconds after `origin`, a ROS time in nanoseconds.

    Attributes:
        is_stamped: whether the controller plays it by the clock, and not from its arrival.
        blended_at: the time of the first point sent. Up to it the controller finds its own way.
        has_gap: whether readings went missing, so that a command may have too.
    """

    def __init__(
        self, origin: int, path: JointPath, schedule: Schedule, is_stamped: bool, blended_at: float
    ) -> None:
        self.origin, self.path, self.schedule = origin, path, schedule
        self.is_stamped, self.blended_at = is_stamped, blended_at
        self.progress = Progress(schedule.positions[0])
        self.sent_at = 0.0
        self.is_braking = self.has_gap = self.was_cut_short = False
        self._arrived_at = math.inf

    @property
    def is_at_end(self) -> bool:
        return self.progress.latest >= self.schedule.end - 1e-6

    @property
    def is_near_end(self) -> bool:
        return self.schedule.travel(self.progress.latest, self.schedule.end) <= _ARRIVED

    def seconds(self, stamp: int) -> float:
        return (stamp - self.origin) / 1e9

    def has_ended(self) -> bool:
        progress = self.progress
        if progress.time < max(self.schedule.end, self.sent_at + _SETTLED * self.was_cut_short):
            return False
        if self.is_at_end:
            self._arrived_at = min(self._arrived_at, progress.time)
            unseen = _UNSEEN if progress.is_steady else _UNSEEN_SLOWED
            return progress.time - self._arrived_at > unseen
        # After a gap, the arm may rest at the end of an earlier command.
        is_still = progress.time - progress.advanced_at >= _SETTLED
        return is_still and (self.has_gap or self.is_near_end)

    def cut_short(
        self, now: int, scale: float, lateness: float, acceleration: float
    ) -> tuple[float, Array] | None:
        """End at a point ahead, which the controller joins by a cubic from wherever it is.

        Gives the seconds for that cubic, and the point. It is the nearest for which the cubic keeps
        to `acceleration`, at the speed `scale`, if the command is up to `lateness` seconds late.
        None if the piece itself ends as soon.
        """
        schedule = self.schedule
        unseen = max(self.seconds(now) - self.progress.time, 0.0) + lateness
        arrivals = self.progress.earliest + scale * np.linspace(0.0, unseen, 4)
        poses, velocities = schedule.state(arrivals)
        # A controller starts the cubic with the velocity as commanded, or as measured.
        poses, velocities = np.vstack([poses, poses]), np.vstack([velocities, scale * velocities])
        for seconds in schedule.period * 1.3 ** np.arange(16):
            time = float(arrivals[-1] + seconds / 3)
            if time + seconds / 3 >= schedule.end:
                break
            [target] = schedule.state(np.array([time]))[0]
            chords = (target - poses) / seconds
            ends = np.abs([6 * chords - 4 * velocities, 6 * chords - 2 * velocities]) / seconds
            halfway = np.abs(1.5 * chords - velocities / 4).max()
            if scale**2 * ends.max() <= acceleration and halfway <= np.abs(velocities).max() + 1e-3:
                rest = JointSamples(
                    np.full(2, schedule.phase(time)), np.zeros(2), np.array([target] * 2)
                )
                self.schedule = schedule.continued(0.0, max(schedule.index(time) - 2, 0), rest)
                self.sent_at, self.was_cut_short = self.seconds(now), True
                return float(seconds), target
        return None
