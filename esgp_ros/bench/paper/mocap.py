"""Section V-F: continue a walk from its first ten frames."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.forecasters import TRIVIAL, SequenceForecaster, free_run, table_one
from esgp_ros.bench.paper.gait import Gait
from esgp_ros.bench.paper.gpdm import GPDM
from esgp_ros.bench.paper.readouts import reservoir_baselines
from esgp_ros.bench.paper.runner import run_tasks
from esgp_ros.bench.paper.task import (
    FORECAST_COLOUR,
    TRUTH_COLOUR,
    Case,
    ScoredAnswers,
    Task,
    Trace,
    TunedMethod,
)
from esgp_ros.bench.paper.walks import TESTS, TRAINING, Walks
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core.esgp import ESGP
from esgp_ros.evaluation.metrics import rmse

_SHOWN = 10
_CYCLE = 40  # frames, a little over one stride of each leg
_VALIDATION_STARTS = (0, 7, 14, 21)
_DRAWN = "07_01"

_PAPER = table_one(100, 0.998, 0.1, 0, 0.998)
_RESERVOIRS = {
    f"input scaling {scaling}": ESGP(
        spectral_radius=0.5, retention=0.5, input_scaling=scaling, washout=3, standardize=False
    )
    for scaling in (0.01, 0.1)
}
_TABLE_VI = {"esgp": 69.24, "ridge-esn": 98.98, "svesm": 78.05, "gpdm": 73.67}


class Mocap(Task):
    name = "mocap"
    criterion = "rmse"
    caption = f"The end of walk {_DRAWN}, by an unseen walker: forecast (blue) and truth (grey)"
    differences = (
        "the same walks and frames, but as BVH, whose 54 channels are not the paper's 50, "
        "so the figures are close in kind and not in number"
    )
    panel_size = (6.4, 1.7)

    def __init__(self, quick: bool) -> None:
        self.walks = Walks.load()
        self.channels = self.walks.names
        taught = [self.walks.poses(name) for name in TRAINING]
        self.tests = [_case(taught, [self.walks.poses(name) for name in TESTS], TESTS)]
        self.validation = [
            _case(taught[:out] + taught[out + 1 :], [walk[start:] for start in _VALIDATION_STARTS])
            for out, walk in enumerate(taught[: 1 if quick else None])
        ]
        self.published = {name: {"rmse": value} for name, value in _TABLE_VI.items()}
        gaits = {
            f"{size} dimensions, cadence power {power}": Gait(self.walks.centre[:3], size, power)
            for size, power in product((3, 4), (0.35, 0.5, 0.2))
        }
        models = {
            name: GPDM(balanced=balanced, iterations=5 if quick else 500)
            for name, balanced in [("balanced", True), ("plain", False)]
        }
        self.methods = {
            "esgp": TunedMethod(gaits),
            "esgp-paper": TunedMethod.fixed(free_run(_PAPER)),
            **reservoir_baselines({**_RESERVOIRS, "Table I": _PAPER}, sum(map(len, taught))),
            "gpdm": TunedMethod(models, 1),
            **TRIVIAL,
        }

    def measure(self, model: SequenceForecaster, case: Case) -> ScoredAnswers:
        answers = model.answers(case)
        pairs = list(zip(answers, case.truths, strict=True))
        swings = np.array([_swing(answer) / _swing(truth) for answer, truth in pairs])
        scores = {
            "rmse": np.array([rmse(*pair) for pair in pairs]),
            "final_swing": swings,
            "walking": (swings > 0.5) & (swings < 2),
        }
        return ScoredAnswers(scores, answers)

    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        index = case.names.index(_DRAWN)
        for poses, colour in [
            (case.truths[index], TRUTH_COLOUR),
            (answers[index], FORECAST_COLOUR),
        ]:
            for place, limbs in enumerate(self.walks.limbs(_DRAWN, poses)[-_CYCLE::4]):
                side_view = limbs[..., [0, 2]] - limbs[0, 0, [0, 2]] + [0.9 * place, 0]
                axes.add_collection(LineCollection(list(side_view), colors=colour))
        axes.set(xlim=(-0.6, 8.7), ylim=(-1.1, 0.8), aspect="equal")
        axes.set_axis_off()

    def trace(self, model: SequenceForecaster, case: Case, index: int) -> Trace:
        plain = super().trace(model, case, index)
        poses = {"truth": plain.truth, "forecast": plain.forecast}
        bodies = {who: self.walks.limbs(case.names[index], each) for who, each in poses.items()}
        return plain._replace(bodies=bodies)


def _case(taught: list[Array], tested: list[Array], names: tuple[str, ...] = ()) -> Case:
    return Case(
        taught, [each[:_SHOWN] for each in tested], [each[_SHOWN:] for each in tested], names
    )


def _swing(poses: Array) -> float:
    """How widely the joints move during the last cycle."""
    return float(np.linalg.norm(poses[-_CYCLE:].std(axis=0)))


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([Mocap(settings.quick)], settings)
