"""From prepared demonstrations to everything that a model file holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.model import calibration, learning
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.plan_errors import plan_errors

_MOST_PLANNED = 10


class Trained(NamedTuple):
    settings: SkillSettings
    demonstrations: tuple[Demonstration, ...]
    report: Report
    forecaster: Forecaster


def train(
    taught: tuple[Demonstration, ...], settings: SkillSettings, parameters: Parameters
) -> Trained:
    order = _distinct_in_order([one.points for one in taught])
    units = Normalization.around([taught[index].points for index in order], taught[0].space)
    motions = [units.flatten_motion(taught[index].points) for index in order]
    # These coordinates depend on neither units nor the signs of quaternions, so they settle it.
    ranks = _distinct_in_order([motion.round(6) for motion in motions])
    order, motions = [order[rank] for rank in ranks], [motions[rank] for rank in ranks]
    if settings.rhythmic:
        model, checked, misfits = learning.learn_periodic(motions, settings.seed)
    else:
        model, checked, misfits = learning.learn_point_to_point(
            motions, units.arm, settings.seed, settings.latent_input, parameters
        )
    dims, scale = len(units.scale), units.scale * units.arm
    errors = [np.sqrt(np.square(take[0].errors * scale).sum(axis=1).mean()) for take in checked]
    planned = motions[:: 1 + len(motions) // _MOST_PLANNED]
    report = Report(
        float(np.mean(errors)) if checked else None,
        calibration.coverage(checked, dims) if checked else None,
        tuple(taught[index].name for index in sorted(order[row] for row in misfits)),
        units.unit,
        tuple(np.mean([plan_errors(model, one, scale) for one in planned], axis=0).tolist()),
    )
    calibrated = calibration.Calibration.of(checked, dims)
    return Trained(settings, taught, report, Forecaster(units, model, calibrated, settings.rate))


def _distinct_in_order(motions: Sequence[Array]) -> list[int]:
    """Indices in an order that the content alone decides. A copy adds nothing, and is left out."""
    keys = {
        (len(one), *one[-1], *one[0], (one + 0.0).tobytes()): i for i, one in enumerate(motions)
    }
    return [keys[key] for key in sorted(keys)]
