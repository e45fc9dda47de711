"""Checking a model on demonstrations that it has not seen, and scaling its doubt to match."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.motion import Motion
from esgp_ros.imitation.dynamics.watch import WARM_UP

# The shares of a left-out demonstration that are shown, after its first three points.
_SHOWN = (0.0, 0.25, 0.5)
LEVEL = 0.95
# A few demonstrations, made in one sitting, understate the next one's error. So the scale that they
# suggest is widened, and is weighed against a usual one that counts as so many demonstrations.
_MARGIN, _USUAL_SCALE, _USUAL_WEIGHT = 1.4, 0.9, 8.0


class Trial(NamedTuple):
    """One forecast of a left-out demonstration. The arrays have a row for each step to come."""

    errors: Array  # (n, d)
    surprises: Array  # (n,) 1 on the edge of the 95% ellipsoid
    stray: float


def trials(motion: Motion, points: Array) -> list[Trial]:
    """Forecast `points` (n, d), whose first `motion` has seen, from each share."""
    cuts = sorted({max(WARM_UP, int(share * len(points))) for share in _SHOWN})
    results = []
    for seen in range(2, cuts[-1] + 1):
        motion = motion.after(points[seen - 1], 0.0)
        if seen in cuts:
            results.append(_trial(motion, points[seen:]))
    return results


def scale_from(folds: Sequence[Sequence[Trial]]) -> float:
    """The factor for the covariance. Each fold holds the trials of one demonstration."""
    surprises, weights = _pooled(trial for fold in folds for trial in fold)
    order = surprises.argsort()
    needed = surprises[order][np.searchsorted(weights[order].cumsum(), LEVEL)]
    trust = len(folds) / (len(folds) + _USUAL_WEIGHT)
    return float(max(_MARGIN * needed, 0.1) ** trust * _USUAL_SCALE ** (1 - trust))


def coverage(folds: Sequence[Sequence[Trial]]) -> float:
    """That of each fold under the scale that the other folds give, so that it can fall short."""
    shares = []
    for index, fold in enumerate(folds):
        surprises, weights = _pooled(fold)
        shares.append(weights @ (surprises <= scale_from([*folds[:index], *folds[index + 1 :]])))
    return float(np.mean(shares))


def _trial(motion: Motion, rest: Array) -> Trial:
    bundle = motion.bundle(None, len(rest)).joined(motion.hand)
    steps = np.minimum(np.arange(1, len(rest) + 1), bundle.length)
    errors = rest - bundle.mean[steps]
    whitened = np.linalg.solve(bundle.covariance()[steps], errors[..., None])[..., 0]
    surprises = (errors * whitened).sum(axis=1) / chdtri(rest.shape[1], 1 - LEVEL)
    return Trial(errors, surprises, motion.stray)


def _pooled(some: Iterable[Trial]) -> tuple[Array, Array]:
    """Every surprise, with weights that give each trial the same say."""
    parts = [trial.surprises for trial in some]
    weights = [np.full(len(part), 1 / (len(part) * len(parts))) for part in parts]
    return np.concatenate(parts), np.concatenate(weights)
