"""How well a model explains a motion: its own predictive density, by the chain rule.

    log p = log p(first point) + Σ log p(the next `_STRIDE` points | the points so far)

Any skill can forecast one step, so the chain takes longer strides, once it has seen the hand
move. Rests are passed over.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.density import student_density
from esgp_ros.model.protocol import WARM_UP, Model, Motion

_STRIDE = 20
# The share of the evidence that is kept after each stride, so that a false start is forgiven.
_KEPT = 0.9


@dataclass(frozen=True, eq=False)
class _Stride:
    """The next stride from `motion`, worked out when it is first needed."""

    motion: Motion
    length: int

    def log_density(self, points: Array, scale: float) -> float:
        """Of the first `points` (n, d) of the stride: the mean of the middle's and the last's."""
        means, covariances = self._moments
        steps = np.unique([(len(points) + 1) // 2, len(points)])
        errors, covariances = points[steps - 1] - means[steps], scale * covariances[steps]
        squares = np.sum(errors * np.linalg.solve(covariances, errors[..., None])[..., 0], axis=1)
        logs = student_density(squares, np.linalg.slogdet(covariances)[1], points.shape[1])
        return float(logs.mean())

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        whole = self.motion.joined(self.motion.forecast(None, self.length))
        stride = whole.at(np.arange(self.length + 1.0))
        return stride.points, stride.covariance()


@dataclass(frozen=True, eq=False)
class Evidence:
    """
    Attributes:
        settled: the log density of the strides that are over.
        expected: the forecast from their end.
        points: those since then.
        scale: what calibration multiplies a covariance by.
        log_volume: that of a unit cube, in the user's units.
    """

    settled: float
    expected: _Stride
    points: tuple[Array, ...]
    scale: float
    log_volume: float

    @classmethod
    def of(cls, model: Model, motion: Motion, scale: float, log_volume: float) -> "Evidence":
        first = model.start_density(motion.position) - log_volume
        return cls(first, _Stride(motion, WARM_UP), (), scale, log_volume)

    @property
    def log_density(self) -> float:
        """In the user's units, so that skills can be compared."""
        if not self.points:
            return self.settled
        latest = self.expected.log_density(np.array(self.points), self.scale) - self.log_volume
        return self.settled + latest

    def after(self, motion: Motion, is_resting: bool) -> "Evidence":
        if is_resting:
            return replace(self, expected=_Stride(motion, WARM_UP), points=())
        later = replace(self, points=(*self.points, motion.position))
        if len(later.points) < self.expected.length:
            return later
        return replace(
            later, settled=_KEPT * later.log_density, expected=_Stride(motion, _STRIDE), points=()
        )
