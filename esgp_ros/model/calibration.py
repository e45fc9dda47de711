"""Checking a model on takes that it has not seen, and matching its uncertainty to their errors.

The covariance is scaled for the best log score. Errors have heavy tails, so the region that holds
a share p of them has the Mahalanobis radius r(p) = a χ(p)ᵇ, where χ(p) is a Gaussian's radius and
a and b come from the left-out 50% and 95% quantiles.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from esgp_ros.arrays import Array
from esgp_ros.model.protocol import WARM_UP, Model

# The shares of a left-out take that are shown, after its first three points.
_SHOWN = (0.0, 0.25, 0.5)
_LEVELS = np.array([0.5, 0.95])
# The log mean, median and 95% quantile of the squared distance, each over a Gaussian's, as they
# usually are. They count as so many takes.
_USUAL, _USUAL_TAKES = np.array([0.4, -0.1, 0.7]), 4.0


class Trial(NamedTuple):
    """One forecast of a left-out take. The arrays have a row for each step to come."""

    errors: Array  # (n, d)
    squares: Array  # (n,) squared Mahalanobis distances


@dataclass(frozen=True)
class Calibration:
    """`scale` multiplies the covariance. Under that, r(p) = `factor` χ(p) ^ `power`."""

    dims: int
    scale: float
    factor: float
    power: float

    @classmethod
    def of(cls, takes: Sequence[Sequence[Trial]], dims: int) -> "Calibration":
        """From the trials of each left-out take. With none, it is the usual one."""
        gaussian, logs = np.append(dims, chdtri(dims, 1 - _LEVELS)), _USUAL
        if takes:
            squares, weights = _pooled(trial for take in takes for trial in take)
            order = squares.argsort()
            quantiles = squares[order][np.searchsorted(weights[order].cumsum(), _LEVELS)]
            # One wild take must not set the scale for all.
            mean = weights @ np.minimum(squares, 3 * quantiles[1])
            found = np.log(np.maximum(np.append(mean, quantiles) / gaussian, 0.01))
            logs = (len(takes) * found + _USUAL_TAKES * _USUAL) / (len(takes) + _USUAL_TAKES)
        half, most = np.log(gaussian[1:]) / 2
        power = max(1 + (logs[2] - logs[1]) / 2 / (most - half), 0.5)
        factor = np.exp((logs[2] - logs[0]) / 2 + (1 - power) * most)
        return cls(dims, float(np.exp(logs[0])), float(factor), float(power))

    def radius(self, share: Array) -> Array:
        return np.asarray(self.factor * chdtri(self.dims, 1 - share) ** (self.power / 2))


def trials(model: Model, points: Array) -> list[Trial]:
    """Forecast the take `points` (n, d) from each share of it."""
    cuts = {max(WARM_UP, int(share * len(points))) for share in _SHOWN}
    motion, results = model.begin(points[0], 0.0), []
    for seen in range(2, max(cuts) + 1):
        motion = motion.after(points[seen - 1], 0.0)
        if seen in cuts:
            rest = points[seen:]
            forecast = motion.joined(motion.forecast(None, len(rest)))
            # A long take is checked at a few hundred steps.
            steps = np.arange(1, len(rest) + 1, 1 + rest.size // 2000)
            forecast = forecast.at(steps.astype(float))
            errors = rest[steps - 1] - forecast.points
            whitened = np.linalg.solve(forecast.covariance(), errors[..., None])[..., 0]
            results.append(Trial(errors, (errors * whitened).sum(axis=1)))
    return results


def coverage(takes: Sequence[Sequence[Trial]], dims: int) -> float:
    """Of the 95% region: each take's under the others' calibration, so that it can fall short."""
    shares = []
    for index, take in enumerate(takes):
        others = Calibration.of([*takes[:index], *takes[index + 1 :]], dims)
        squares, weights = _pooled(take)
        shares.append(weights @ (squares <= others.scale * others.radius(_LEVELS[1]) ** 2))
    return float(np.mean(shares))


def _pooled(some: Iterable[Trial]) -> tuple[Array, Array]:
    """Every squared distance, with weights that give each trial the same say."""
    parts = [trial.squares for trial in some]
    weights = [np.full(len(part), 1 / (len(part) * len(parts))) for part in parts]
    return np.concatenate(parts), np.concatenate(weights)
