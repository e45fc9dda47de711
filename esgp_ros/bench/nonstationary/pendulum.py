"""`esgp bench pendulum`: the paper's Table 1, by cross-validation on a simulated cart-pole."""

import io
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import KFold

from esgp_ros.arrays import Array
from esgp_ros.bench.nonstationary import cart_pole
from esgp_ros.bench.nonstationary.comparison import Fold, compare
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core import LatentInputGP
from esgp_ros.files import write_atomically

POINTS, QUICK_POINTS = 400, 80
FOLDS, QUICK_FOLDS = 10, 2


def run(settings: BenchSettings) -> list[Row]:
    n_points, n_folds = (QUICK_POINTS, QUICK_FOLDS) if settings.quick else (POINTS, FOLDS)
    print("The paper's data is not public: this is a simulated reconstruction.", file=sys.stderr)
    if settings.plots:
        Path(settings.plots).mkdir(parents=True, exist_ok=True)
        write_atomically(Path(settings.plots) / "pendulum.png", plot(n_points))
    tasks = {
        task: [
            fold
            for seed in range(settings.seeds or 1)
            for fold in folds(*data(task, n_points, seed), n_folds)
        ]
        for task in cart_pole.TASKS
    }
    return compare(tasks, settings)


def data(task: str, n_points: int, seed: int) -> tuple[Array, Array]:
    return cart_pole.data_set(task, n_points, np.random.default_rng([seed, *task.encode()]))


def folds(inputs: Array, targets: Array, n_folds: int) -> list[Fold]:
    return [
        Fold((inputs[train], targets[train]), (inputs[test], targets[test]))
        for train, test in KFold(n_folds).split(inputs)
    ]


def plot(n_points: int) -> bytes:
    """For each 2-D set, as a PNG: the data, the learned latent input, and the mean."""
    angles, positions = (np.linspace(-end, end, 120) for end in cart_pole.STATE_LIMITS[:2])
    grid = np.stack(np.meshgrid(angles, positions), axis=-1).reshape(-1, 2)
    balancing = cart_pole.can_balance(np.pad(grid, ((0, 0), (0, 2)))).reshape(len(positions), -1)

    figure = Figure((12, 6.4), constrained_layout=True)
    figure.suptitle("Simulated cart-pole. The red lines bound the true balancing region.")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for task, (left, *others) in zip(("force-2d", "loss-2d"), panels, strict=True):
        inputs, targets = data(task, n_points, seed=0)
        fitted = LatentInputGP().fit(inputs, targets)
        figure.colorbar(left.scatter(*inputs.T, c=targets, s=14), ax=left)
        left.set(title=f"{task}: data", ylabel="cart position (m)")
        fields = {"latent input ℓ": fitted.latent_map(grid), "mean": fitted.predict(grid).mean}
        for axes, (title, values) in zip(others, fields.items(), strict=True):
            field = values.reshape(balancing.shape)
            figure.colorbar(axes.pcolormesh(angles, positions, field, shading="auto"), ax=axes)
            axes.set_title(f"{task}: learned {title}")
    for axes in panels.flat:
        axes.contour(angles, positions, balancing, [0.5], colors="red", linewidths=0.8)
    for axes in panels[-1]:
        axes.set_xlabel("angle from upright (rad)")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80)
    return picture.getvalue()
