import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.robots import UR5E_HOME, IdealArm, icub_urdf, least_jerk

from esgp_ros.errors import EsgpError
from esgp_ros.execution.route import Course
from esgp_ros.execution.state_machine import Execution, State
from esgp_ros.execution.urdf import read_chain
from esgp_ros.geometry.space import Space

SHIFT = np.array([0.05, -0.2, -0.1])


def reach(arm, seconds=2.0, **options):
    times, points = least_jerk(arm.tip, arm.tip + SHIFT, seconds)
    arm.forecast(times, points, **options)
    return points


def distances_to_path(points, path):
    return np.linalg.norm(points[:, None] - path, axis=2).min(axis=1)


def test_the_tip_follows_a_forecast_one_tick_late_and_comes_to_rest():
    arm = IdealArm(max_speed=0.5)
    points = reach(arm)
    arm.run(3)
    assert np.linalg.norm(arm.tips[20::10][: len(points)] - points, axis=1).max() < 0.005
    assert np.linalg.norm(arm.tip - points[-1]) < 0.001
    assert arm.execution.state is State.READY
    sent = len(arm.commands)
    arm.run(1)
    assert len(arm.commands) == sent
    arm.assert_within_limits()


def test_a_slow_arm_that_starts_far_away_takes_the_whole_path_later():
    arm = IdealArm(max_speed=0.15, max_joint_acceleration=2.0)
    angles = np.linspace(0, np.pi, 20)
    arc = arm.tip + SHIFT + 0.12 * np.column_stack([np.sin(angles), np.cos(angles) - 1, 0 * angles])
    arm.forecast(np.arange(1, 21) / 20, arc)
    arm.run(1)
    arm.outlook = arm.outlook._replace(state="finished")
    arm.run(0.1)
    arm.outlook = arm.outlook._replace(state="idle")
    arm.run(6)
    assert distances_to_path(arc[2:], arm.tips).max() < 0.015
    assert np.linalg.norm(arm.tip - arc[-1]) < 0.001
    arm.assert_within_limits()


def test_an_arm_that_joins_a_live_motion_late_catches_up():
    arm = IdealArm(max_speed=0.5)
    start = arm.tip + np.array([0, 0.15, 0])
    times, points = least_jerk(start, start + 2 * SHIFT, 4)
    for step in range(60):
        arm.forecast(times[: len(times) - step], points[step:], state="following")
        arm.run(0.05)
    assert np.linalg.norm(arm.tip - points[59]) < 0.005
    arm.assert_within_limits()


def test_a_pose_skill_turns_the_tip():
    arm = IdealArm()
    times, points = least_jerk(arm.tip, arm.tip + SHIFT, 2)
    facing = Rotation.from_matrix(arm.chain.forward(UR5E_HOME)[:3, :3])
    turns = Rotation.from_rotvec(least_jerk(np.zeros(3), [0.3, 0.2, 0.8], 2)[1]) * facing
    either_sign = turns.as_quat() * (-1.0) ** np.arange(len(times))[:, None]
    arm.forecast(times, np.hstack([points, either_sign]), Space.pose("base_link"))
    arm.run(4)
    reached = Rotation.from_matrix(arm.chain.forward(arm.trace[-1])[:3, :3])
    assert (reached * turns[-1].inv()).magnitude() < 0.005
    assert np.linalg.norm(arm.tip - points[-1]) < 0.001
    arm.assert_within_limits()


def test_the_placeholder_orientation_of_a_position_skill_is_ignored():
    bare, padded = IdealArm(), IdealArm()
    times, points = least_jerk(bare.tip, bare.tip + SHIFT, 2)
    bare.forecast(times, points)
    poses = np.hstack([points, np.tile([0, 0, 0, 1], (len(points), 1))])
    padded.forecast(times, poses, Space.pose("base_link"), has_orientation=False)
    bare.run(1)
    padded.run(1)
    np.testing.assert_array_equal(bare.trace, padded.trace)


def test_a_joint_skill_is_matched_by_name():
    arm = IdealArm()
    goal = UR5E_HOME + np.array([0.4, 0.2, -0.3, 0.1, 0.0, 0.5])
    times, points = least_jerk(UR5E_HOME, goal, 2)
    space = Space.joints(["finger", *reversed(arm.chain.names)])
    arm.forecast(times, np.column_stack([times, points[:, ::-1]]), space)
    arm.run(4)
    np.testing.assert_allclose(arm.trace[-1], goal, atol=2e-3)
    arm.assert_within_limits()


