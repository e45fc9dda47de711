"""The generator's and the executor's state machines together, on an ideal UR5e."""

import numpy as np
import pytest
from support.bench import Bench
from support.guided import GRASP, HOME, RELEASE, guided_skill
from support.reaches import timed
from support.robots import BASE, UR5E_HOME, distances_to_path, least_jerk, ur5e

from esgp_ros import EsgpError, Skill
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.live.follower_settings import SteeringSettings
from esgp_ros.live.reports import GeneratorState, Result
from esgp_ros.sim.ideal_arm import CLOSED, GRIPPER, OPEN


def whole():
    return {"pick_and_place": guided_skill("pick_and_place")}


def test_enabling_moves_nothing_and_a_slow_arm_grips_at_the_taught_places():
    bench = Bench(whole(), max_speed=0.05)
    bench.assert_still(3)
    bench.pair.run()
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    bench.assert_picked_and_placed()
    assert bench.follower.state is GeneratorState.FINISHED


@pytest.mark.parametrize("mode", ["auto", "complete", "follow"])
def test_the_arms_own_motion_is_never_a_cue_for_the_next_skill(mode):
    bench = Bench({name: guided_skill(name) for name in ("pick", "place")}, mode, max_speed=0.1)
    assert bench.pair.run().skill == "pick"
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    bench.assert_still(4)
    assert bench.pair.run().skill == "place"
    bench.wait(2)
    bench.follower.reset()
    assert bench.finish() is Result.FAILED
    bench.assert_still(4)


@pytest.mark.parametrize("after", [1.2, 2.7, 3.3, 4.0, 6.0])
def test_after_a_stop_it_stays_until_asked_then_goes_on_from_where_it_stopped(after):
    bench = Bench(whole())
    path = ur5e().forward(bench.pair.run().stamped.points[:, :6])[:, :3, 3]
    bench.wait(after)
    bench.execution.disable("it was stopped")
    bench.wait(1)
    with pytest.raises(EsgpError, match="disabled"):
        bench.pair.run()
    bench.execution.enable(bench.arm.now)
    bench.follower.steer(SteeringSettings(speed=1.5))
    bench.assert_still(2)
    assert bench.follower.state is GeneratorState.STOPPED
    bench.pair.run()
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    bench.assert_picked_and_placed()
    assert distances_to_path(bench.tips, path).max() < 0.008


@pytest.mark.parametrize("after", [0.8, 1.5, 5.0])
@pytest.mark.parametrize("speed", [0.5, 3.0])
def test_a_change_of_speed_in_mid_motion_moves_no_grip(after, speed):
    bench = Bench(whole())
    bench.pair.run()
    bench.wait(after)
    bench.follower.steer(SteeringSettings(speed=speed))
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    bench.assert_picked_and_placed()


def test_a_run_far_from_any_start_fails_until_the_approach_is_allowed():
    bench = Bench(whole(), pose=UR5E_HOME + np.array([1.0, 0, 0, 0, 0, 0]))
    with pytest.raises(EsgpError, match="~/approach"):
        bench.pair.run()
    bench.assert_still(1)
    bench.execution.approach(bench.arm.now)
    bench.assert_still(1)
    bench.pair.run()
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    bench.assert_picked_and_placed()


def test_leave_to_approach_does_not_outlast_a_run_that_the_generator_refuses():
    skills = {name: guided_skill(name) for name in ("pick", "place")}
    bench = Bench(skills, pose=UR5E_HOME + np.array([-1.0, 0, 0, 0, 0, 0]))
    bench.execution.approach(bench.arm.now)
    with pytest.raises(EsgpError, match="no skill starts near"):
        bench.pair.run()
    bench.follower.steer(SteeringSettings(skill="pick"))
    with pytest.raises(EsgpError, match="~/approach"):
        bench.pair.run()
    bench.assert_still(1)
    bench.execution.approach(bench.arm.now)
    bench.pair.run()
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report


