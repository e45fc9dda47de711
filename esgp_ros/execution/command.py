"""What the controller is told: a short joint trajectory that always ends at rest."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array


@dataclass(frozen=True, eq=False)
class Command:
    """Knots `period` ns apart from `stamp` on, with constant acceleration between them.

    A controller's cubic spline through the knots is then exactly the motion that was checked.

    Attributes:
        positions: (n_knots, n_joints).
        velocities: (n_knots, n_joints).
    """

    names: tuple[str, ...]
    stamp: int
    period: int
    positions: Array
    velocities: Array

    @classmethod
    def at_rest(cls, names: tuple[str, ...], stamp: int, period: int, pose: Array) -> "Command":
        return cls(names, stamp, period, np.array([pose, pose]), np.zeros((2, len(pose))))

    @property
    def times(self) -> Array:
        """(n_knots,) seconds after the stamp."""
        return np.arange(len(self.positions)) * self.period / 1e9

    @property
    def end(self) -> int:
        return self.stamp + (len(self.positions) - 1) * self.period

    def between(self, start: int, stop: int) -> "Command":
        """The fewest knots that span `start` to `stop`, as far as there are any."""
        last = min(-((self.stamp - stop) // self.period), len(self.positions) - 1)
        first = min((start - self.stamp) // self.period, last)
        knots = slice(first, last + 1)
        stamp = self.stamp + first * self.period
        return Command(
            self.names, stamp, self.period, self.positions[knots], self.velocities[knots]
        )

    def extended(self, velocities: Array) -> "Command":
        """This command with one more knot for each row of `velocities`."""
        chained = np.vstack([self.velocities[-1], velocities])
        steps = (chained[:-1] + chained[1:]) / 2 * self.period / 1e9
        positions = np.vstack([self.positions, self.positions[-1] + np.cumsum(steps, axis=0)])
        every_velocity = np.vstack([self.velocities, velocities])
        return Command(self.names, self.stamp, self.period, positions, every_velocity)

    def extremes(self) -> Array:
        """(n, n_joints) positions among which are each joint's highest and lowest."""
        before, after = self.velocities[:-1], self.velocities[1:]
        turns_back = before * after < 0
        share = np.divide(before, before - after, out=np.zeros_like(before), where=turns_back)
        turning_points = self.positions[:-1] + before * share * self.period / 2e9
        return np.vstack([self.positions, turning_points])
