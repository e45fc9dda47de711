"""Learning a model, and forecasting takes that are left out of it, to calibrate on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.core.latent.continuous import learn_latent_map
from esgp_ros.core.latent.latent_map import LatentMap
from esgp_ros.errors import EsgpError
from esgp_ros.model.alignment import align
from esgp_ros.model.calibration import Trial, trials
from esgp_ros.model.esgp import PointToPoint
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.periodic.limit_cycle import Periodic
from esgp_ros.model.takes import Takes

FEWEST_CHECKED = 3
_FOLDS = 3
# More takes than these add nothing to a model, or to its calibration, but time.
_MOST_TAKES, _MOST_CHECKED, _MOST_CHECKED_STEPS = 100, 24, 20_000


class Learned(NamedTuple):
    """
    Attributes:
        checked: the trials of each left-out motion; none if there were too few.
        misfits: the indices of the motions that fit no other.
    """

    model: PointToPoint | Periodic
    checked: list[list[Trial]]
    misfits: list[int]


def learn_point_to_point(
    motions: Sequence[Array], arm: Array, seed: int, latent_input: bool, parameters: Parameters
) -> Learned:
    used = _evenly(len(motions), _MOST_TAKES)
    motions = [motions[index] for index in used]
    even, warped, misfits = align(motions, parameters)
    latent_map = _latent_map(even, seed) if latent_input else None

    def trained(kept: Array, settings: Parameters) -> PointToPoint:
        own = [motions[index] for index in np.flatnonzero(kept)]
        takes = even.only(kept), warped.only(kept)
        return PointToPoint.trained(*takes, own, arm, latent_map, settings, seed)

    # The models that only calibrate are smaller, which costs them little.
    smaller = replace(parameters, variations=parameters.variations // 3)
    folds, checked, chosen = np.arange(len(motions)) % _FOLDS, [], _checked(motions)
    for fold in range(_FOLDS if parameters.calibrate and chosen else 0):
        blind = trained(folds != fold, smaller)
        checked += [trials(blind, motions[index]) for index in chosen if folds[index] == fold]
    return Learned(trained(folds >= 0, parameters), checked, [used[index] for index in misfits])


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
    return _evenly(len(motions), min(max(affordable, FEWEST_CHECKED), _MOST_CHECKED))


def _evenly(count: int, most: int) -> list[int]:
    return [round(index) for index in np.linspace(0, count - 1, min(count, most)).tolist()]


def _latent_map(takes: Takes, seed: int) -> LatentMap | None:
    """Learned from position to velocity (Pfingsten, Kuss and Rasmussen 2006)."""
    shares = takes.intervals / takes.intervals.sum(axis=1, keepdims=True)
    velocities = np.diff(takes.shapes, axis=1) / shares[..., None]
    return learn_latent_map(np.concatenate(takes.shapes[:, :-1]), np.concatenate(velocities), seed)
