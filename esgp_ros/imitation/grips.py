"""The gripper's work at an object, and which moves of that object can be the tool's doing."""

import math
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.model.objects.anchors import visits

# A gripper's change counts from this share of its stroke, and from this many metres or radians.
_SHARE, LEAST_CHANGE = 0.2, 0.004
# Metres by which sightings may shift when the hand hides part of an object, or closes on it.
HIDDEN_SHIFT = 0.03


class MovedTooLateError(EsgpError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the object {name!r} moved just as the tool reached it")
        self.name = name


def least_changes(strokes: Array) -> Array:
    """The change that counts as a move, for each joint of a gripper with these `strokes` (g,)."""
    return np.maximum(_SHARE * strokes, LEAST_CHANGE)


class Approach(NamedTuple):
    """The tool has come along `way` (n, 3) to an object at `place`, which it reaches at `point`."""

    way: Array
    place: Array
    point: Array

    def touches(self, place: Array) -> bool:
        """Whether the tool is now in reach of the object, if that is at `place`."""
        reach = math.dist(self.place[:3], self.point)
        return math.dist(place[:3], self.way[-1]) < reach + HIDDEN_SHIFT

    def has_brought_to(self, place: Array) -> bool:
        """Whether it also has made the same move as the object, from some point of its way."""
        differences = (self.way[-1] - self.way) - (place[:3] - self.place[:3])
        is_alike = np.linalg.norm(differences, axis=1).min() < HIDDEN_SHIFT
        return bool(is_alike) and self.touches(place)


def grip_rows(points: Array, space: Space, place: Array, reached: int) -> range:
    """The rows of `points` (n, d) in which a gripper works at the object at `place`.

    The tool reaches that at the row `reached`. They are none if it leaves with no such work.
    """
    fingers = points[:, space.columns(Kind.JOINT) + space.columns(Kind.PLAIN)]
    gaps = np.linalg.norm(points[reached:, space.columns(Kind.POSITION)[:3]] - place[:3], axis=1)
    stay = int(np.append(gaps > gaps[0] + HIDDEN_SHIFT, True).argmax())
    there = fingers[reached : reached + stay] / least_changes(np.ptp(fingers, axis=0))
    begun = np.flatnonzero((np.abs(there - there[0]) > 1).any(axis=1))
    if not len(begun):
        return range(0)
    # A move is over only once much less is left of it than would begin one.
    unfinished = np.flatnonzero((np.abs(there - there[-1]) > 1 / 4).any(axis=1))
    return range(reached + begun[0], reached + max(unfinished[-1] + 1, begun[0]) + 1)


def has_escaped(seen: Array, planned: Array, space: Space, known: Array, place: Array) -> bool:
    """Whether an object has left its `known` place by itself, before a gripper has closed on it.

    The tool has reached it in the points `seen` (m, d), and is to go on through `planned` (n, d).
    """
    points = np.vstack([seen, planned])
    tool = points[:, space.columns(Kind.POSITION)[:3]]
    reached = int(visits(tool, known[:3])[0, 0])
    if not reached < len(seen) <= grip_rows(points, space, known, reached).stop:
        return False
    is_slight = math.dist(place[:3], known[:3]) < HIDDEN_SHIFT
    return not (
        is_slight or Approach(tool[: len(seen)], known, tool[reached]).has_brought_to(place)
    )
