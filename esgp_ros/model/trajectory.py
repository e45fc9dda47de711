"""A path with its uncertainty: what a model gives, as a forecast or as a plan."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.curves import at_steps

FEWEST_STEPS = 4
# A channel that never moved still gets a covariance that can be inverted.
_LEAST_VARIANCE = 1e-9
NO_KEYPOINTS = np.zeros((0, 2), int)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Step 0 is now.

    Attributes:
        points: (n + 1, d).
        deviations: gives (m, n + 1, d) how far other plausible motions lie, when they are wanted.
        noise: (n + 1, d) the standard deviation of what they leave out, such as the sensor's.
        isotropy: the share of their mean variance that is added to every axis.
        keypoints: (j, 2) the first and last step at each place that steering must leave alone.
        stations: (n + 1,) of the takes, at each step of a plan.
    """

    points: Array
    deviations: Callable[[], Array]
    noise: Array
    isotropy: float = 0.0
    keypoints: Array = field(default_factory=lambda: NO_KEYPOINTS)
    stations: Array = field(default_factory=lambda: np.zeros(1))

    @property
    def length(self) -> int:
        return len(self.points) - 1

    def at(self, steps: Array) -> "Trajectory":
        """Read at other, rising `steps`. Past the end, it stays there."""
        return replace(
            self,
            points=at_steps(self.points, steps),
            deviations=lambda: at_steps(self.deviations(), steps),
            noise=at_steps(self.noise, steps),
            keypoints=np.interp(self.keypoints, steps, np.arange(len(steps))),
            stations=np.interp(steps, np.arange(len(self.stations)), self.stations),
        )

    def stretched(self, factor: float, first: float = 0.0, last: float = np.inf) -> "Trajectory":
        """The same path, taking `factor` times as long from step `first` to step `last`."""
        if factor == 1:
            return self
        old = np.array([0, first, min(last, self.length), self.length])
        new = np.append(0, np.cumsum(np.diff(old) * [1, factor, 1]))
        new *= max(1, FEWEST_STEPS / new[-1])
        return self.at(np.interp(np.arange(np.ceil(new[-1] - 1e-6) + 1), new, old))

    def covariance(self) -> Array:
        """(n + 1, d, d) the deviations' second moment, with the noise."""
        deviations = self.deviations().transpose(1, 2, 0)
        moment = deviations @ deviations.swapaxes(1, 2) / deviations.shape[2]
        variances = np.einsum("ndd->nd", moment)
        shared = variances @ np.full(moment.shape[1:2], self.isotropy / moment.shape[1])
        variances += shared[:, None] + self.noise**2 + _LEAST_VARIANCE
        return np.asarray(moment)

    def turned(self, velocity: Array, tolerance: Array | float, inertia: float) -> "Trajectory":
        """Bent to leave at `velocity` (d,), give or take `tolerance`, for about `inertia` steps."""
        first, second = self.points[1:3] - self.points[:2]
        # The hand's velocity is that of the step before, so the path's is carried back to meet it.
        kink = velocity - (2 * first - second)
        if (np.abs(kink) <= tolerance).all():
            return self
        kink -= np.clip(kink, -tolerance, tolerance)
        steps = np.arange(self.length + 1.0)
        bump = steps * np.exp(-steps / inertia) * (1 - (steps / self.length) ** 2) ** 2
        return replace(self, points=self.points + bump[:, None] * kink)
