"""Section V-C: draw a figure 8 that has few points a cycle, from its first point alone."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.forecasters import TRIVIAL, SequenceForecaster, free_run, table_one
from esgp_ros.bench.paper.gpdm import GPDM
from esgp_ros.bench.paper.readouts import reservoir_baselines
from esgp_ros.bench.paper.runner import run_tasks
from esgp_ros.bench.paper.task import (
    FORECAST_COLOUR,
    TRUTH_COLOUR,
    Case,
    ScoredAnswers,
    Task,
    TunedMethod,
)
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core.esgp import ESGP
from esgp_ros.core.regression import GaussianProcess

_TAUGHT, _TESTED = 200, 1000

_PAPER = table_one(1000, 0.98, 0.2, 0, 0.0)
_OURS = ESGP(bias_scaling=0.3, readout=GaussianProcess(min_noise=1e-10))
_RESERVOIRS = {
    f"radius {radius}, input scaling {scaling}": replace(
        _OURS, spectral_radius=radius, input_scaling=scaling
    )
    for radius, scaling in [(0.5, 1.0), (0.9, 0.5)]
}


def figure(length: int) -> Array:
    """A cycle takes 6π steps, so no point ever recurs and none can be learned by heart."""
    angles = np.arange(length) / 3
    return np.column_stack([np.sin(2 * angles), np.cos(angles)])


class Figure8(Task):
    name = "figure8"
    criterion = "nrmse"
    channels = ("x", "y")
    caption = "Figure 8: the generated points (blue) on the true path (grey)"
    differences = "a reconstruction: the paper gives no period, and ours is 6π steps"

    def __init__(self, quick: bool) -> None:
        points = figure(1 + (2 * _TAUGHT if quick else _TESTED))
        taught = points[:_TAUGHT]
        self.tests = [Case([taught], [points[:1]], [points[1:]])]
        self.validation = [Case([taught[: _TAUGHT // 2]], [taught[:1]], [taught[1:]])]
        self.published = {"esgp": {"nrmse": 0.8144}, "ridge-esn": {"nrmse": 1.2961}}
        paper = replace(_PAPER, neurons=100) if quick else _PAPER
        # With longer delays the search ends in a tangle that cannot replay the training points.
        models = {
            f"{size} dimensions, delays {delays}": GPDM(
                size, delays, iterations=5 if quick else 300
            )
            for size, delays in [(4, (0, 1)), (3, (0, 1)), (4, (0, 1, 2))]
        }
        self.methods = {
            "esgp": TunedMethod({name: free_run(model) for name, model in _RESERVOIRS.items()}),
            "esgp-paper": TunedMethod.fixed(free_run(paper)),
            **reservoir_baselines({**_RESERVOIRS, "Table I": paper}, _TAUGHT),
            "gpdm": TunedMethod(models, 1),
            **TRIVIAL,
        }

    def measure(self, model: SequenceForecaster, case: Case) -> ScoredAnswers:
        (answer,), (truth,) = model.answers(case), case.truths
        nrmse = np.sqrt(np.mean((answer - truth) ** 2 / truth.var(axis=0)))
        return ScoredAnswers({"nrmse": np.array([nrmse])}, [answer])

    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        axes.plot(*case.truths[0].T, color=TRUTH_COLOUR, linewidth=0.3)
        axes.plot(*answers[0].T, ".", color=FORECAST_COLOUR, markersize=3)
        axes.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5))


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([Figure8(settings.quick)], settings)
