"""What the peers share: their interface, and the choice of their settings on training motions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import PREFIXES, prefix_length
from esgp_ros.evaluation.metrics import Radius, rmse

_FOLDS = 5


class PeerForecast(NamedTuple):
    """The rest of a motion. A method that says nothing of its uncertainty has no covariance."""

    mean: Array
    covariance: Array | None = None
    radius: Radius | None = None


Forecaster: TypeAlias = Callable[..., PeerForecast]
"""Takes a prefix and, if it can be steered, a goal."""
Learner: TypeAlias = Callable[[list[Array]], Forecaster]
Loss: TypeAlias = Callable[[Forecaster, Array, Array], float]
"""Takes a forecaster, a prefix and the true rest."""


def forecast_rmse(forecast: Forecaster, seen: Array, rest: Array) -> float:
    return rmse(forecast(seen).mean, rest)


def tuned(
    candidates: Sequence[Learner],
    motions: list[Array],
    per_fold: int = 3,
    loss: Loss = forecast_rmse,
) -> Forecaster:
    """Learn with the candidate that best forecasts left-out motions, `per_fold` from each fold."""
    return min(candidates, key=lambda learn: left_out_error(learn, motions, per_fold, loss))(
        motions
    )


def spread(motions: list[Array]) -> float:
    """The size of the data, that lets one grid of settings serve any unit."""
    return float(np.sqrt(np.vstack(motions).var(axis=0).mean()))


def left_out_error(
    learn: Learner, motions: list[Array], per_fold: int = 3, loss: Loss = forecast_rmse
) -> float:
    # Neighbouring motions are often one person's, so a fold is a run of them.
    folds = np.array_split(np.arange(len(motions)), min(_FOLDS, len(motions)))
    errors = []
    for turn, fold in enumerate(folds):
        forecast = learn([motion for index, motion in enumerate(motions) if index not in fold])
        for index in np.roll(fold, turn)[:per_fold]:
            for prefix in PREFIXES:
                seen, rest = np.split(motions[index], [prefix_length(prefix, motions[index])])
                errors.append(loss(forecast, seen, rest))
    # A geometric mean, or the shortest prefix, with its large errors, would decide alone.
    return float(np.log(np.reshape(errors, (-1, len(PREFIXES))).mean(axis=0)).sum())