def test_the_gripper_of_a_pose_skill_does_not_disturb_the_arm():
    arm = IdealArm()
    points = reach(arm)
    arm.forecast(np.array([0.05]), np.array([[1.0]]), Space.joints(["gripper"]))
    arm.run(3)
    assert np.linalg.norm(arm.tip - points[-1]) < 0.001


def test_nothing_moves_until_enabled_and_earlier_forecasts_are_not_played():
    arm = IdealArm()
    arm.execution = Execution(arm.chain, arm.settings)
    with pytest.raises(EsgpError, match="no recent joint state for shoulder_pan_joint"):
        arm.execution.enable()
    arm.run(0.1)
    reach(arm)
    arm.run(0.1)
    arm.execution.enable()
    arm.run(1)
    assert not arm.commands


def test_a_forecast_waits_for_its_own_status_in_either_order():
    arm = IdealArm()
    course = Course(arm.now, *least_jerk(arm.tip, arm.tip + SHIFT, 2), Space.position("base_link"))
    arm.outlook = arm.outlook._replace(state="playing", stamp=arm.now - 1)
    arm.execution.offer(course, arm.now)
    arm.run(0.2)
    assert not arm.commands
    other = IdealArm()
    other.outlook = arm.outlook._replace(stamp=course.stamp)
    other.run(0.05)
    other.execution.offer(course, other.now)
    other.run(0.2)
    assert other.commands


@pytest.mark.parametrize("steps_after_tick", [0, 1, 9])
def test_a_stop_brakes_within_one_tick_and_stays(steps_after_tick):
    arm = IdealArm(max_speed=0.5)
    reach(arm)
    arm.run(0.7)
    arm.tick()
    arm.wait(steps_after_tick)
    arm.execution.disable("stopped")
    arm.tick()
    stopped_at = len(arm.trace)
    arm.wait(10)
    reach(arm)
    arm.run(1)
    speeds = arm.speeds()[stopped_at + 9 :]
    assert arm.speeds()[stopped_at - 2] > 0.2
    assert (np.diff(speeds[speeds > 0]) < 0).all()
    assert speeds[20:].max() < 1e-9
    assert arm.execution.state is State.DISABLED
    arm.assert_within_limits()


def with_point(arm, value):
    times, points = least_jerk(arm.tip, arm.tip + SHIFT, 2)
    points[20] = value
    arm.forecast(times, points)


def with_joints(arm, names, points):
    arm.forecast(np.array([0.05]), np.array([points]), Space.joints(names))


