from contextlib import closing

import numpy as np
import pytest
from support.simulator import need_simulator

need_simulator()

from esgp_ros.execution import ik  # noqa: E402
from esgp_ros.geometry.transform import Transform  # noqa: E402
from esgp_ros.sim.scenes import RATE, UR5E_CAMERA_POSE  # noqa: E402
from esgp_ros.sim.ur5e.pick_and_place import demonstration  # noqa: E402
from esgp_ros.sim.ur5e.world import Layout, Ur5eWorld, facing_down  # noqa: E402
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings  # noqa: E402


@pytest.fixture(scope="module")
def world():
    with closing(Ur5eWorld()) as world:
        yield world


def guide(world, is_obstructed=False, squeeze=1.0):
    """A teacher's take, at twice the speed. Gives the number of collisions."""
    rng, before = np.random.default_rng(0), world.collisions
    world.lay(layout := Layout.random(rng, is_obstructed))
    take, chain = demonstration(layout, rng)[::2], world.robot.chain
    world.guide(ik.follow(chain, world.home, take[:, :3], facing_down(take[:, 3]), 1.0)[0])
    times = np.arange(1, len(take) + 1) / RATE
    world.gripper.send(world.seconds, 0.0, world.robot.gripper, times, squeeze * take[:, 4:], None)
    for _ in times:
        world.step()
    return world.collisions - before


def test_friction_carries_the_block_to_the_tray(world):
    assert guide(world) == 0
    assert world.is_block_in_tray
    tool = world.robot.chain.forward(world.trace[-1])
    np.testing.assert_allclose(world.tip.translation, tool[:3, 3], atol=1e-6)


def test_fingers_that_stop_short_leave_the_block_behind(world):
    guide(world, squeeze=0.45)
    assert not world.is_block_in_tray


def test_the_taught_path_hits_the_obstacle(world):
    assert guide(world, is_obstructed=True) > 0


@pytest.mark.parametrize("x", [0.4, 0.6])
@pytest.mark.parametrize("y", [0.17, 0.32])
def test_the_cameras_see_both_objects_at_the_corners_with_the_shipped_transform(x, y):
    layout = Layout(np.array([x, -y, 0.5]), np.array([x, y, -0.5]), np.array([x, 0.0]))
    with closing(Ur5eWorld()) as world:
        world.lay(layout)
        tracker = StereoTracker(world.rig, TrackerSettings(markers=("aruco:1", "aruco:2")))
        [seen] = tracker.track(0, *world.look())
    for marker, place in zip(seen.markers, layout[:2], strict=True):
        found = marker.moved(Transform.from_values(UR5E_CAMERA_POSE))
        np.testing.assert_allclose(found.point[:2], place[:2], atol=0.002)
