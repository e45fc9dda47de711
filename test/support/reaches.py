"""Simulated reaches, and skills learned from them once for all the tests of the live path."""

from functools import cache

import numpy as np

from esgp_ros import Skill
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.sim.reaches import ReachStyle

RATE = 20.0
TABLE = Space.position("table")


def reach(person):
    rng = np.random.default_rng(person)
    return ReachStyle.random(rng).reach(rng, RATE)


def sweep(person):
    """Another skill, which starts where the reach does and goes the other way."""
    points = reach(person)
    return points[0] + (points - points[0]) * [1, -1, 0.3]


def timed(points, space=TABLE):
    return Demonstration(np.arange(len(points)) / RATE, points, space)


@cache
def skill_of(motion, space=TABLE):
    return Skill.learn([timed(motion(person), space) for person in range(5)], rate=RATE)


def typical(motion):
    """A new performance that lies well inside what `skill_of(motion)` was taught."""
    steps = len(motion(0))
    phases = [np.linspace(0, len(motion(person)) - 1, steps) for person in range(3)]
    columns = [
        [np.interp(phase, np.arange(len(column)), column) for column in motion(person).T]
        for person, phase in enumerate(phases)
    ]
    return np.mean(columns, axis=0).T
