"""Joint angles that a driver wraps, at ±π or at 0 and 2π."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Kind, Space

TURN = 2 * np.pi


def whole_turns(change: Array) -> Array:
    """The multiple of 2π that each change is, to within a quarter turn, or else 0.

    A joint may be a slide or a gripper, whose step of 4 is no wrap.
    """
    turns = TURN * np.round(change / TURN)
    return np.where(np.abs(change - turns) < TURN / 4, turns, 0.0)


def unwrapped_to(points: Array, reference: Array, space: Space) -> Array:
    """`points` (..., d), with each joint in the turn that it has in `reference`."""
    joints = space.columns(Kind.JOINT)
    if not joints:
        return points
    change = points - reference
    turns = np.zeros(change.shape)
    turns[..., joints] = whole_turns(change[..., joints])
    moved: Array = points - turns
    return moved


def unwrapped(points: Array, space: Space) -> Array:
    """`points` (n, d), with no wrap between rows. A wrapped joint spans one turn at most."""
    joints = [n for n in space.columns(Kind.JOINT) if np.ptp(points[:, n]) < 1.01 * TURN]
    smooth = points.copy()
    smooth[1:, joints] -= whole_turns(np.diff(points[:, joints], axis=0)).cumsum(axis=0)
    return smooth
