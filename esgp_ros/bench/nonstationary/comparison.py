"""Scoring regressors on held-out points, as a ratio to the stationary GP."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.protocol import chosen
from esgp_ros.bench.nonstationary.svr import SVR
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core import LatentInputGP, MixtureGP
from esgp_ros.core.latent.mixture import FittedMixtureGP
from esgp_ros.core.regression import Regressor

METHODS: dict[str, Regressor] = {
    "latent": LatentInputGP(),
    "moe": MixtureGP(),
    "stationary": LatentInputGP(restarts=0, kernel="rbf"),
    "svr": SVR(),
}
QUICK_METHODS = METHODS | {
    "latent": LatentInputGP(restarts=1, iterations=20),
    "moe": MixtureGP(warm_up=4, moves=4),
}
METRICS = ["mse", "nlpd", "seconds"]


class Fold(NamedTuple):
    train: tuple[Array, Array]  # inputs and targets
    test: tuple[Array, Array]


def compare(tasks: Mapping[str, Sequence[Fold]], settings: BenchSettings) -> list[Row]:
    """The mean of each metric over a task's folds. `seconds` is one fit's processor time."""
    methods = chosen(QUICK_METHODS if settings.quick else METHODS, settings)
    runs = [(task, name, fold) for task in tasks for name in methods for fold in tasks[task]]
    results = Parallel(settings.jobs)(
        delayed(score)(methods[name], fold)
        for _, name, fold in tqdm(runs, disable=None, leave=False)
    )
    index = pd.MultiIndex.from_tuples([run[:2] for run in runs], names=["task", "method"])
    means = pd.DataFrame(results, index).groupby(index.names, sort=False).mean()
    return [row for task in tasks for row in _rows(task, means.loc[task])]


def score(regressor: Regressor, fold: Fold) -> dict[str, float]:
    inputs, targets = fold.test
    with threadpool_limits(1):
        start = time.thread_time()
        fitted = regressor.fit(*fold.train)
        seconds = time.thread_time() - start
        prediction = fitted.predict(inputs)
    densities = stats.norm.logpdf(targets, prediction.mean, np.sqrt(prediction.variance))
    return {
        "mse": float(np.mean((prediction.mean - targets) ** 2)),
        "nlpd": float(-densities.mean()),
        "seconds": seconds,
        **(asdict(fitted.diagnostics) if isinstance(fitted, FittedMixtureGP) else {}),
    }


def _rows(task: str, means: pd.DataFrame) -> Iterator[Row]:
    """The sampler's diagnostics go with its `mse` row."""
    for name, values in means.iterrows():
        notes = values.drop(METRICS).dropna().to_dict()
        for metric in METRICS:
            yield Row(task, name, metric, values[metric], notes=notes if metric == "mse" else {})
        if "stationary" in means.index:
            yield Row(task, name, "mse_ratio", values["mse"] / means["mse"]["stationary"])
