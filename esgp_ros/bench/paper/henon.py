"""Section V-B: continue the Hénon map."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.forecasters import (
    TRIVIAL,
    FreeRun,
    SequenceForecaster,
    free_run,
    table_one,
)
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

_WARM_UP, _ROLLOUTS = 100, 32
# A forecast is valid, and a point is on the attractor, within this many standard deviations.
_TOLERANCE = 0.1
_MOST_VALID_STEPS, _STARTS = 60, 10

_PAPER = table_one(100, 0.9, 0.1, _WARM_UP, 0.8)
_OURS = ESGP(
    spectral_radius=0.1,
    washout=_WARM_UP,
    readout=GaussianProcess(min_noise=1e-14, evidence_points=300, iterations=30),
)
_RESERVOIRS = {
    f"input scaling {scaling}": replace(_OURS, input_scaling=scaling, bias_scaling=0.5)
    for scaling in (0.1, 0.3)
}
_METRICS = ("nae84", "nae120", "nae400", "nae_mean")
_TABLE_III = {
    "esgp": (0.5745, 0.7512, 0.5641, 0.8883),
    "linear-esn": (0.6439, 0.9304, 0.6995, 0.9172),
    "ridge-esn": (0.6020, 0.9260, 0.6641, 0.9083),
    "svesm": (0.6469, 1.3939, 0.5156, 0.9734),
    "gpdm": (0.0921, 0.7549, 0.4912, 0.9121),
}


def orbit(length: int) -> Array:
    """Eq. 38 and 39, from the origin: (length, 2)."""
    points = [(0.0, 0.0)]
    while len(points) < length:
        x, y = points[-1]
        points.append((y + 1 - 1.4 * x * x, 0.3 * x))
    return np.array(points)


class MeanOfRollouts(FreeRun):
    """Past the horizon of a chaotic system the rollouts part, and their mean is the best guess."""

    def means(self, prefixes: list[Array], steps: int) -> Array:
        rollouts = self.model.sample(prefixes, steps, _ROLLOUTS, self.model.settings.seed)
        return np.asarray(rollouts.mean(axis=1))


class Henon(Task):
    name = "henon"
    criterion = "nae_mean"
    channels = ("y1", "y2")
    caption = "Hénon: one generated orbit (blue) on the true attractor (grey)"
    differences = (
        "the same orbit in exact arithmetic, but rounding decides it after some 80 steps, "
        "so the NAE at a single step is chance"
    )

    def __init__(self, quick: bool) -> None:
        n_taught, n_tested = (300, 500) if quick else (1000, 2000)
        taught, tested = np.split(orbit(n_taught + n_tested), [n_taught])
        self.tests = [Case([taught], [tested[:_WARM_UP]], [tested[_WARM_UP:]])]
        early, late = np.split(taught, [n_taught * 7 // 10])
        self.validation = [Case([early], [early[-_WARM_UP:]], [late])]
        self.published = {
            name: dict(zip(_METRICS, row, strict=True)) for name, row in _TABLE_III.items()
        }
        gpdm = GPDM(2, iterations=5 if quick else 100)
        models = {f"prefix of {count}": replace(gpdm, prefix_frames=count) for count in (2, 3, 10)}
        ours = {name: free_run(model, MeanOfRollouts) for name, model in _RESERVOIRS.items()}
        self.methods = {
            "esgp": TunedMethod(ours),
            "esgp-paper": TunedMethod.fixed(free_run(_PAPER)),
            **reservoir_baselines({**_RESERVOIRS, "Table I": _PAPER}, n_taught),
            "gpdm": TunedMethod(models, 1, f"learns from the last {gpdm.most_frames} steps"),
            **TRIVIAL,
        }

    def measure(self, model: SequenceForecaster, case: Case) -> ScoredAnswers:
        truth, scale = case.truths[0], case.truths[0].std(axis=0)
        errors = np.mean(np.abs(model.answers(case)[0] - truth) / scale, axis=1)
        generated = model.samples(case.shown[0], len(truth), 1)[0]
        scores = {
            **{f"nae{step}": errors[[step - 1]] for step in (84, 120, 400)},
            "nae_mean": errors,
            "valid_steps": _valid_steps(model, case),
            "attractor_kept": np.array([overlap(generated / scale, truth / scale)]),
        }
        return ScoredAnswers(scores, [generated])

    def loss(self, model: SequenceForecaster, case: Case) -> float:
        return -float(_valid_steps(model, case).mean())

    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        axes.plot(*case.truths[0].T, ".", color=TRUTH_COLOUR, markersize=5)
        axes.plot(*answers[0].T, ".", color=FORECAST_COLOUR, markersize=1.5)
        axes.set(xlim=(-1.6, 1.6), ylim=(-0.5, 0.5), xlabel="y₁", ylabel="y₂")


def overlap(first: Array, second: Array) -> float:
    """The lesser share of one set's points that lie near the other: a collapse scores low too."""
    pairs = [(first, second), (second, first)]
    return min(float(np.mean(KDTree(one).query(other)[0] < _TOLERANCE)) for one, other in pairs)


def _valid_steps(model: SequenceForecaster, case: Case) -> Array:
    """From several starts along the truth, since some stretches are far easier than others."""
    whole = np.vstack([case.shown[0], case.truths[0]])
    starts = np.linspace(_WARM_UP, len(whole) - _MOST_VALID_STEPS, _STARTS).astype(int)
    means = model.means([whole[start - _WARM_UP : start] for start in starts], _MOST_VALID_STEPS)
    errors = np.abs(means - whole[starts[:, None] + np.arange(_MOST_VALID_STEPS)])
    valid = (errors <= _TOLERANCE * whole.std(axis=0)).all(axis=2)
    return np.asarray(valid.cumprod(axis=1).sum(axis=1))


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([Henon(settings.quick)], settings)
