"""Section V-A: continue the chaotic Mackey-Glass series."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.forecasters import TRIVIAL, SequenceForecaster, free_run, table_one
from esgp_ros.bench.paper.gpdm import GPDM
from esgp_ros.bench.paper.readouts import reservoir_baselines
from esgp_ros.bench.paper.runner import run_tasks
from esgp_ros.bench.paper.task import FORECAST_COLOUR, Case, ScoredAnswers, Task, TunedMethod
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core.esgp import ESGP
from esgp_ros.core.regression import GaussianProcess

_SUBSTEPS, _DELAY, _TRANSIENT = 10, 17, 1000
_WARM_UP, _LONG_WARM_UP, _HORIZON = 100, 1000, 150

_PAPER = table_one(400, 0.99, 0.1, _WARM_UP, 0.8)
_OURS = ESGP(
    neurons=400,
    input_scaling=0.3,
    bias_scaling=0.3,
    washout=_WARM_UP,
    increments=True,
    # On fewer points the evidence picks a length scale that is too long for all of them.
    readout=GaussianProcess(min_noise=1e-12, evidence_points=1500, iterations=20),
)
_RESERVOIRS = {
    f"radius {radius}, γ {retention}": replace(_OURS, spectral_radius=radius, retention=retention)
    for radius, retention in [(1.1, 0.2), (0.9, 0.5), (1.2, 0.5)]
}
_METRICS = ("nae84", "nae120", "nae_mean")
_TABLE_II = {
    "esgp": (0.0017, 0.0047, 0.0016),
    "linear-esn": (0.0166, 0.0280, 0.0138),
    "ridge-esn": (0.0119, 0.0175, 0.0094),
    "svesm": (0.0657, 0.0756, 0.0745),
    "gpdm": (0.1116, 0.7457, 0.5396),
}


def series(length: int, history: float) -> Array:
    """Eq. 36 from a constant `history`, once on the attractor, as tanh(y - 1): (length, 1)."""
    lag = _DELAY * _SUBSTEPS + 1
    values = [history] * lag
    for _ in range((_TRANSIENT + length) * _SUBSTEPS):
        now, past = values[-1], values[-lag]
        values.append(now + (0.2 * past / (1 + past**10) - 0.1 * now) / _SUBSTEPS)
    return np.asarray(np.tanh(np.array(values[::_SUBSTEPS][-length:]) - 1)[:, None])


class MackeyGlass(Task):
    name = "mackey-glass"
    criterion = "nae_mean"
    channels = ("y",)
    caption = "Mackey-Glass: the mean NAE at each step of the free run"
    differences = "the same system and sizes, but our own draws of the series and the reservoirs"

    def __init__(self, quick: bool) -> None:
        length, n_tests = (600, 3) if quick else (6000, 50)
        taught = series(length, 1.2)
        fresh = series(_LONG_WARM_UP + n_tests * (_WARM_UP + _HORIZON), 0.7)
        self.tests = [_case(taught, fresh, _LONG_WARM_UP, _WARM_UP + _HORIZON)]
        # Half of the series is enough to rank settings by, at an eighth of the cost.
        early, late = np.split(taught, 2)
        self.validation = [_case(early, late, _WARM_UP, _HORIZON)]
        self.published = {
            name: dict(zip(_METRICS, row, strict=True)) for name, row in _TABLE_II.items()
        }
        gpdm = GPDM(4, delays=(0, 6, 12, 18), iterations=5 if quick else 200)
        models = {f"prefix of {count}": replace(gpdm, prefix_frames=count) for count in (3, 10)}
        self.methods = {
            "esgp": TunedMethod({name: free_run(model) for name, model in _RESERVOIRS.items()}),
            "esgp-paper": TunedMethod.fixed(free_run(_PAPER)),
            **reservoir_baselines({**_RESERVOIRS, "Table I": _PAPER}, length),
            "gpdm": TunedMethod(models, 1, f"learns from the last {gpdm.most_frames} steps"),
            **TRIVIAL,
        }

    def measure(self, model: SequenceForecaster, case: Case) -> ScoredAnswers:
        errors = _errors(model, case, _WARM_UP, _HORIZON)
        settled = _errors(model, case, _LONG_WARM_UP, 84)[:, -1]
        scores = {
            "nae84": errors[:, 83],
            "nae120": errors[:, 119],
            "nae_mean": errors.mean(axis=1),
            "nrmse84": np.sqrt(np.mean(settled**2, keepdims=True)),
        }
        return ScoredAnswers(scores, list(errors))

    def loss(self, model: SequenceForecaster, case: Case) -> float:
        return float(_errors(model, case, _WARM_UP, _HORIZON).mean())

    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        axes.semilogy(np.arange(1, _HORIZON + 1), np.mean(answers, axis=0), color=FORECAST_COLOUR)
        axes.set(xlabel="steps ahead", ylabel="NAE", ylim=(1e-8, 3))
        axes.grid(alpha=0.3)


def _case(taught: Array, tested: Array, warm_up: int, stride: int) -> Case:
    starts = range(warm_up, len(tested) - _HORIZON + 1, stride)
    shown = [tested[start - warm_up : start] for start in starts]
    return Case([taught], shown, [tested[start : start + _HORIZON] for start in starts])


def _errors(model: SequenceForecaster, case: Case, warm_up: int, steps: int) -> Array:
    """Eq. 37 for each sequence and step."""
    means, truths = (
        model.means([each[-warm_up:] for each in case.shown], steps),
        np.array(case.truths),
    )
    return np.asarray(np.abs(means - truths[:, :steps])[..., 0] / truths.std())


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([MackeyGlass(settings.quick)], settings)
