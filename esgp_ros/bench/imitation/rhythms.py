"""`esgp bench rhythms`: a rhythm's phase and tempo, fitted to the cycle or read out by the ESGP.

Both ways use the same mean cycle, and the same fading offset. Each is scored over the cycle that
follows the prefix. The walks are the four CMU training walks, each left out in turn.
"""

from collections.abc import Callable, Iterator

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import Split
from esgp_ros.bench.imitation.protocol import chosen
from esgp_ros.bench.paper.walks import TRAINING, Walks
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core.sparse import InducingPoints
from esgp_ros.evaluation.metrics import rmse
from esgp_ros.model.features import Features
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.periodic.limit_cycle import Periodic
from esgp_ros.model.takes import Takes

_PREFIXES = {"3": 0.0, "half a cycle": 0.5, "1 cycle": 1.0}
Forecaster = Callable[[Array, int], Array]


def run(settings: BenchSettings) -> list[Row]:
    methods = chosen({"hold-still": _still, "esgp": _fitted, "gp-readout": _read_out}, settings)
    rows = []
    for task, splits in {"cmu-walks": _walks(), "simulated-wiping": _wipes()}.items():
        for name, learn in methods.items():
            errors = [_errors(learn, split) for split in (splits[:1] if settings.quick else splits)]
            for prefix, error in zip(_PREFIXES, np.mean(errors, axis=0).tolist(), strict=True):
                rows.append(Row(task, name, "rmse", error, {"prefix": prefix}, {"unit": "sizes"}))
    return rows


def _errors(learn: Callable[[Periodic, int], Forecaster], split: Split) -> list[float]:
    points = np.vstack(split.train)
    centre, size = points.mean(axis=0), np.sqrt(points.var(axis=0).sum())
    model = Periodic.of([(motion - centre) / size for motion in split.train], 0)
    forecast, cycle = learn(model, len(split.train)), round(model.period)

    def trials(shown: int) -> Iterator[float]:
        for motion in split.test:
            for first in range(0, cycle // 2, 3):
                seen, rest = np.split((motion[first:] - centre) / size, [shown])
                yield rmse(forecast(seen, cycle), rest[:cycle])

    return [float(np.mean([*trials(max(3, int(share * cycle)))])) for share in _PREFIXES.values()]


def _still(model: Periodic, taught: int) -> Forecaster:
    return lambda seen, steps: seen[-1:]


def _fitted(model: Periodic, taught: int) -> Forecaster:
    def forecast(seen: Array, steps: int) -> Array:
        motion = model.begin(seen[0], 0.0)
        for point in seen[1:]:
            motion = motion.after(point, 0.0)
        return motion.plan(None, steps).points[1:]

    return forecast


def _read_out(model: Periodic, taught: int) -> Forecaster:
    """The point-to-point model's reservoir and GP, on variations that start at any phase."""
    parameters, rng, dims = Parameters(), np.random.default_rng(0), len(model.spread)
    count, steps = parameters.variations, np.arange(round(2 * model.period))
    tempos = rng.normal(0, 2 * model.pace_spread, (count, 1))
    phases = rng.random((count, 1)) + np.exp(tempos) * steps / model.period
    waves = np.sin(2 * np.pi * (phases[..., None] / 2 + rng.random((count, 1, dims))))
    paths = model.at(phases) + model.spread * (rng.normal(size=(count, 1, dims)) + waves)
    paths += rng.normal(0, model.noise**0.5 + parameters.sensor_noise, paths.shape)

    cells = len(model.cycle) - 1
    intervals, noise = np.full((1, cells), model.period / cells), np.full(dims, model.noise)
    takes = Takes(model.cycle[None], intervals, np.linspace(0, 1, cells + 1), np.zeros(1), noise)
    features = Features.random(takes, np.ones(dims, bool), len(steps), None, parameters, rng)
    cuts = rng.integers(2, len(steps), (count, parameters.prefixes))
    cuts[:, 0] = 2
    inputs, turns = (
        features.at_steps(paths @ features.axes, cuts),
        np.take_along_axis(phases, cuts, 1).ravel(),
    )
    inducing = InducingPoints(
        rng.permutation(inputs)[: parameters.inducing], parameters.linear_variance
    )
    circle = np.exp(2j * np.pi * turns)
    targets = np.column_stack([circle.real, circle.imag, np.repeat(tempos, parameters.prefixes)])
    noise = np.full(len(inputs), parameters.noise_variance / taught)
    weights = inducing.condition(inducing.basis(inputs), targets, noise).weights

    def forecast(seen: Array, steps: int) -> Array:
        last = features.at_steps(seen[None] @ features.axes, np.array([[len(seen) - 1]]))
        [(cosine, sine, tempo)] = inducing.basis(last) @ weights
        cycles = np.exp(tempo) * np.arange(steps + 1) / model.period
        points = model.at(np.arctan2(sine, cosine) / (2 * np.pi) + cycles)
        return np.asarray(points + np.exp(-cycles)[:, None] * (seen[-1] - points[0]))[1:]

    return forecast


def _walks() -> list[Split]:
    walks = Walks.load()
    angles = {name: walks.poses(name)[:, 3:] for name in TRAINING}
    return [
        Split(name, [other for other in angles.values() if other is not own], [own])
        for name, own in angles.items()
    ]


def _wipes() -> list[Split]:
    """Figures of 8, which differ by 10% in tempo and 5% in size, with 1 mm of noise."""
    rng = np.random.default_rng(0)

    def wipe() -> Array:
        angles = 2 * np.pi * (rng.random() + np.arange(110) / rng.lognormal(np.log(28), 0.1))
        path = np.sin(np.outer(angles, [1, 2])) * rng.lognormal(np.log([0.2, 0.08]), 0.05)
        return np.asarray(path + rng.normal(0, 0.001, path.shape))

    return [Split("wiping", [wipe() for _ in range(3)], [wipe() for _ in range(6)]) for _ in "abc"]
