"""Forecasts that take no skill, to show how much a score is worth."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.imitation.skill import Skill


def trivial_forecasts(skill: Skill, prefix: Array) -> dict[str, Array]:
    """Each baseline's mean, by name. A rhythmic skill has no end to head for."""
    still = {"hold-still": prefix[-1:]}
    if skill.settings.rhythmic:
        return still
    return {"straight-line": _straight_line(skill, prefix), **still}


def _straight_line(skill: Skill, prefix: Array) -> Array:
    """At a steady speed to where the demonstrations end, arriving when they do, on average."""
    space = skill.space
    ends = np.array(
        [space.take(taught.points[-1], taught.space) for taught in skill.demonstrations]
    )
    for columns in space.quaternions:
        ends[:, columns] = quaternions.facing(ends[:, columns], prefix[-1, columns])
    length = round(float(np.mean([len(taught.points) for taught in skill.demonstrations])))
    line: Array = np.linspace(prefix[-1], ends.mean(axis=0), max(length - len(prefix), 1) + 1)[1:]
    for columns in space.quaternions:
        line[:, columns] /= np.linalg.norm(line[:, columns], axis=1, keepdims=True)
    return line
