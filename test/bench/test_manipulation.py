"""The peers, on simulated takes. scripts/check_installs.sh runs them on Meta-World itself."""

import numpy as np
import pytest
from support.motions import legs
from support.needs import need_modules

need_modules("gmr", "movement_primitives", "pooch", "sklearn")

from esgp_ros import Demonstration, Space  # noqa: E402
from esgp_ros.bench.manipulation import peers  # noqa: E402

START = np.array([0.0, 0.6, 0.2, -1.0])


def layout(seed):
    shifts = np.random.default_rng(seed).uniform(-0.1, 0.1, (2, 3))
    places = np.array([[0, 0.7, 0], [0.2, 1.0, 0.2]]) + shifts
    return dict(zip((peers.HANDLED, peers.GOAL), places, strict=True))


def take(objects):
    first, goal = objects.values()
    stops = np.array([START, [*first, -1], [*first, 1], [*goal, 1], [*goal, 1]])
    points = legs(stops, [2, 1, 2, 1])
    space = Space.position(extras=["gripper"])
    return Demonstration(np.arange(len(points)) / 20, points, space, objects=objects)


def misses(peer):
    planner = peer([take(layout(seed)) for seed in range(5)])
    gaps = [
        [np.linalg.norm(path[:, :3] - place, axis=1).min() for place in objects.values()]
        for objects in map(layout, range(100, 105))
        for path in [planner(START, objects)]
    ]
    return np.mean(gaps, axis=0)


@pytest.mark.parametrize("peer", [peers.dmp, peers.tp_gmm])
def test_a_peer_that_is_given_the_objects_reaches_both(peer):
    assert misses(peer).max() < 0.02 < 0.04 < misses(peers.blind).min()
