"""Section V-D: five people teach a reach, and other people's are finished from three points."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from scipy.interpolate import RBFInterpolator

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.bench.imitation.datasets import RATE, rail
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
from esgp_ros.evaluation.metrics import end_error, held, rmse
from esgp_ros.imitation.skill import Skill

_SHOWN = 3
_CENTIMETRES = 100.0
_GPDM_MOTIONS = 3

_PAPER = table_one(20, 0.98, 0.2, 0, 0.98)
_RESERVOIRS = {
    "100 neurons, steps as targets": ESGP(
        retention=0.9, input_scaling=0.5, bias_scaling=0.5, increments=True
    ),
    "Table I": _PAPER,
}
# The means of its five tasks. The two other columns cannot be read in our copy.
_TABLE_IV = {"esgp": 23.99, "ridge-esn": 43.98, "svesm": 26.84, "template": 28.42}


@dataclass(frozen=True, eq=False)
class SkillForecaster(SequenceForecaster):
    skill: Skill

    def means(self, prefixes: list[Array], steps: int) -> Array:
        return np.array([held(self.skill.forecast(prefix).mean, steps) for prefix in prefixes])

    def deviation(self, prefix: Array, steps: int) -> Array:
        return held(np.sqrt(np.diagonal(self.skill.forecast(prefix).covariance, 0, 1, 2)), steps)


@dataclass(frozen=True, eq=False)
class Template(SequenceForecaster):
    """The demonstration that began nearest, warped onto the new start by a thin-plate spline."""

    motions: list[Array]
    radius: float  # of the neighbourhood of the goal that stays in place, in metres

    def means(self, prefixes: list[Array], steps: int) -> Array:
        return np.array([held(self._warped(prefix), steps) for prefix in prefixes])

    def _warped(self, prefix: Array) -> Array:
        path = min(self.motions, key=lambda motion: rmse(motion, prefix))
        anchors = path[-1] + self.radius * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
        warp = RBFInterpolator(
            np.vstack([path[len(prefix) - 1], anchors]), np.vstack([prefix[-1], anchors])
        )
        return np.asarray(warp(path[len(prefix) :]))


class Grasp(Task):
    name = "grasp"
    criterion = "rmse"
    channels = ("x", "y", "z")
    caption = "Reaches by new people, from above: forecast from three points (blue), truth (grey)"
    differences = (
        "a reconstruction: the iCub recordings are not public, so this is RAIL, in cm, with three "
        "demonstrations a teacher; the paper gives no unit, and its figures are not comparable"
    )

    def __init__(self, quick: bool) -> None:
        splits = rail()[: 1 if quick else None]
        count = 4 if quick else None
        self.tests = [_case(each.train[:count], each.test[:count], each.name) for each in splits]
        # Each skill leaves out another teacher, whose three demonstrations lie side by side.
        self.validation = []
        for turn, case in enumerate(self.tests):
            order = np.roll(np.arange(len(case.train)), -3 * turn)
            motions = [case.train[index] for index in order]
            self.validation.append(_case(motions[3:], motions[:3], ""))
        self.published = {name: {"rmse": value} for name, value in _TABLE_IV.items()}
        templates = {f"radius {size} m": partial(_template, size) for size in (0.02, 0.1, 0.3)}
        self.methods = {
            "esgp": TunedMethod.fixed(
                lambda train, seed: SkillForecaster(Skill.learn(train, rate=RATE, seed=seed))
            ),
            "esgp-paper": TunedMethod.fixed(free_run(_PAPER)),
            **reservoir_baselines(_RESERVOIRS, sum(map(len, self.tests[0].train))),
            "gpdm": TunedMethod.fixed(
                partial(_gpdm, GPDM(iterations=5 if quick else 200)),
                1,
                f"learns from {_GPDM_MOTIONS} demonstrations, with fixed settings",
            ),
            "template": TunedMethod(templates, 1),
            **TRIVIAL,
        }

    def measure(self, model: SequenceForecaster, case: Case) -> ScoredAnswers:
        answers = model.answers(case)
        pairs = list(zip(answers, case.truths, strict=True))
        scores = {
            metric.__name__: _CENTIMETRES * np.array([metric(*pair) for pair in pairs])
            for metric in (rmse, end_error)
        }
        return ScoredAnswers(scores, answers)

    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        for truth, answer in zip(case.truths, answers, strict=True):
            axes.plot(*truth[:, :2].T, color=TRUTH_COLOUR, linewidth=1, zorder=1)
            axes.plot(*answer[:, :2].T, ".-", color=FORECAST_COLOUR, linewidth=1, markevery=[-1])
        seen = np.vstack(case.truths)
        (left, bottom, _), (right, top, _) = seen.min(axis=0) - 0.1, seen.max(axis=0) + 0.1
        axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)")


def _case(taught: list[Array], tested: list[Array], name: str) -> Case:
    shown, truths = [each[:_SHOWN] for each in tested], [each[_SHOWN:] for each in tested]
    return Case(taught, shown, truths, [name] * len(tested))


def _template(radius: float, train: list[Array], seed: int) -> Template:
    return Template(train, radius)


def _gpdm(model: GPDM, train: list[Array], seed: int) -> SequenceForecaster:
    """Evenly spaced demonstrations are by different teachers, from different starts."""
    return model([train[index] for index in evenly_spaced(len(train), _GPDM_MOTIONS)], seed)


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([Grasp(settings.quick)], settings)
