"""Scoring methods on splits: each learns from the training motions and finishes the tested ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import PREFIXES, Split
from esgp_ros.bench.imitation.peers.tuning import Forecaster
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.errors import EsgpError
from esgp_ros.evaluation.metrics import score

CENTIMETRES = 100.0
_SEEDS = 3
_UNITS = {"rmse": "cm", "dtw": "cm", "end_error": "cm", "orientation_error": "degrees"}
Value = TypeVar("Value")
Scores = list[dict[str, Any]]
"""One entry for each trial: its prefix, and its metrics by name."""


def forecast_scores(forecast: Forecaster, split: Split, steered: bool = False) -> Scores:
    """A `steered` forecaster is told where each motion really ends."""
    trials = []
    for prefix in PREFIXES:
        for seen, rest in split.trials(prefix):
            mean, covariance, radius = forecast(seen, rest[-1]) if steered else forecast(seen)
            covariance = None if covariance is None else covariance * CENTIMETRES**2
            scores = score(mean * CENTIMETRES, covariance, rest * CENTIMETRES, radius=radius)
            trials.append({"prefix": prefix, **scores})
    return trials


@dataclass(frozen=True)
class Method:
    """`learn` takes the training motions and a seed. Only a `random` method has use for several."""

    learn: Callable[[list[Array], int], Any]
    random: bool = False


def compare(
    tasks: Mapping[str, Sequence[Split]],
    methods: Mapping[str, Method],
    settings: BenchSettings,
    measure: Callable[[Any, Split], Scores] = forecast_scores,
) -> list[Row]:
    """The mean of each metric over a task's test motions, then over seeds."""
    runs = [
        (task, name, seed, split)
        for task, splits in tasks.items()
        for name, method in chosen(methods, settings).items()
        for seed in (seeds(settings) if method.random else [0])
        for split in (map(shortened, splits[:1]) if settings.quick else splits)
    ]
    results = Parallel(settings.jobs, return_as="generator")(
        delayed(_run)(methods[name], seed, split, measure) for _, name, seed, split in runs
    )
    progress = tqdm(results, total=len(runs), disable=None, leave=False)
    return averaged(
        {"task": task, "method": name, "seed": seed, **trial}
        for (task, name, seed, _), trials in zip(runs, progress, strict=True)
        for trial in trials
    )


def averaged(trials: Iterable[Mapping[str, Any]]) -> list[Row]:
    """Rows from trials that each have a task, a prefix, a method, a seed and some metrics."""
    keys = ["task", "prefix", "method"]
    by_seed = pd.DataFrame(trials).groupby([*keys, "seed"], sort=False).mean()
    rows = [
        Row(task, method, metric, float(values.mean()), {"prefix": prefix}, _notes(metric, values))
        for (task, prefix, method), group in by_seed.groupby(keys, sort=False)
        for metric, values in group.dropna(axis=1, how="all").items()
    ]
    return sorted(rows, key=lambda row: list(PREFIXES).index(row.labels["prefix"]))


def chosen(methods: Mapping[str, Value], settings: BenchSettings) -> dict[str, Value]:
    for name in settings.methods:
        if name not in methods:
            raise EsgpError(f"this benchmark has no method {name!r}; it has {', '.join(methods)}")
    return {name: methods[name] for name in settings.methods or methods}


def seeds(settings: BenchSettings) -> range:
    return range(settings.seeds or (1 if settings.quick else _SEEDS))


def shortened(split: Split) -> Split:
    """Five training motions, for a quick run. Nothing that it shows comes from the tested ones."""
    return Split(split.name, split.train[:3], split.train[3:5])


def _run(
    method: Method, seed: int, split: Split, measure: Callable[[Any, Split], Scores]
) -> Scores:
    return measure(method.learn(split.train, seed), split)


def _notes(metric: str, by_seed: pd.Series) -> dict[str, str | float]:
    notes: dict[str, str | float] = {"unit": _UNITS[metric]} if metric in _UNITS else {}
    if len(by_seed) > 1:
        notes["spread"] = float(by_seed.std(skipna=False))
    return notes
