"""Skills that a simulated person has taught a UR5e, by guiding it."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros import Demonstration, Skill, Space
from esgp_ros.execution import ik
from esgp_ros.sim.guided import RATE, guided_take
from esgp_ros.sim.ideal_arm import CLOSED, GRIPPER, OPEN
from support.robots import UR5E_HOME, ur5e

HOME = ur5e().forward(UR5E_HOME)[:3, 3]
FACING = Rotation.from_matrix(ur5e().forward(UR5E_HOME)[:3, :3])
UP = np.array([0.0, 0.0, 0.1])
GRASP, RELEASE = HOME + np.array([[0.03, 0.0, -0.12], [0.05, -0.2, -0.12]])
JOINTS = Space.joints([*ur5e().names, GRIPPER])
POSE = Space.pose("base_link", [GRIPPER])
# Each row: a place, the gripper's opening there, and the usual seconds to it and at it.
PICK = [(GRASP, OPEN, 1.2, 0.5), (GRASP, CLOSED, 0.3, 0.6), (GRASP + UP, CLOSED, 1.0, 0.2)]
PLACE = [(RELEASE + UP, CLOSED, 1.4, 0), (RELEASE, CLOSED, 1.0, 0.5), (RELEASE, OPEN, 0.3, 0.6)]
BACK = [(RELEASE + UP, OPEN, 0.9, 0), (HOME, OPEN, 1.4, 0.2)]
MOTIONS = {
    "pick": ((HOME, OPEN), PICK),
    "place": ((GRASP + UP, CLOSED), PLACE + BACK),
    "pick_and_place": ((HOME, OPEN), PICK + PLACE + BACK),
}
# Of the cup and the tray, in each take.
LAYOUTS = np.array([GRASP, RELEASE]) + np.array(
    [[[0, 0, 0], [0, 0, 0]], [[0.06, 0.04, 0], [-0.05, 0, 0]], [[-0.04, 0.06, 0], [0.02, -0.06, 0]]]
)


def take_of(name, space, rng):
    """The takes agree on the grasp and the release to 1 mm, and elsewhere to 5."""
    start, rows = MOTIONS[name]
    slips = {}
    places = []
    for place, opening, *_ in [start, *rows]:
        is_exact = place is GRASP or place is RELEASE
        slip = slips.setdefault(id(place), rng.normal(0, 0.0007 if is_exact else 0.003, 3))
        places.append([*place + slip, opening])
    take = guided_take(places, [row[2] for row in rows], [row[3] for row in rows], rng)
    if space is POSE:
        return np.column_stack([take[:, :3], np.tile(FACING.as_quat(), (len(take), 1)), take[:, 3]])
    turns = Rotation.from_quat(np.tile(FACING.as_quat(), (len(take), 1)))
    return np.column_stack([ik.follow(ur5e(), UR5E_HOME, take[:, :3], turns, 1.0)[0], take[:, 3]])


def carrying_take(cup, tray, rng):
    """A pose take that puts a cup on a tray. The tool holds the cup at its centre."""
    rows = [(HOME, OPEN), (cup + UP, OPEN), (cup, OPEN), (cup, CLOSED), (cup + UP, CLOSED)]
    rows += [(tray + UP, CLOSED), (tray, CLOSED), (tray, OPEN), (tray + UP, OPEN), (HOME, OPEN)]
    places = [[*place, opening] for place, opening in rows]
    legs, dwells = (
        [1.4, 1, 0.3, 0.8, 1.2, 0.8, 0.3, 0.8, 1.2],
        [0, 0.4, 0.5, 0, 0, 0.4, 0.5, 0, 0.2],
    )
    take = guided_take(places, legs, dwells, rng)
    take[:, :3] += rng.normal(0, 0.0003, (len(take), 3))
    return np.column_stack([take[:, :3], np.tile(FACING.as_quat(), (len(take), 1)), take[:, 3]])


@cache
def carrying_skill():
    rng, shown = np.random.default_rng(0), []
    for cup, tray in LAYOUTS:
        take = carrying_take(cup, tray, rng)
        objects = {"cup": cup, "tray": tray}
        shown.append(Demonstration(np.arange(len(take)) / RATE, take, POSE, objects=objects))
    return Skill.learn(shown)


@cache
def guided_skill(name, space=JOINTS):
    rng = np.random.default_rng(list(MOTIONS).index(name))
    takes = [take_of(name, space, rng) for _ in range(5)]
    return Skill.learn([Demonstration(np.arange(len(one)) / RATE, one, space) for one in takes])
