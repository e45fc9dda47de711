"""Learning a model, and calibrating it by leaving each demonstration out in turn."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.dynamics import selection
from esgp_ros.imitation.dynamics.calibration import Trial, scale_from, trials
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.field import Lessons
from esgp_ros.imitation.dynamics.parts import Parts
from esgp_ros.imitation.dynamics.rhythm import Rhythm
from esgp_ros.imitation.dynamics.stroke import Stroke

_FEWEST_FOLDS = 3
# Long demonstrations are not all left out, so that learning stays quick.
_MOST_CHECKED_STEPS = 20_000
# A motion is unfamiliar beyond so many times a left-out demonstration's stray, within these limits.
_STRAY_MARGIN, _LEAST_TOLERANCE, _MOST_TOLERANCE = 1.25, 0.87, 3.0
# With nothing to calibrate on, both guesses are generous.
_GUESSED_SCALE, _GUESSED_TOLERANCE = 1.5, 1.2


class Learned(NamedTuple):
    """
    Attributes:
        exemplars: the indices of the motions that the model keeps.
        folds: the trials of each left-out motion; none if there were too few.
        misfits: the indices of the motions that fit no other.
    """

    model: Stroke | Rhythm
    exemplars: list[int]
    folds: list[list[Trial]]
    misfits: list[int]


def learn_stroke(motions: Sequence[Array], seed: int, latent_input: bool, parts: Parts) -> Learned:
    taught = Exemplars.of(motions)
    lessons = Lessons.of(taught, seed, latent_input, parts)
    chosen = selection.representatives(taught)
    kept = [motions[index] for index in chosen]
    model = Stroke(
        Exemplars.of(kept), lessons.field(), seed, parts, _GUESSED_SCALE, _GUESSED_TOLERANCE
    )
    folds = []
    for row in _left_out(kept):
        others = model.exemplars.only(np.arange(len(kept)) != row)
        blind = replace(model, exemplars=others, field=lessons.field(chosen[row]), scale=1.0)
        folds.append(trials(blind.begin(kept[row][0], 0.0), kept[row]))
    if folds:
        usual = np.quantile([max(trial.stray for trial in fold) for fold in folds], 0.8)
        tolerance = float(np.clip(_STRAY_MARGIN * usual, _LEAST_TOLERANCE, _MOST_TOLERANCE))
        model = replace(model, scale=scale_from(folds), tolerance=tolerance)
    return Learned(model, chosen, folds, selection.misfits(taught))


def learn_rhythm(motions: Sequence[Array], seed: int) -> Learned:
    model = Rhythm.of(motions, seed, _GUESSED_SCALE)
    folds = []
    for row in _left_out(motions):
        # The others may be too short to show the rhythm by themselves.
        with suppress(EsgpError):
            blind = Rhythm.of([*motions[:row], *motions[row + 1 :]], seed, 1.0)
            folds.append(trials(blind.begin(motions[row][0], 0.0), motions[row]))
    everyone = list(range(len(motions)))
    if len(folds) < _FEWEST_FOLDS:
        return Learned(model, everyone, [], [])
    return Learned(replace(model, scale=scale_from(folds)), everyone, folds, [])


def _left_out(motions: Sequence[Array]) -> list[int]:
    if len(motions) < _FEWEST_FOLDS:
        return []
    affordable = _MOST_CHECKED_STEPS * len(motions) // sum(map(len, motions))
    count = min(max(affordable, _FEWEST_FOLDS), len(motions), selection.MOST_EXEMPLARS)
    return [round(row) for row in np.linspace(0, len(motions) - 1, count).tolist()]
