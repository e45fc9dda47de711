"""The executor's state machine on an ideal arm. The test speaks for the generator."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.robots import (
    SECOND,
    UR5E_HOME,
    Rig,
    distances_to_path,
    icub_urdf,
    least_jerk,
    ur5e_urdf,
)

from esgp_ros.errors import EsgpError
from esgp_ros.execution.urdf import parse_chain, read_chain
from esgp_ros.geometry.space import Space
from esgp_ros.live.reports import ExecutorState, GeneratorState, Result
from esgp_ros.sim.guided import guided_take

SHIFT = np.array([0.05, -0.2, -0.1])
FOLLOWING = GeneratorState.FOLLOWING


def reach(rig, seconds=2.0, **options):
    times, points = least_jerk(rig.tip, rig.tip + SHIFT, seconds)
    rig.play(times, points, **options)
    return points


def arc(start):
    """Over a wall, 30 cm along and 15 cm up."""
    times, share = least_jerk(np.zeros(1), np.ones(1), 2)
    return times, start + share * [0, -0.3, 0] + np.sin(np.pi * share) * [0, 0, 0.15]


def test_the_tip_keeps_to_a_plan_and_comes_to_rest():
    rig = Rig(max_speed=0.5)
    points = reach(rig)
    assert rig.finish() < 3.0
    assert distances_to_path(rig.tips, points).max() < 0.001
    assert np.linalg.norm(rig.tip - points[-1]) < 0.0005
    assert (rig.report.state, rig.report.progress) == (ExecutorState.READY, 1)
    assert rig.execution.waiter()()
    sent = len(rig.commands)
    rig.run(1)
    assert len(rig.commands) == sent
    rig.assert_within_limits()


def test_a_slow_arm_cuts_no_corner_even_once_the_generator_has_moved_on():
    rig = Rig(max_speed=0.05)
    corners = rig.tip + np.array([[0, 0, 0], [0.1, 0, 0], [0.1, -0.1, 0], [0.1, -0.1, -0.03]])
    points = np.vstack(np.linspace(corners[:-1], corners[1:], 6, endpoint=False, axis=1))
    rig.play(np.arange(1, len(points) + 1) / 20, points)
    rig.say("finished")
    rig.run(0.1)
    rig.said = replace(rig.said, state=GeneratorState.IDLE, run=0)
    rig.finish()
    assert distances_to_path(points, rig.tips[::4]).max() < 0.001
    rig.assert_within_limits()


def test_a_pose_skill_turns_the_tip():
    rig = Rig()
    times, points = least_jerk(rig.tip, rig.tip + SHIFT, 2)
    facing = Rotation.from_matrix(rig.chain.forward(UR5E_HOME)[:3, :3])
    turns = Rotation.from_rotvec(least_jerk(np.zeros(3), [0.3, 0.2, 0.8], 2)[1]) * facing
    either_sign = turns.as_quat() * (-1.0) ** np.arange(len(times))[:, None]
    rig.play(times, np.hstack([points, either_sign]), Space.pose("base_link"))
    rig.finish()
    reached = Rotation.from_matrix(rig.chain.forward(rig.arm.pose)[:3, :3])
    assert (reached * turns[-1].inv()).magnitude() < 0.005
    assert np.linalg.norm(rig.tip - points[-1]) < 0.001
    rig.assert_within_limits()


def test_the_placeholder_orientation_of_a_position_skill_is_ignored():
    bare, padded = Rig(), Rig()
    times, points = least_jerk(bare.tip, bare.tip + SHIFT, 2)
    bare.play(times, points)
    poses = np.hstack([points, np.tile([0, 0, 0, 1], (len(points), 1))])
    padded.play(times, poses, Space.pose("base_link"), has_orientation=False)
    bare.run(1)
    padded.run(1)
    np.testing.assert_array_equal(bare.trace, padded.trace)


def test_a_joint_skill_is_matched_by_name():
    rig = Rig()
    goal = UR5E_HOME + np.array([0.4, 0.2, -0.3, 0.1, 0.0, 0.5])
    times, points = least_jerk(UR5E_HOME, goal, 2)
    space = Space.joints(["head", *reversed(rig.chain.names)])
    rig.play(times, np.column_stack([0 * times, points[:, ::-1]]), space)
    rig.finish()
    np.testing.assert_allclose(rig.arm.pose, goal, atol=1e-3)
    assert not rig.grips


def test_a_run_that_began_before_enabling_or_was_stopped_is_never_played():
    rig = Rig()
    for _ in range(2):
        rig.execution.disable("stopped")
        reach(rig)
        assert "disabled" in rig.execution._run.reason
        rig.execution.enable(rig.now)
        rig.run(0.1)
        reach(rig, run=rig.said.run)
        rig.run(1)
    assert not rig.commands


def test_a_forecast_that_belongs_to_no_run_moves_nothing():
    rig = Rig()
    reach(rig, run=0, state=FOLLOWING)
    rig.run(1)
    assert not rig.commands
    assert rig.report.state is ExecutorState.READY
    with pytest.raises(EsgpError, match="no motion"):
        rig.execution.waiter()


def with_point(rig, value, **said):
    times, points = least_jerk(rig.tip, rig.tip + SHIFT, 2)
    points[20] = value
    rig.play(times, points, **said)


def with_joints(rig, names, points):
    rig.play(np.array([0.05]), np.array([points]), Space.joints(names))


def taught_around(rig):
    return dict(zip("xyz", np.sort([rig.tip, rig.tip + SHIFT], axis=0).T, strict=True))


REFUSALS = {
    "unfamiliar": lambda rig: reach(rig, is_familiar=False),
    "too uncertain: 0.2 m": lambda rig: reach(rig, position_spread=0.2),
    "too uncertain: nan": lambda rig: reach(rig, position_spread=np.nan),
    "too uncertain: 1 rad": lambda rig: reach(rig, angle_spread=1.0),
    "is 2 s old": lambda rig: reach(rig, age=2),
    "is -2 s old": lambda rig: reach(rig, age=-2),
    "frame 'camera'": lambda rig: reach(rig, space=Space.position("camera")),
    "NaN or infinity": lambda rig: with_point(rig, np.inf),
    "outside the workspace": lambda rig: with_point(rig, 1e300),
    "out of reach": lambda rig: with_point(rig, 3.0),
    "no nearer": lambda rig: rig.play(*least_jerk(rig.tip, [0.85, 0.45, 0.6], 2)),
    "outside the taught region": lambda rig: with_point(
        rig, rig.tip + SHIFT - [0, 0, 0.12], region=taught_around(rig)
    ),
    "times must rise": lambda rig: rig.play(np.zeros(2), np.array([rig.tip] * 2)),
    "points, not 0": lambda rig: rig.play(np.zeros(0), np.zeros((0, 3))),
    "unit quaternion": lambda rig: rig.play(
        np.ones(1), np.array([[*rig.tip, 0, 0, 0, 0]]), Space.pose("base_link")
    ),
    "beyond its limit": lambda rig: with_joints(rig, rig.chain.names, UR5E_HOME + 3),
    "6 channels are needed": lambda rig: with_joints(rig, ["elbow_joint"], [1.0]),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_plan_that_the_arm_cannot_play_fails_at_once_and_the_next_is_taken(reason):
    rig = Rig()
    REFUSALS[reason](rig)
    assert (rig.report.state, rig.report.result) == (ExecutorState.HOLDING, Result.FAILED)
    with pytest.raises(EsgpError, match=reason):
        rig.execution.waiter()()
    rig.run(0.2)
    assert not rig.commands
    reach(rig)
    rig.run(0.1)
    assert rig.commands


def test_a_workspace_takes_the_place_of_the_taught_region():
    rig = Rig(workspace_min=(-1.0, -1.0, 0.0), workspace_max=(1.0, 1.0, 1.0))
    goal = rig.tip + SHIFT - [0, 0, 0.12]
    rig.play(*least_jerk(rig.tip, goal, 2), region=taught_around(rig))
    rig.finish()
    np.testing.assert_allclose(rig.tip, goal, atol=0.001)


def test_a_joint_skill_keeps_to_its_taught_range():
    rig = Rig()
    region = dict(zip(rig.chain.names, np.add.outer(UR5E_HOME, [-0.1, 0.1]), strict=True))
    rig.play(
        *least_jerk(UR5E_HOME, UR5E_HOME + 0.5, 2), Space.joints(rig.chain.names), region=region
    )
    assert "outside the taught region" in rig.report.reason


HOLDS = {
    "generator is stale": lambda rig: rig.say("stale"),
    "fallen silent": lambda rig: setattr(rig, "generator_is_alive", False),
    "no recent joint state": lambda rig: setattr(rig, "reports_joints", False),
    "newer ones do not arrive": lambda rig: setattr(rig, "said", replace(rig.said, stamp=rig.now)),
}


@pytest.mark.parametrize("reason", HOLDS)
@pytest.mark.parametrize("is_brief", [True, False])
def test_after_a_brief_hold_it_goes_on_along_the_path_and_after_a_long_one_it_stays(
    reason, is_brief
):
    rig = Rig(max_speed=0.15)
    times, points = arc(rig.tip)
    rig.play(times, points)
    rig.run(1)
    said = rig.said
    HOLDS[reason](rig)
    rig.run(2 if is_brief else 4)
    assert rig.report.state is ExecutorState.HOLDING
    assert reason in rig.report.reason
    assert rig.speeds()[-40:].max() < 1e-9
    rig.generator_is_alive, rig.reports_joints, rig.said = True, True, said
    rig.finish()
    assert (np.linalg.norm(rig.tip - points[-1]) < 0.001) == is_brief
    assert distances_to_path(rig.tips[::5], points).max() < 0.002
    rig.assert_within_limits()


def test_the_next_repetition_goes_back_the_way_that_it_came():
    rig = Rig()
    times, points = arc(rig.tip)
    for _ in range(3):
        rig.play(times, points)
        assert rig.finish() < 8
        assert rig.report.result is Result.SUCCEEDED
    assert distances_to_path(rig.tips[::5], points).max() < 0.005
    rig.assert_within_limits()


def test_an_arm_that_is_ahead_of_a_hand_goes_back_to_it_the_way_that_it_came():
    rig = Rig()
    times, points = arc(rig.tip)
    behind, ahead = np.searchsorted(points[0, 1] - points[:, 1], [0.08, 0.2])
    rig.play(times[:ahead], points[:ahead])
    rig.finish()
    assert 0.08 < np.linalg.norm(rig.tip - points[behind]) < 0.14
    rig.play(times[:-behind], points[behind:], state=FOLLOWING, head_start=0.06)
    rig.say("finished")
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    assert distances_to_path(rig.tips[::5], points).max() < 0.01


def test_a_longer_move_to_a_start_waits_for_approach_which_allows_one():
    rig = Rig()
    times, points = arc(rig.tip + np.array([0.1, 0.2, 0]))
    rig.play(times, points)
    rig.run(4)
    assert not rig.commands
    assert (rig.report.state, rig.report.awaits_approach) == (ExecutorState.HOLDING, True)
    assert "~/approach" in rig.report.reason
    rig.execution.approach(rig.now)
    rig.finish()
    np.testing.assert_allclose(rig.tip, points[-1], atol=0.001)
    rig.assert_within_limits()
    rig.play(times, points - [0, 0, 0.2])
    assert rig.report.awaits_approach
    rig.finish()
    assert rig.report.result is Result.FAILED


def test_an_arm_that_was_moved_by_hand_has_no_way_back_and_starts_from_where_it_is():
    rig = Rig()
    times, points = arc(rig.tip)
    rig.play(times, points)
    rig.finish()
    moved = rig.arm.pose + 0.2
    rig.arm.controller.send(0.0, 0.0, rig.chain.names, [1.0], [moved], None)
    rig.run(1.5)
    rig.play(times, points)
    assert rig.report.awaits_approach
    rig.run(0.05)
    reach(rig)
    rig.run(0.1)
    np.testing.assert_allclose(rig.commands[-1].positions[0], moved, atol=1e-3)


def rival(stamp_age, positions):
    def publish(rig):
        with suppress(EsgpError):
            stamp = rig.now - round(stamp_age * SECOND)
            rig.execution.joints.observe(rig.chain.names, positions, stamp, rig.now)

    return publish


@pytest.mark.parametrize(
    ("publish", "is_alone", "reason"),
    [
        (rival(0, [0.0] * 6), False, "two publishers"),
        (rival(0.2, [0.0] * 6), False, "two publishers"),
        (rival(60, [0.0] * 6), False, "60 s old"),
        (rival(60, UR5E_HOME), True, "60 s old"),
        (rival(-60, UR5E_HOME), True, "-60 s old"),
        (rival(0, [np.nan] * 6), False, "far outside the limits"),
        (rival(0, [90.0] * 6), False, "far outside the limits"),
        (rival(0, [0.0] * 5), False, "5 positions"),
    ],
)
@pytest.mark.parametrize("period", [0.05, 1.0])
def test_bad_joint_states_give_no_command_and_the_reason(publish, is_alone, reason, period):
    rig = Rig()
    rig.reports_joints = not is_alone
    for step in range(round(7 / period)):
        publish(rig)
        if step == round(2 / period):
            reach(rig)
        rig.run(period)
    assert not rig.commands
    assert reason in rig.report.reason
    rig.execution.disable("stopped")
    with pytest.raises(EsgpError, match=reason):
        rig.execution.enable(rig.now)


def test_joint_states_whose_stamps_go_backward_give_no_command():
    rig = Rig(timeout=0.1)
    rig.reports_joints = False
    for step in range(4):
        rival(0.01 + 0.1 * step, UR5E_HOME)(rig)
        rig.run(0.05)
    assert "backward" in rig.report.reason


WHEEL = """<robot name="r"><link name="a"/><link name="tool0"/><joint name="j" type="continuous">
<parent link="a"/><child link="tool0"/><axis xyz="0 0 1"/></joint></robot>"""


@pytest.mark.parametrize(
    ("start", "first", "last"), [(-3.14, 3.14, 2.9), (2.9, 2.9, 3.4), (3.0, -9.566, -5.0)]
)
@pytest.mark.parametrize("plan_wraps", [False, True])
def test_a_continuous_joint_takes_the_short_way_though_its_driver_wraps(
    start, first, last, plan_wraps
):
    def wrapped(angles):
        return (angles + np.pi) % (2 * np.pi) - np.pi

    rig = Rig(np.array([start]), parse_chain(WHEEL, "", "tool0"))
    rig.measure = lambda: rig.execution.joints.observe(
        ["j"], wrapped(rig.arm.pose), rig.now, rig.now
    )
    times, points = least_jerk(np.array([first]), [last], 2)
    rig.play(times, wrapped(points) if plan_wraps else points, Space.joints(["j"]))
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    assert np.abs(np.diff(rig.trace[:, 0])).sum() == pytest.approx(abs(last - first), abs=0.01)


def ur5e_that_pans_to(limit):
    soft = f'<safety_controller soft_lower_limit="-1" soft_upper_limit="{limit}" k_velocity="1"/>'
    joint = '<joint name="shoulder_pan_joint" type="revolute">'
    return parse_chain(ur5e_urdf().read_text().replace(joint, joint + soft), "base_link", "tool0")


def test_soft_limits_hold():
    chain = ur5e_that_pans_to(0.5)
    rig = Rig(chain=chain)
    for turn, result in ((0.5, Result.FAILED), (0.25, Result.SUCCEEDED)):
        goal = UR5E_HOME + np.array([turn, 0, 0, 0, 0, 0])
        rig.play(*least_jerk(UR5E_HOME, goal, 1), Space.joints(chain.names))
        rig.finish()
        rig.run(0.05)
        assert rig.report.result is result
    assert 0.45 < rig.trace[:, 0].max() < 0.5


QUICK = {"max_speed": 2.0, "max_joint_speed": 3.0, "max_joint_acceleration": 30.0}


def stop_a_dash_early(rig, start, way, space, dash, after):
    """The last forecast has the hand at the end of `way`, which the arm then nears at speed."""
    began, times = rig.now, np.arange(1, 101) / 20
    shares = np.interp(times, [0, 3, 3 + dash, 5], [0, 0.2, 1, 0.8])
    rig.play(times, start + np.outer(shares, way), space, state=FOLLOWING)
    rig.run(after)
    points = start + np.outer(np.interp(times[:20], [0.6, 1], [1, 0.8]), way)
    rig.play(times[:20], points, space, run=began, state=FOLLOWING)
    rig.say("finished")
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED, rig.report.reason
    rig.assert_within_limits()
    return points[-1]


@pytest.mark.parametrize("after", [2.85, 3.0, 3.1])
def test_a_forecast_that_touches_a_joints_limit_is_joined_at_speed(after):
    chain = ur5e_that_pans_to(0.9)
    rig, space = Rig(chain=chain, max_approach=0.2, **QUICK), Space.joints(chain.names)
    end = stop_a_dash_early(rig, UR5E_HOME, [0.58, 0, 0, 0, 0, 0], space, 0.3, after)
    np.testing.assert_allclose(rig.arm.pose, end, atol=0.01)
    assert 0.87 < rig.trace[:, 0].max() < 0.9


@pytest.mark.parametrize("after", [3.05, 3.2])
def test_a_forecast_that_cannot_be_joined_at_speed_is_joined_from_rest(after):
    tip = Rig().tip
    box = {"workspace_min": tuple(tip - 0.2), "workspace_max": tuple(tip + 0.2)}
    rig = Rig(max_approach=0.2, **box, **QUICK)
    end = stop_a_dash_early(rig, tip, [0, 0, -0.195], Space.position("base_link"), 0.5, after)
    assert np.linalg.norm(rig.tip - end) < 0.005
    assert rig.tips[:, 2].min() > tip[2] - 0.2


def pick_and_place(rig):
    grasp, release = rig.tip + np.array([[0, 0, -0.08], [0, -0.2, -0.08]])
    up = np.array([0, 0, 0.08])
    places = [rig.tip, grasp, grasp, grasp + up, release + up, release, release, release + up]
    fingers = np.array([0.08, 0.08, 0, 0, 0, 0, 0.08, 0.08])
    legs, dwells = [1, 0.2, 1, 1, 1, 0.2, 1], [0, 0, 0, 0, 0.3, 0.3, 0]
    take = guided_take(np.column_stack([places, fingers]), legs, dwells, np.random.default_rng(0))
    rig.play(np.arange(1, len(take) + 1) / 20, take[:, :3], fingers=take[:, 3])
    return grasp, release


@pytest.mark.parametrize(("max_speed", "scale"), [(0.25, 1.0), (0.05, 1.0), (0.25, 0.2)])
def test_the_gripper_goes_by_the_arms_progress_and_the_arm_waits_for_it(max_speed, scale):
    rig = Rig(controller={"speed_scale": scale}, max_speed=max_speed)
    rig.arm.width = 0.03
    places, openings = pick_and_place(rig), []
    while rig.report.result.is_open:
        opening, tip = rig.arm.opening, rig.tip
        rig.run(0.05)
        if rig.arm.opening != opening:
            assert np.linalg.norm(rig.tip - tip) < 1e-4
        openings.append(rig.arm.opening)
    assert rig.report.result is Result.SUCCEEDED
    np.testing.assert_allclose([tip for tip, _ in rig.grips], places, atol=0.001)
    np.testing.assert_allclose([grip.positions[0] for _, grip in rig.grips], [0, 0.08], atol=1e-9)
    assert min(openings) == pytest.approx(0.03)


def test_a_gripper_that_does_not_move_fails_the_run_before_the_arm_lifts():
    rig = Rig()
    rig.arm.width = 0.08
    grasp, _ = pick_and_place(rig)
    rig.finish()
    assert "gripper (finger) did not finish" in rig.report.reason
    np.testing.assert_allclose(rig.tip, grasp, atol=0.001)


@pytest.mark.parametrize("failure", ["", "its action was aborted"])
def test_the_arm_waits_for_a_grippers_action(failure):
    rig = Rig(gripper_action="gripper_cmd")
    grasp, _ = pick_and_place(rig)
    rig.run(5)
    np.testing.assert_allclose(rig.tip, grasp, atol=0.001)
    rig.execution.gripper_answered(rig.grips[0][1], failure, False)
    rig.run(1)
    assert (np.linalg.norm(rig.tip - grasp) > 0.01) == (not failure)
    assert failure in rig.report.reason


@pytest.mark.parametrize(("width", "lifts"), [(0.03, True), (0.08, False)])
def test_an_action_that_stalls_is_a_grasp_only_if_the_fingers_have_moved(width, lifts):
    rig = Rig(gripper_action="gripper_cmd")
    rig.arm.width = width
    grasp, _ = pick_and_place(rig)
    rig.run(5)
    rig.execution.gripper_answered(rig.grips[0][1], "", True)
    rig.run(5)
    assert (np.linalg.norm(rig.tip - grasp) > 0.01) == lifts
    assert ("jammed" in rig.report.reason) != lifts


@pytest.mark.parametrize("width", [0.03, 0.002])
def test_a_cancelled_grip_is_made_again_and_is_no_jam_wherever_the_fingers_stopped(width):
    rig = Rig(gripper_action="gripper_cmd")
    rig.arm.width = width
    grasp, _ = pick_and_place(rig)
    rig.run(5)
    assert rig.execution.awaited_grip is rig.grips[0][1]
    rig.execution.disable("it was stopped")
    assert rig.execution.awaited_grip is None
    rig.execution.enable(rig.now)
    times, points = least_jerk(rig.tip, rig.tip + np.array([0, 0, 0.08]), 1)
    rig.play(times, points, fingers=0 * times, region={"finger": (0.0, 0.08)})
    rig.run(1)
    rig.execution.gripper_answered(rig.grips[1][1], "", True)
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    assert rig.tip[2] - grasp[2] > 0.07


def test_a_clock_that_jumps_back_disables():
    rig = Rig()
    reach(rig)
    rig.run(1)
    sent = len(rig.commands)
    rig.execution.tick(rig.now - 10 * SECOND)
    assert (rig.report.state, len(rig.commands)) == (ExecutorState.DISABLED, sent)


def test_an_arm_that_leaves_its_command_disables():
    rig = Rig(max_tracking_error=0.1)
    reach(rig, 4.0)
    rig.run(1)
    rig.obeys = False
    rig.arm.controller.send(0.0, 0.0, ["wrist_3_joint"], [1.0], [[1.0]], None)
    rig.run(1)
    assert rig.report.state is ExecutorState.DISABLED
    assert "wrist_3_joint is 0.1" in rig.report.reason


def test_the_tip_slides_along_the_floor_of_the_workspace():
    floor = Rig().tip[2] - 0.08
    rig = Rig(workspace_min=(-1.0, -1.0, floor), workspace_max=(1.0, 1.0, 1.0))
    points = reach(rig)
    rig.finish()
    np.testing.assert_allclose(rig.tip, [*points[-1, :2], floor], atol=0.006)
    rig.assert_within_limits()


def test_a_joint_skill_cannot_swing_the_tip_through_a_wall():
    home = UR5E_HOME - [0.9, 0, 0, 0, 0, 0]
    rig = Rig(home, workspace_min=(-1.0, -1.0, -1.0), workspace_max=(0.56, 1.0, 1.0))
    ends = np.array([home, UR5E_HOME + np.array([0.3, 0, 0, 0, 0, 0])])
    assert (rig.chain.forward(ends)[:, 0, 3] < 0.56).all()
    rig.play(np.array([0.05, 2.0]), ends, Space.joints(rig.chain.names))
    assert "outside the workspace" in rig.report.reason


@pytest.mark.parametrize("seed", range(4))
def test_wild_forecasts_and_late_ticks_break_no_limit(seed):
    rng = np.random.default_rng(seed)
    chain = read_chain(icub_urdf(), "chest", "l_hand_dh_frame")
    home = np.radians([-40, 40, 20, 80, 0, -20, 0])
    tip = chain.forward(home)[:3, 3]
    rig = Rig(
        home,
        chain,
        rate=[20.0, 10.0, 50.0, 20.0][seed],
        max_speed=rng.uniform(0.2, 1),
        max_joint_speed=rng.uniform(1, 3),
        max_joint_acceleration=rng.uniform(2, 15),
        workspace_min=tuple(tip - 0.05),
        workspace_max=tuple(tip + 0.05),
        max_approach=1.0,
    )
    run = rig.now
    for _ in range(10):
        points = tip + rng.uniform(-0.06, 0.06, (5, 3))
        rig.play(np.arange(1, 6) / 10, points, Space.position("chest"), run=run, state=FOLLOWING)
        rig.run(rng.uniform(0.1, 0.5), lateness=rng)
    assert np.ptp(rig.tips, axis=0).max() > 0.002
    rig.assert_within_limits()
