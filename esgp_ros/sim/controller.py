"""Plays a joint trajectory as ros2_control's joint trajectory controller does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline, PPoly

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError


class TrajectoryController:
    """Cubic between points with velocities, linear between those without, and still at the end."""

    def __init__(self, names: Sequence[str], positions: Array) -> None:
        self._names = list(names)
        self._curve = PPoly(positions[None, None], [0.0, 1.0])

    def sample(self, times: ArrayLike) -> tuple[Array, Array]:
        """The commanded positions and velocities (..., n_joints) at `times` (...), in seconds."""
        within = np.minimum(times, self._curve.x[-1])
        playing = np.less(times, self._curve.x[-1])[..., None]
        return self._curve(within), self._curve(within, 1) * playing

    def follow(
        self,
        now: float,
        names: Sequence[str],
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None,
    ) -> None:
        """Replace the present trajectory. Joints that are not named stay where they are."""
        if len(set(names) & set(self._names)) < len(names):
            raise EsgpError(f"the joints are {', '.join(self._names)}, not {', '.join(names)}")
        times = finite_array(times, "the trajectory's time", (None,))
        if len(times) == 0 or (np.diff(times) <= 0).any():
            raise EsgpError("a trajectory needs points with rising times")
        if times[-1] <= now:
            raise EsgpError(f"the trajectory ended {now - times[-1]:.3g} s ago")
        position, velocity = self.sample(now)
        knots = self._widened(positions, names, len(times), position)
        slopes = None if velocities is None else self._widened(velocities, names, len(times), 0.0)
        if times[0] > now:
            times, knots = np.append(now, times), np.vstack([position, knots])
            slopes = None if slopes is None else np.vstack([velocity, slopes])
        if slopes is None:
            gradients = np.diff(knots, axis=0) / np.diff(times)[:, None]
            self._curve = PPoly(np.array([gradients, knots[:-1]]), times)
        else:
            self._curve = CubicHermiteSpline(times, knots, slopes)

    def _widened(
        self, values: ArrayLike, names: Sequence[str], count: int, others: ArrayLike
    ) -> Array:
        wide = np.full((count, len(self._names)), others)
        columns = [self._names.index(name) for name in names]
        wide[:, columns] = finite_array(values, "the trajectory", (count, len(names)))
        return wide
