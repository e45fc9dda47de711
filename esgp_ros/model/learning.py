"""Learning a model, and forecasting takes that are left out of it, to calibrate on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.core.latent.latent_map import LatentMap
from esgp_ros.errors import EsgpError
from esgp_ros.model.alignment import Alignment, align
from esgp_ros.model.calibration import Trial, trials
from esgp_ros.model.esgp import PointToPoint
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.periodic.limit_cycle import Periodic

FEWEST_CHECKED = 3
_FOLDS = 3
# More takes than these add nothing to a model, or to its calibration, but time.
MOST_TAKES, _MOST_CHECKED, _MOST_CHECKED_STEPS = 100, 24, 20_000


class Learned(NamedTuple):
    """
    Attributes:
        checked: the trials of each left-out motion; none if there were too few.
        misfits: the indices of the motions that fit no other.
    """

    model: PointToPoint | Periodic
    checked: list[list[Trial]]
    misfits: list[int]


@dataclass(frozen=True, eq=False)
class ModelTrainer:
    """Of a model of `motions` that end, or of one that lacks some of them."""

    motions: Sequence[Array]
    arm: Array
    observed: Array
    seed: int
    latent_input: bool
    parameters: Parameters

    @cached_property
    def alignment(self) -> Alignment:
        return align(self.motions, self.arm, self.parameters)

    def model(self) -> PointToPoint:
        return self._trained(np.ones(len(self.motions), bool), self.parameters)

    def folds(self) -> Iterator[tuple[PointToPoint, Array, list[int]]]:
        """A model, the mask of the motions that it has seen, and those to check it on."""
        # The models that only calibrate are smaller, which costs them little.
        smaller = replace(self.parameters, variations=self.parameters.variations // 8)
        folds, chosen = np.arange(len(self.motions)) % _FOLDS, _checked(self.motions)
        for fold in range(_FOLDS if self.parameters.calibrate and chosen else 0):
            kept = folds != fold
            yield self._trained(kept, smaller), kept, [one for one in chosen if not kept[one]]

    @cached_property
    def _latent_map(self) -> LatentMap | None:
        """Learned from position to velocity (Pfingsten, Kuss and Rasmussen 2006)."""
        if not self.latent_input:
            return None
        from esgp_ros.core.latent.continuous import learn_latent_map

        takes = self.alignment.even.along(self.observed)
        shares = takes.intervals / takes.intervals.sum(axis=1, keepdims=True)
        velocities = np.concatenate(np.diff(takes.shapes, axis=1) / shares[..., None])
        return learn_latent_map(np.concatenate(takes.shapes[:, :-1]), velocities, self.seed)

    def _trained(self, kept: Array, parameters: Parameters) -> PointToPoint:
        own = [self.motions[index] for index in np.flatnonzero(kept).tolist()]
        takes = self.alignment.even.only(kept), self.alignment.warped.only(kept)
        axes = self.arm, self.observed
        return PointToPoint.trained(*takes, own, *axes, self._latent_map, parameters, self.seed)


def learn_point_to_point(learner: ModelTrainer) -> Learned:
    checked = [
        trials(blind, learner.motions[index])
        for blind, _, left_out in learner.folds()
        for index in left_out
    ]
    return Learned(learner.model(), checked, learner.alignment.misfits)


def learn_periodic(motions: Sequence[Array], seed: int) -> Learned:
    model, checked = Periodic.of(motions, seed), []
    for index in _checked(motions):
        # The others may be too short to show the rhythm by themselves.
        with suppress(EsgpError):
            blind = Periodic.of([*motions[:index], *motions[index + 1 :]], seed)
            checked.append(trials(blind, motions[index]))
    return Learned(model, checked if len(checked) >= FEWEST_CHECKED else [], [])


def _checked(motions: Sequence[Array]) -> list[int]:
    if len(motions) < FEWEST_CHECKED:
        return []
    affordable = _MOST_CHECKED_STEPS * len(motions) // sum(map(len, motions))
    most = min(max(affordable, FEWEST_CHECKED), _MOST_CHECKED)
    return list(evenly_spaced(len(motions), most).tolist())
