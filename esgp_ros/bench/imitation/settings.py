"""`esgp bench settings`: choose the model's parameters again, on training motions alone.

Each run lowers, keeps or raises every parameter at random, all at once. A regression of the log
RMSE on those choices then says what each one does. A default stands unless a neighbour beats it.
"""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import PREFIXES, Split
from esgp_ros.bench.imitation.ours import learn_with
from esgp_ros.bench.imitation.protocol import chosen
from esgp_ros.bench.imitation.validation import validation_sets
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.evaluation.metrics import rmse
from esgp_ros.model.parameters import Parameters

# The factor between a default and its neighbours. The other parameters trade accuracy for time, or
# do not change the mean.
STEPS = {
    "arc_share": 1.3,
    "route_gap": 1.3,
    "own_deviation": 1.3,
    "mixed_deviation": 1.6,
    "shape_doubt": 2.5,
    "pace_doubt": 2.5,
    "shape_noise": 1.8,
    "shape_length": 1.8,
    "pace_noise": 1.6,
    "pace_length": 1.8,
    "tempo_noise": 2.0,
    "onset_noise": 2.0,
    "sensor_noise": 2.5,
    "spectral_radius": 1.6,
    "position_gain": 1.8,
    "velocity_gain": 1.8,
    "shortest_memory": 2.5,
    "longest_memory": 2.0,
    "state_length": 1.8,
    "position_length": 1.8,
    "velocity_length": 1.8,
    "linear_variance": 3.0,
    "noise_variance": 2.5,
    "robustness": 1.5,
}
_PAIRS = 3
# A neighbour must gain so many standard errors, since dozens are tried.
_SIGNIFICANT = 2.5


def run(settings: BenchSettings) -> list[Row]:
    steps, defaults = chosen(STEPS, settings), Parameters(calibrate=False)
    sets = validation_sets()
    splits = [(split, len(own)) for own in sets.values() for split in own]
    splits = splits[-2:] if settings.quick else splits
    half = np.random.default_rng(0).integers(
        -1, 2, (len(splits), settings.seeds or _PAIRS, len(steps))
    )
    levels = np.concatenate([half, -half], axis=1)

    def varied(own: Array) -> Parameters:
        pairs = zip(steps.items(), own.tolist(), strict=True)
        return replace(defaults, **{n: getattr(defaults, n) * f**level for (n, f), level in pairs})

    results = Parallel(settings.jobs, return_as="generator")(
        delayed(_log_error)(split, varied(own), seed)
        for seed, (split, _) in enumerate(splits)
        for own in levels[seed]
    )
    logs = np.array(list(tqdm(results, total=levels[..., 0].size, disable=None, leave=False)))
    # A set's say grows as the root of its number of splits.
    weights = np.array([count**-0.25 for _, count in splits])
    changes, errors = effects(levels, logs.reshape(len(splits), -1), weights)
    rows = []
    for (name, factor), change, error in zip(steps.items(), changes, errors, strict=True):
        default, side = getattr(defaults, name), int(change.argmin())
        is_beaten = change[side] < -_SIGNIFICANT * error[side]
        figures = {
            "default": default,
            "chosen": default * factor ** (2 * side - 1) if is_beaten else default,
            "rmse_if_lower": np.exp(change[0]),
            "rmse_if_higher": np.exp(change[1]),
            "standard_error": error.mean(),
        }
        rows += [Row("settings", name, metric, float(value)) for metric, value in figures.items()]
    return rows


def effects(levels: Array, values: Array, weights: Array) -> tuple[Array, Array]:
    """(p, 2) what lowering and raising each parameter adds to `values`, and the standard errors.

    `levels` (splits, runs, p) are -1, 0 or 1. Each split has a mean, and a weight, of its own.
    """
    design = np.stack([levels < 0, levels > 0], axis=3).reshape(*values.shape, -1).astype(float)
    design = np.concatenate((design - design.mean(axis=1, keepdims=True)) * weights[:, None, None])
    targets = ((values - values.mean(axis=1, keepdims=True)) * weights[:, None]).ravel()
    inverse = np.linalg.pinv(design)
    changes = inverse @ targets
    freedom = max(len(targets) - len(values) - len(changes), 1)
    variances = inverse**2 @ (targets - design @ changes) ** 2 * len(targets) / freedom
    return changes.reshape(-1, 2), np.sqrt(variances).reshape(-1, 2)


def _log_error(split: Split, parameters: Parameters, seed: int) -> float:
    skill = learn_with(parameters, split.train, seed)
    errors = [
        np.mean([rmse(skill.forecast(seen).mean, rest) for seen, rest in split.trials(prefix)])
        for prefix in PREFIXES
    ]
    return float(np.log(errors).mean())
