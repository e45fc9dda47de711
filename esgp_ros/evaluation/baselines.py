"""Forecasts that take no skill, to show how much a score is worth."""

from collections.abc import Sequence

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.imitation.demonstration import Demonstration


def trivial_forecasts(
    takes: Sequence[Demonstration], prefix: Array, rhythmic: bool
) -> dict[str, Array]:
    """Each baseline's mean, by name. A rhythmic skill has no end to head for."""
    still = {"hold-still": prefix[-1:]}
    if rhythmic:
        return still
    return {"straight-line": _straight_line(takes, prefix), **still}


def _straight_line(takes: Sequence[Demonstration], prefix: Array) -> Array:
    """At a steady speed to where the demonstrations end, arriving when they do, on average."""
    space, ends = takes[0].space, np.array([take.points[-1] for take in takes])
    for columns in space.quaternions:
        ends[:, columns] = quaternions.facing(ends[:, columns], prefix[-1, columns])
    length = round(float(np.mean([len(take.points) for take in takes])))
    line: Array = np.linspace(prefix[-1], ends.mean(axis=0), max(length - len(prefix), 1) + 1)[1:]
    for columns in space.quaternions:
        line[:, columns] /= np.linalg.norm(line[:, columns], axis=1, keepdims=True)
    return line
