"""From prepared demonstrations to everything that a model file holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecaster import Forecaster
from esgp_ros.imitation.objects import TaughtObjects, layouts_of
from esgp_ros.imitation.partners import observed_channels
from esgp_ros.imitation.report import Report
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.model import calibration, learning
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.objects.fitting import fit_frames
from esgp_ros.model.objects.learning import centred, learn_with_objects
from esgp_ros.model.parameters import Parameters

_MOST_PLANNED = 10


class Trained(NamedTuple):
    settings: SkillSettings
    demonstrations: tuple[Demonstration, ...]
    report: Report
    forecaster: Forecaster


def train(
    taught: tuple[Demonstration, ...], settings: SkillSettings, parameters: Parameters
) -> Trained:
    takes = _distinct(taught)
    if not settings.rhythmic:
        takes = [takes[index] for index in evenly_spaced(len(takes), learning.MOST_TAKES)]
    units, (model, checked, misfits), objects = _learned(takes, settings, parameters)
    dims, scale = len(units.scale), units.measure
    calibrated = calibration.Calibration.of(checked, dims)
    forecaster = Forecaster(units, model, calibrated, settings.rate, objects)
    errors = [np.sqrt(np.square(take[0].errors * scale).sum(axis=1).mean()) for take in checked]
    planned = takes[:: 1 + len(takes) // _MOST_PLANNED]
    misses = [forecaster.placed(one.objects).plan_errors(one.points) for one in planned]
    report = Report(
        float(np.mean(errors)) if checked else None,
        calibration.coverage(checked, dims) if checked else None,
        tuple(one.name for one in taught if one in [takes[row] for row in misfits]),
        units.unit,
        tuple(np.mean(misses, axis=0).tolist()),
        objects.uses if objects else (),
    )
    return Trained(settings, taught, report, forecaster)


def _learned(
    takes: list[Demonstration], settings: SkillSettings, parameters: Parameters
) -> tuple[Normalization, learning.Learned, TaughtObjects | None]:
    space, motions, fit = takes[0].space, [one.points for one in takes], None
    observed = observed_channels(space, settings.observed)
    if any(one.objects for one in takes):
        if settings.rhythmic:
            raise EsgpError("objects are for motions that end; a rhythmic skill cannot use them")
        if observed:
            raise EsgpError("a skill follows objects or responds to a partner, but cannot do both")
        names, layouts = layouts_of(takes)
        fit = fit_frames(motions, layouts, space, parameters)
    central = centred(fit, motions) if fit else motions
    units = Normalization.around(central, space, observed)
    flat = [units.flatten_motion(motion) for motion in central]
    if settings.rhythmic:
        return units, learning.learn_periodic(flat, settings.seed), None
    learner = learning.ModelTrainer(
        flat, units.arm, units.is_observed, settings.seed, settings.latent_input, parameters
    )
    if not fit:
        return units, learning.learn_point_to_point(learner), None
    learned, frames = learn_with_objects(learner, fit, motions, units)
    return units, learned, TaughtObjects(names, layouts, frames, learner.alignment.warped.clock)


def _distinct(taught: Sequence[Demonstration]) -> list[Demonstration]:
    """In an order that their content alone decides. A copy adds nothing, and is left out."""
    takes = _sorted(taught, [one.points for one in taught])
    units = Normalization.around([one.points for one in takes], taught[0].space)
    # These coordinates depend on neither units nor the signs of quaternions, so they settle it.
    return _sorted(takes, [units.flatten_motion(one.points).round(6) for one in takes])


def _sorted(takes: Sequence[Demonstration], motions: Sequence[Array]) -> list[Demonstration]:
    keyed = {}
    for take, one in zip(takes, motions, strict=True):
        places = [(name, *take.objects[name]) for name in sorted(take.objects)]
        key = (len(one), *one[-1], *one[0], (one + 0.0).tobytes(), *places)
        keyed[key] = take
    return [keyed[key] for key in sorted(keyed)]
