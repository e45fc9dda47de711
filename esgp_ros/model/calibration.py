"""Checking a model on takes that it has not seen, and matching its uncertainty to their errors.

The covariance is scaled for the best log score, at three stages of a motion. Errors have heavy
tails, so the region that holds a share p of them has the Mahalanobis radius r(p) = a χ(p)ᵇ, where
χ(p) is a Gaussian's radius, and a and b come from the left-out 50% and 95% quantiles.
"""

from collections.abc import Sequence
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
_USUAL, _USUAL_TAKES = np.array([0.4, -0.25, 0.75]), 4.0
# A model that lacks a third of its n takes errs more, by about this over n in the log square.
_HANDICAP = 1.0


class Trial(NamedTuple):
    """One forecast of a left-out take. The arrays have a row for each step to come."""

    errors: Array  # (n, d)
    squares: Array  # (n,) squared Mahalanobis distances
    progress: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """`scales` multiply the covariance at `stages` of progress. `factor` is a, and `power` b."""

    dims: int
    stages: Array
    scales: Array
    factor: float
    power: float

    @classmethod
    def of(cls, takes: Sequence[Sequence[Trial]], dims: int) -> "Calibration":
        """From the trials of each left-out take. With none, it is the usual one."""
        gaussian = np.append(dims, chdtri(dims, 1 - _LEVELS))
        logs, stages, shifts = _USUAL, np.zeros(1), np.zeros(1)
        if takes:
            trust = len(takes) / (len(takes) + _USUAL_TAKES)
            by_stage = list(zip(*takes, strict=True))
            stages = np.sort([np.mean([trial.progress for trial in own]) for own in by_stage])
            shifts = trust**0.5 * np.array([_log_moments(own).mean() for own in by_stage])
            shifts = (shifts - shifts.mean()) * (np.ptp(stages) > 0)
            levelled = [
                trial._replace(squares=trial.squares / np.exp(shift))
                for own, shift in zip(by_stage, shifts, strict=True)
                for trial in own
            ]
            found = _log_moments(levelled) - np.log(gaussian) - _HANDICAP / len(takes)
            logs = trust * found + (1 - trust) * _USUAL
        half, most = np.log(gaussian[1:]) / 2
        power = max(1 + (logs[2] - logs[1]) / 2 / (most - half), 0.5)
        factor = np.exp((logs[2] - logs[0]) / 2 + (1 - power) * most)
        return cls(dims, stages, np.exp(logs[0] + shifts), float(factor), float(power))

    def scale(self, progress: float) -> float:
        return float(np.interp(progress, self.stages, self.scales))

    def radius(self, share: Array) -> Array:
        return np.asarray(self.factor * chdtri(self.dims, 1 - share) ** (self.power / 2))


def trials(model: Model, points: Array) -> list[Trial]:
    """Forecast the take `points` (n, d) from each share of it."""
    cuts = [max(WARM_UP, int(share * len(points))) for share in _SHOWN]
    shown = points[:, model.observed]
    motion, results = model.begin(shown[0], 0.0), []
    for seen in range(2, max(cuts) + 1):
        motion = motion.after(shown[seen - 1], 0.0)
        if seen in cuts:
            rest = points[seen:]
            forecast = motion.joined(motion.forecast(None, len(rest)))
            # A large take is checked at fewer steps.
            steps = np.arange(1, len(rest) + 1, 1 + rest.size // 2000)
            forecast = forecast.at(steps.astype(float))
            errors = rest[steps - 1] - forecast.points
            whitened = np.linalg.solve(forecast.covariance(), errors[..., None])[..., 0]
            trial = Trial(errors, (errors * whitened).sum(axis=1), motion.progress)
            results += [trial] * cuts.count(seen)
    return results


def coverage(takes: Sequence[Sequence[Trial]], dims: int) -> float:
    """Of the 95% region: each take's under the others' calibration, so that it can fall short."""
    shares = []
    for index, take in enumerate(takes):
        others = Calibration.of([*takes[:index], *takes[index + 1 :]], dims)
        edge = others.radius(_LEVELS[1]) ** 2
        shares += [np.mean(one.squares <= edge * others.scale(one.progress)) for one in take]
    return float(np.mean(shares))


def _log_moments(some: Sequence[Trial]) -> Array:
    """Of the squared distance: its mean and its quantiles, with the same say for each trial."""
    squares = np.concatenate([trial.squares for trial in some])
    weights = np.concatenate([np.full(len(one.squares), 1 / len(one.squares)) for one in some])
    weights /= len(some)
    order = squares.argsort()
    quantiles = squares[order][np.searchsorted(weights[order].cumsum(), _LEVELS)]
    # One wild take must not set the scale for all.
    mean = weights @ np.minimum(squares, 3 * quantiles[1])
    return np.asarray(np.log(np.maximum(np.append(mean, quantiles), 0.02)))
