"""How well a motion fits a skill: which skill it is, and whether it is any."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.watch import Watch

# The share of a motion over which a fit is remembered.
_MEMORY = 0.15
# Added to the demonstrations' spread, so that a few alike ones do not make a skill fussy.
_LENIENCE, _FEW_LENIENCE = 0.1, 0.3
_SPEED_TOLERANCE = 0.5
_DEGREES_OF_FREEDOM = 4.0


def student_density(squares: Array, variance: Array | float, dims: int) -> Array:
    """The log density, less a constant, of offsets with squared length `squares`."""
    tail = np.log1p(dims * squares / (_DEGREES_OF_FREEDOM * variance))
    return np.asarray(-(_DEGREES_OF_FREEDOM + dims) / 2 * tail - dims / 2 * np.log(variance))


@dataclass(frozen=True, eq=False)
class Fit:
    """Fading means for each exemplar: of the squared offset in spreads, and of the log density."""

    strays: Array
    densities: Array
    weight: float

    @classmethod
    def of(cls, watch: Watch) -> "Fit":
        match, hand = watch.match, watch.hand
        course, exemplars = match.course, match.course.exemplars
        lenience = _LENIENCE + _FEW_LENIENCE / len(exemplars)
        dims = len(hand.position)

        squares = squared_norm((hand.position - course.positions) @ watch.lens)
        offsets = (match.phase_belief * squares).sum(axis=1)
        spreads = (match.phase_belief * exemplars.cell_spread).sum(axis=1)
        starts = squared_norm(watch.start - exemplars.paths[:, 0])
        start_spread = exemplars.variation.spread[0]
        strays = offsets / (spreads + lenience) ** 2 + starts / (start_spread + lenience) ** 2

        misses = squared_norm(
            (hand.velocity - match.paces[:, None] * match.velocities) @ watch.lens
        )
        tolerance = (_SPEED_TOLERANCE * exemplars.speed) ** 2 + dims * hand.covariance[1, 1]
        densities = student_density(offsets + starts, spreads**2 + start_spread**2, dims)
        return cls(strays, densities + student_density(misses, tolerance, dims), 1.0)

    def after(self, watch: Watch) -> "Fit":
        latest = Fit.of(watch)
        weight = self.weight * np.exp(-1 / (_MEMORY * watch.match.course.exemplars.duration)) + 1
        return Fit(
            self.strays + (latest.strays - self.strays) / weight,
            self.densities + (latest.densities - self.densities) / weight,
            weight,
        )

    @property
    def stray(self) -> float:
        """How many spreads the motion is from the nearest exemplar."""
        return float(np.sqrt(self.strays.min()))

    @property
    def log_density(self) -> float:
        return float(logsumexp(self.densities) - np.log(len(self.densities)))