def test_leave_to_approach_does_not_outlast_a_run_that_is_refused():
    box = {"workspace_min": tuple(HOME - [1, 0.1, 1]), "workspace_max": tuple(HOME + 1)}
    skills = {name: guided_skill(name) for name in ("pick", "place")}
    bench = Bench(skills, pose=UR5E_HOME + np.array([0.6, 0, 0, 0, 0, 0]), **box)
    bench.execution.approach(bench.arm.now)
    bench.follower.steer(SteeringSettings(skill="place"))
    with pytest.raises(EsgpError, match="workspace"):
        bench.pair.run()
    bench.follower.steer(SteeringSettings(skill="pick"))
    with pytest.raises(EsgpError, match="~/approach"):
        bench.pair.run()
    bench.assert_still(1)


@pytest.mark.parametrize("opening", [CLOSED, OPEN / 2])
def test_a_gripper_that_starts_wrong_opens_before_the_arm_sets_off(opening):
    bench = Bench(whole())
    bench.arm.obey(GripperCommand((GRIPPER,), np.array([opening]), 1.0))
    bench.wait(2)
    bench.grips.clear()
    bench.pair.run()
    assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    places = np.array([HOME, GRASP, RELEASE])
    assert max(np.linalg.norm(places - tip, axis=1).min() for _, tip in bench.grips) < 0.005


def test_an_object_that_is_wider_than_the_taught_one_is_picked_and_placed():
    bench = Bench({name: guided_skill(name) for name in ("pick", "place")})
    bench.arm.width = 0.03
    for name in ("pick", "place"):
        bench.follower.steer(SteeringSettings(skill=name))
        bench.pair.run()
        assert bench.finish() is Result.SUCCEEDED, bench.execution.report
    bench.assert_picked_and_placed()


def test_a_misspelt_gripper_joint_refuses_the_run():
    bench = Bench(whole(), gripper_joints=("fingr",))
    with pytest.raises(EsgpError, match="'fingr', but the skill moves finger"):
        bench.pair.run()
    bench.assert_still(1)


def arc(seconds=2.0, height=0.15):
    share = np.vstack([[0.0], least_jerk(np.zeros(1), np.ones(1), seconds)[1]])
    return HOME + share * [0, -0.3, 0] + np.sin(np.pi * share) * [0, 0, height]


@pytest.fixture(scope="module")
def over():
    takes = zip([1.7, 1.9, 2.0, 2.1, 2.3], [0.15, 0.145, 0.155, 0.148, 0.152], strict=True)
    return {"over": Skill.learn([timed(arc(*take), BASE) for take in takes])}


def repeat(bench, hidden=range(0)):
    bench.show([HOME] * 30)
    bench.show([None if step in hidden else point for step, point in enumerate(arc())])
    bench.show([arc()[-1]] * 25)


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_each_repetition_keeps_over_the_wall(over, mode):
    bench = Bench(over, mode)
    for hidden in (range(0), range(18, 24), range(0)):
        repeat(bench, hidden)
        assert bench.finish() is Result.SUCCEEDED, bench.execution.report
        np.testing.assert_allclose(bench.arm.tip, arc()[-1], atol=0.01)
        bench.wait(1)
        bench.show(arc()[::-1])
        assert not bench.execution.report.result.is_open
    assert distances_to_path(bench.tips, arc()).max() < 0.025


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_an_enable_in_mid_motion_waits_for_the_next(over, mode):
    bench = Bench(over, mode)
    bench.execution.disable("it was stopped")
    bench.show([HOME] * 20 + list(arc()[:20]))
    bench.execution.enable(bench.arm.now)
    bench.show(arc()[20:])
    bench.wait(2)
    assert np.ptp(bench.tips, axis=0).max() == 0


def test_a_goal_far_below_every_take_is_refused_unless_there_is_a_workspace(over):
    goal = arc()[-1] - [0, 0, 0.12]
    box = {"workspace_min": (-1.0, -1.0, 0.0), "workspace_max": (1.0, 1.0, 1.0)}
    bare, boxed = Bench(over, "on_request"), Bench(over, "on_request", **box)
    for bench in (bare, boxed):
        bench.show([HOME] * 5)
        bench.follower.aim(goal)
    with pytest.raises(EsgpError, match="outside the taught region"):
        bare.pair.run()
    bare.assert_still(1)
    boxed.pair.run()
    assert boxed.finish() is Result.SUCCEEDED
    np.testing.assert_allclose(boxed.arm.tip, goal, atol=0.003)