FAULTS = {
    "unfamiliar": lambda arm: reach(arm, familiar=False),
    "too uncertain: 0.2 m": lambda arm: reach(arm, position_spread=0.2),
    "too uncertain: nan": lambda arm: reach(arm, position_spread=np.nan),
    "too uncertain: 1 rad": lambda arm: reach(arm, angle_spread=1.0),
    "2 s old": lambda arm: reach(arm, age=2),
    "-2 s old": lambda arm: reach(arm, age=-2),
    "generator is stale": lambda arm: setattr(arm, "outlook", arm.outlook._replace(state="stale")),
    "generator is idle": lambda arm: setattr(arm, "outlook", arm.outlook._replace(state="idle")),
    "fallen silent": lambda arm: setattr(arm, "generator_is_alive", False),
    "no recent joint state": lambda arm: setattr(arm, "reports_joints", False),
    "frame 'camera'": lambda arm: reach(arm, space=Space.position("camera")),
    "NaN or infinity": lambda arm: with_point(arm, np.inf),
    "outside the workspace": lambda arm: with_point(arm, 1e300),
    "out of reach": lambda arm: with_point(arm, 3.0),
    "times must rise": lambda arm: arm.forecast(np.zeros(2), np.array([arm.tip] * 2)),
    "points, not 0": lambda arm: arm.forecast(np.zeros(0), np.zeros((0, 3))),
    "unit quaternion": lambda arm: arm.forecast(
        np.ones(1), np.array([[*arm.tip, 0, 0, 0, 0]]), Space.pose("base_link")
    ),
    "beyond its limit": lambda arm: with_joints(arm, arm.chain.names, UR5E_HOME + 3),
    "6 channels are needed": lambda arm: with_joints(arm, ["elbow_joint"], [1.0]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_holds_and_says_why_then_takes_the_next_good_forecast(fault):
    arm = IdealArm(timeout=0.1, max_speed=0.5)
    points = reach(arm)
    arm.run(0.7)
    FAULTS[fault](arm)
    arm.run(0.6)
    assert arm.execution.state is State.HOLDING
    assert fault in arm.execution.reason
    assert arm.speeds()[-40:].max() < 1e-9
    assert np.linalg.norm(arm.tip - points[-1]) > 0.1
    arm.generator_is_alive = arm.reports_joints = True
    arm.run(0.05)
    reach(arm)
    arm.run(0.5)
    assert arm.speeds()[-1] > 0.05
    arm.assert_within_limits()


def test_the_last_command_alone_stops_the_arm_within_its_limits():
    arm = IdealArm(max_speed=0.5)
    reach(arm)
    arm.run(1)
    arm.wait(100)
    assert arm.speeds()[-40:].max() < 1e-9
    arm.assert_within_limits()


def test_an_arm_that_does_not_obey_is_disabled():
    arm = IdealArm(max_tracking_error=0.1)
    arm.obeys = False
    reach(arm)
    arm.run(2)
    assert arm.execution.state is State.DISABLED
    assert "is the controller active" in arm.execution.reason


def test_a_clock_that_jumps_back_disables():
    arm = IdealArm()
    reach(arm)
    arm.run(0.5)
    assert arm.execution.tick(arm.now - 10**10) is None
    assert arm.execution.state is State.DISABLED


def test_an_arm_that_was_moved_by_hand_starts_from_where_it_is():
    arm = IdealArm()
    reach(arm, 0.5)
    arm.run(4)
    arm.execution.joints.observe(arm.chain.names, UR5E_HOME - 0.5)
    reach(arm)
    arm.tick()
    np.testing.assert_array_equal(arm.commands[-1].positions[0], UR5E_HOME - 0.5)


@pytest.mark.parametrize("positions", [[np.nan] * 6, [90.0] * 6, [0.0] * 5])
def test_a_bad_joint_state_changes_nothing(positions):
    arm = IdealArm()
    with pytest.raises(EsgpError):
        arm.execution.joints.observe(arm.chain.names, positions)
    np.testing.assert_array_equal(arm.execution.joints.positions, UR5E_HOME)


def test_the_tip_slides_along_the_floor_of_the_workspace():
    floor = IdealArm().tip[2] - 0.08
    arm = IdealArm(workspace_min=(-1.0, -1.0, floor))
    points = reach(arm)
    arm.run(3.5)
    np.testing.assert_allclose(arm.tip, [*points[-1, :2], floor], atol=0.006)
    arm.assert_within_limits()


def test_a_joint_skill_cannot_swing_the_tip_through_a_wall():
    arm = IdealArm(home=UR5E_HOME - [0.9, 0, 0, 0, 0, 0], workspace_max=(0.56, 1.0, 1.0))
    assert arm.tip[0] < 0.56
    with_joints(arm, arm.chain.names, UR5E_HOME + np.array([0.3, 0, 0, 0, 0, 0]))
    arm.run(3)
    assert "leads out of the workspace" in arm.execution.reason
    arm.assert_within_limits()


def test_a_point_that_no_posture_reaches_ends_in_a_hold():
    arm = IdealArm(max_speed=1.0)
    arm.forecast(np.ones(1), np.array([[0.85, 0.45, 0.6]]))
    arm.run(5)
    assert "no nearer" in arm.execution.reason
    arm.assert_within_limits()


@pytest.mark.parametrize("seed", range(4))
def test_wild_forecasts_and_late_ticks_break_no_limit(seed):
    rng = np.random.default_rng(seed)
    chain = read_chain(icub_urdf(), "chest", "l_hand_dh_frame")
    home = (chain.lower + chain.upper) / 2
    tip = chain.forward(home)[:3, 3]
    arm = IdealArm(
        home,
        chain,
        rate=[20.0, 10.0, 50.0, 20.0][seed],
        max_speed=rng.uniform(0.2, 1),
        max_joint_speed=rng.uniform(1, 3),
        max_joint_acceleration=rng.uniform(2, 15),
        workspace_min=tuple(tip - 0.15),
        workspace_max=tuple(tip + 0.15),
        tolerance=1.0,
    )
    times = np.arange(1, 6) / 10
    for _ in range(10):
        if rng.random() < 0.5:
            arm.forecast(times, tip + rng.uniform(-0.2, 0.2, (5, 3)), Space.position("chest"))
        else:
            corners = np.where(rng.random((5, 7)) < 0.5, chain.lower, chain.upper)
            arm.forecast(times, corners, Space.joints(chain.names))
        arm.run(rng.uniform(0.1, 1), jitter=rng)
    assert np.ptp(arm.tips, axis=0).max() > 0.1
    assert np.minimum(arm.trace - chain.lower, chain.upper - arm.trace).min() > 0.005
    arm.assert_within_limits()
