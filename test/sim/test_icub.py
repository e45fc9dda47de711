from contextlib import closing

import numpy as np
import pytest
from support.simulator import need_simulator

need_simulator()

from esgp_ros.execution import ik  # noqa: E402
from esgp_ros.execution.mapping import map_positions  # noqa: E402
from esgp_ros.geometry.transform import Transform  # noqa: E402
from esgp_ros.sim.icub import handover, imitation, model  # noqa: E402
from esgp_ros.sim.icub.demonstrators import Demonstrator  # noqa: E402
from esgp_ros.sim.icub.world import IcubWorld  # noqa: E402
from esgp_ros.sim.scenes import ARM_JOINTS, ICUB_EXECUTOR, LEFT_EYE_POSE, REACHES  # noqa: E402
from esgp_ros.sim.world import FRAME_NS  # noqa: E402
from esgp_ros.vision.tracker import StereoTracker  # noqa: E402


@pytest.fixture(scope="module")
def world():
    start = map_positions(np.array(REACHES["front"].start), ICUB_EXECUTOR)
    with closing(IcubWorld(start, imitation.SHOULDER)) as world:
        yield world


@pytest.fixture(scope="module")
def arm(world):
    return world.robot.chain


def a_reach(scene, seed=0):
    rng = np.random.default_rng(seed)
    return Demonstrator.random(rng).perform(imitation.moved(REACHES[scene], rng), rng)


@pytest.mark.parametrize("scene", REACHES)
def test_the_eyes_see_each_reach_where_it_is_with_the_shipped_transform(world, scene):
    tracker, errors = StereoTracker(world.rig), []
    to_root = Transform.from_values(LEFT_EYE_POSE)
    for frame, point in enumerate(a_reach(scene)[8:-18:3]):
        world.place_hand(point)
        (seen,) = tracker.track(3 * frame * FRAME_NS, *world.look())
        errors.append(seen.markers[0].moved(to_root).point - point)
    assert np.sqrt(np.mean(np.sum(np.square(errors), axis=1))) < 0.004


def test_no_marker_is_seen_once_the_demonstrator_has_left(world):
    world.place_hand(None)
    tracker = StereoTracker(world.rig)
    assert not any(tracker.track(frame * FRAME_NS, *world.look()) for frame in range(4))


@pytest.mark.parametrize("scene", [*REACHES, "handover"])
def test_each_scene_ends_at_places_far_apart_where_the_arm_can_and_may_go(arm, scene):
    if scene in REACHES:
        ends = map_positions(np.array([a_reach(scene, k)[-1] for k in range(20)]), ICUB_EXECUTOR)
    else:
        rng = np.random.default_rng(0)
        ends = np.array([handover.offer(rng)[-1] for _ in range(20)]) + handover.TO_PALM
    assert np.ptp(ends, axis=0).max() > 0.035
    assert (ends > ICUB_EXECUTOR.workspace_min).all()
    assert (ends < ICUB_EXECUTOR.workspace_max).all()
    assert max(ik.solve(arm, model.HOME, end).miss for end in ends) < 0.005


def test_the_servos_follow_a_trajectory_and_the_hand_is_where_the_urdf_puts_it(world, arm):
    now, goal = world.seconds, model.HOME + np.array([-0.4, 0.2, 0.3, -0.3, 0.3, -0.2, 0.1])
    world.controller.send(now, 0.0, ARM_JOINTS, [1.0], [goal], [0 * goal])
    start = world.trace[-1]
    for share in np.minimum(np.arange(1, 25) / 20, 1):
        world.step()
        commanded = start + (goal - start) * share**2 * (3 - 2 * share)
        np.testing.assert_allclose(world.trace[-1], commanded, atol=0.015)
    np.testing.assert_allclose(
        world.tip.translation, arm.forward(world.trace[-1])[:3, 3], atol=1e-6
    )


def test_the_table_stops_the_hand(world, arm):
    below = np.array([-0.25, -0.15, -0.08])
    joints, miss = ik.solve(arm, model.HOME, below)
    assert miss < 0.01
    now = world.seconds
    world.controller.send(now, 0.0, ARM_JOINTS, [1.0], [joints], [0 * joints])
    for _ in range(25):
        world.step()
    assert world.collisions
    assert world.tip.translation[2] > below[2] + 0.02
