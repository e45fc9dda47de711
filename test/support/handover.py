"""Simulated handovers: a person holds out a hand, and a guided UR5e meets it a moment later."""

from functools import cache

import numpy as np

from esgp_ros import Demonstration, Skill, Space
from esgp_ros.geometry.space import Kind
from esgp_ros.sim.guided import RATE
from esgp_ros.sim.ideal_arm import CLOSED, GRIPPER, OPEN
from support.guided import HOME
from support.robots import BASE

START, OFFER = HOME + np.array([[0.7, 0.0, -0.15], [0.27, -0.05, -0.08]])
# From the person's hand to the tool, when they meet.
GAP = np.array([-0.1, 0.0, 0.0])
SPREAD = np.array([0.03, 0.08, 0.05])
BOTH = Space.markers(["person", "robot"], BASE.frame)


def reach(start, end, steps, late=0):
    """With a rest of 0.3 s before it, and of 1 s after it."""
    share = np.clip((np.arange(steps + 26) - 6 - late) / steps, 0, 1)[:, None]
    return start + (end - start) * share**3 * (10 - 15 * share + 6 * share**2)


def offer(rng, place=None, start=START):
    """The person's points, and the robot's."""
    place = OFFER + SPREAD * rng.uniform(-1, 1, 3) if place is None else place
    steps = rng.integers(32, 48)
    person = reach(rng.normal(start, 0.005), place, steps)
    robot = reach(HOME, place + GAP, steps, late=rng.integers(4, 8))
    return rng.normal(person, 0.001), robot


@cache
def handover_skill(start=tuple(START)):
    rng = np.random.default_rng(0)
    takes = [np.hstack(offer(rng, start=start)) for _ in range(10)]
    shown = [Demonstration(np.arange(len(take)) / RATE, take, BOTH) for take in takes]
    return Skill.learn(shown, observed=["person"])


def fetching(rng):
    """(n, 7) the robot closes its gripper at the person's hand, and both go back."""
    person, robot = offer(rng)
    back = [reach(person[-1], START, 30)[:-10], reach(robot[-1], HOME, 30, late=4)[:-10]]
    hands = np.vstack([np.hstack([person, robot]), np.hstack(back)])
    opening = np.interp(range(len(hands)), [len(robot) - 10, len(robot) - 2], [OPEN, CLOSED])
    return np.column_stack([hands, opening])


def fetching_skill():
    rng = np.random.default_rng(0)
    space = Space((*BOTH.names, GRIPPER), (*BOTH.kinds, Kind.PLAIN), BOTH.frame)
    takes = [fetching(rng) for _ in range(8)]
    shown = [Demonstration(np.arange(len(take)) / RATE, take, space) for take in takes]
    return Skill.learn(shown, observed=["person"])
