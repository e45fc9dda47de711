"""Which object each part of a path goes with, from nearness and the gripper alone.

This is the prior of the shares, and all that there is for an object that never moved.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.curves import running_sum, runs, squared_norm, travelled
from esgp_ros.model.parameters import Parameters

WORLD = -1
# Metres beyond its nearest approach within which the tool is still at an object.
_MARGIN = 0.02


class Anchor(NamedTuple):
    first: int
    last: int
    frame: int


def visits(path: Array, place: Array) -> Array:
    """(m, 2) the first and last station of each time that `path` (s, 3) is nearest to `place`."""
    gaps = np.sqrt(squared_norm(path - place))
    return runs(gaps <= gaps.min() + _MARGIN)


def prior_shares(
    path: Array, places: Array, furthest: Array, stops: Array, works: Array, parameters: Parameters
) -> Array:
    """(s, j) for `path` (s, 3) and objects at `places` (j, 3).

    `furthest` (s, j) is the tool's largest distance from each object in any take.
    `stops` and `works` (s,) say where the tool stops or works a gripper, and where it does both.
    """
    at_objects = _at_objects(path, places, furthest, stops, parameters)
    anchors = _with_world(at_objects, path, works, parameters)
    shares = np.zeros((len(path), len(places) + 1))
    shares[:, anchors[0].frame] = 1
    for before, after in pairwise(anchors):
        ramp = _ramp(path[before.last : after.first + 1])
        ramp = np.pad(ramp, (before.last, len(path) - 1 - after.first), "edge")
        shares[:, before.frame] -= ramp
        shares[:, after.frame] += ramp
    return shares[:, :WORLD]


def _at_objects(
    path: Array, places: Array, furthest: Array, stops: Array, parameters: Parameters
) -> list[Anchor]:
    """An object is met where the tool stops nearest to it, or else where it all but touches it.

    Of two at one place, that which is near only on average gives way.
    """
    is_home = squared_norm(path - path[0]) < _MARGIN**2
    stops = (stops | (np.arange(len(path)) == len(path) - 1)) & ~is_home
    options = []
    for frame, place in enumerate(places):
        gap, spans = squared_norm(path - place).min() ** 0.5, visits(path, place).tolist()
        stopped = [(first, last) for first, last in spans if stops[first : last + 1].any()]
        if gap <= (parameters.reach if stopped else parameters.touch):
            options += [
                (not stopped, furthest[a : b + 1, frame].min(), Anchor(a, b, frame))
                for a, b in stopped or spans
            ]
    anchors: list[Anchor] = []
    for *_, new in sorted(options):
        if all(new.last < old.first or old.last < new.first for old in anchors):
            anchors.append(new)
    return sorted(anchors)


def _with_world(
    at_objects: list[Anchor], path: Array, works: Array, parameters: Parameters
) -> list[Anchor]:
    """The start stays where it is. So do the end and a gripper's work, if no object is close."""
    last, arc = len(path) - 1, travelled(path)
    anchors = list(at_objects)
    for first, final in [(0, 0), *runs(works).tolist(), (last, last)]:
        if any(first <= one.last and one.first <= final for one in anchors):
            continue
        before = max((one for one in anchors if one.last < first), default=None)
        is_home = squared_norm(path[first] - path[0]) < parameters.touch**2
        if before is None or is_home or arc[first] - arc[before.last] > parameters.reach:
            anchors.append(Anchor(first, final, WORLD))
    return sorted(anchors)


def _ramp(leg: Array) -> Array:
    """From 0 to 1, early on the way and while the leg heads for its end.

    So a lift, a descent and the last approach keep their directions.
    """
    moves, chord, arc = np.diff(leg, axis=0), leg[-1] - leg[0], travelled(leg)
    done = (arc[1:] + arc[:-1]) / (2 * arc[-1] + 1e-12)
    heading = (moves @ chord) ** 2 / (squared_norm(moves) * squared_norm(chord) + 1e-18)
    ramp = running_sum(np.diff(arc) * (heading + 0.01) * done * (1 - done) ** 3 + 1e-12)
    return np.asarray(ramp / ramp[-1])
