"""From prepared demonstrations to everything that a model file holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.chart import Chart
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.dynamics import calibration, learning
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.settings import SkillSettings


class Trained(NamedTuple):
    """`exemplars` are the indices of the demonstrations that the forecaster keeps, in its order."""

    settings: SkillSettings
    demonstrations: tuple[Demonstration, ...]
    report: Report
    forecaster: Forecaster
    exemplars: list[int]


def train(taught: tuple[Demonstration, ...], settings: SkillSettings, parts: Parts) -> Trained:
    order = _distinct_in_order([one.points for one in taught])
    chart = Chart.around([taught[index].points for index in order], taught[0].space)
    motions = [chart.flatten_motion(taught[index].points) for index in order]
    # Chart coordinates depend on neither units nor the signs of quaternions, so they settle it.
    ranks = _distinct_in_order([motion.round(6) for motion in motions])
    order, motions = [order[rank] for rank in ranks], [motions[rank] for rank in ranks]
    if settings.rhythmic:
        learned = learning.learn_rhythm(motions, settings.seed)
    else:
        learned = learning.learn_stroke(motions, settings.seed, settings.latent_input, parts)
    report = Report()
    if learned.folds:
        report = Report(
            float(np.mean([_error(fold[0].errors, chart) for fold in learned.folds])),
            calibration.coverage(learned.folds),
            tuple(taught[index].name for index in sorted(order[row] for row in learned.misfits)),
        )
    forecaster = Forecaster(chart, learned.model, settings.rate)
    return Trained(settings, taught, report, forecaster, [order[row] for row in learned.exemplars])


def _distinct_in_order(motions: Sequence[Array]) -> list[int]:
    """Indices in an order that the content alone decides. A copy adds nothing, and is left out."""
    keys = {
        (len(one), *one[-1], *one[0], (one + 0.0).tobytes()): i for i, one in enumerate(motions)
    }
    return [keys[key] for key in sorted(keys)]


def _error(errors: Array, chart: Chart) -> float:
    axes = chart.axes(Kind.POSITION) or chart.axes(Kind.JOINT) or slice(None)
    return float(np.sqrt(np.square((errors * chart.scale)[:, axes]).sum(axis=1).mean()))
