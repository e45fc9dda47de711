"""Learning from takes with objects: they are brought to one layout, and taught as usual."""

from collections.abc import Sequence

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.calibration import trials
from esgp_ros.model.learning import Learned, ModelTrainer
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.objects.fitting import Fit
from esgp_ros.model.objects.frames import Frames
from esgp_ros.model.objects.placed import Placed


def centred(fit: Fit, motions: Sequence[Array]) -> list[Array]:
    """`motions`, in the user's units, as they would be in the central layout."""
    return [
        fit.centred(take, motion, fit.stations(take, np.arange(len(motion))))
        for take, motion in enumerate(motions)
    ]


def learn_with_objects(
    learner: ModelTrainer, fit: Fit, motions: Sequence[Array], units: Normalization
) -> tuple[Learned, Frames]:
    """`learner` has the `centred` motions. A left-out take is left out of the shares too."""
    times = learner.alignment.times
    stations = np.mean([fit.stations(take, own) for take, own in enumerate(times)], axis=0)
    checked = []
    for blind, kept, left_out in learner.folds():
        frames = fit.only(kept).frames.at(stations)
        for take in left_out:
            placed = Placed(blind, units, frames, fit.layouts.taught[take])
            checked.append(trials(placed, units.flatten_motion(motions[take])))
    return Learned(learner.model(), checked, learner.alignment.misfits), fit.frames.at(stations)
