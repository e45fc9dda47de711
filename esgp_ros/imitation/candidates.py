"""The skills that a motion may be, each with its own view of the points so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from esgp_ros.arrays import LARGEST, Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.dynamics.motion import Motion
from esgp_ros.imitation.dynamics.watch import WARM_UP
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.steering import Steering

# A skill's log density counts this much at first, and this much after so many steps.
_FIRST_TRUST, _TRUST, _TRUST_STEPS = 1.2, 4.5, 10.0


@dataclass(frozen=True, eq=False)
class Candidates:
    forecasters: Mapping[str, Forecaster]
    motions: Mapping[str, Motion] = field(default_factory=dict)

    @property
    def space(self) -> Space:
        return next(iter(self.forecasters.values())).chart.space

    @property
    def rate(self) -> float:
        return next(iter(self.forecasters.values())).rate

    @cached_property
    def probabilities(self) -> dict[str, float]:
        names = list(self.forecasters)
        if not self.motions or len(names) == 1:
            return dict.fromkeys(names, 1 / len(names))
        logs = np.array([self.forecasters[name].log_density(self.motions[name]) for name in names])
        elapsed = max(motion.elapsed for motion in self.motions.values())
        trust = _TRUST + (_FIRST_TRUST - _TRUST) * np.exp(-elapsed / _TRUST_STEPS)
        return dict(zip(names, softmax(trust * logs).tolist(), strict=True))

    @property
    def likeliest(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    def checked(self, values: ArrayLike, what: str, shape: tuple[None, ...] = ()) -> Array:
        """A user's point, or with a `shape` an array of them."""
        points = finite_array(values, what, (*shape, len(self.space.names)))
        if np.abs(points).max(initial=0) > LARGEST:
            raise EsgpError(f"{what} holds a number over the limit of {LARGEST:g}")
        return points

    def shown(self, prefix: ArrayLike, steering: Steering) -> "Candidates":
        points = self.checked(prefix, "the prefix", (None,))
        if len(points) < WARM_UP:
            raise EsgpError(f"a forecast needs {WARM_UP} points, but the prefix has {len(points)}")
        return self.after(points, None, steering)

    def after(self, points: Array, covariance: Array | None, steering: Steering) -> "Candidates":
        """Having also seen `points` (n, d), which are at the skills' rate."""
        motions = {
            name: forecaster.watched(self.motions.get(name), points, covariance, steering)
            for name, forecaster in self.forecasters.items()
        }
        return Candidates(self.forecasters, motions)

    def forecast(self, steering: Steering) -> Forecast:
        return self.forecasters[self.likeliest].forecast(self.motions[self.likeliest], steering)
