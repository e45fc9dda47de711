"""The command stream, against a controller that is slowed, paused, late or on another clock."""

import numpy as np
import pytest
from support.robots import UR5E_HOME, Rig, distances_to_path, least_jerk

from esgp_ros.execution.arm import Arm
from esgp_ros.execution.command import ON_ARRIVAL, Command
from esgp_ros.execution.joint_path import JointSamples
from esgp_ros.execution.schedule import Progress, Schedule
from esgp_ros.geometry.space import Space
from esgp_ros.live.reports import ExecutorState, GeneratorState, Result
from esgp_ros.sim.ideal_arm import STEP

TURN = np.array([0.9, 0.2, -0.3, 0.1, 0.0, 1.8])
LINKS = [
    {},
    {"delay": 0.1},
    {"jitter": 0.1},
    {"clock_offset": 0.1},
    {"clock_offset": -0.1},
    {"delay": 0.1, "jitter": 0.1, "clock_offset": 0.1},
]


def swing(rig, seconds=2.5):
    """A bent path that is too fast for the limits."""
    times, share = least_jerk(np.zeros(1), np.ones(1), seconds)
    points = UR5E_HOME + share * TURN + np.sin(np.pi * share) * [0, -0.3, 0, 0.4, 0, 0]
    rig.play(times, points, Space.joints(rig.chain.names))
    return np.vstack([UR5E_HOME, points])


def assert_on_path(rig, path, radians=0.004):
    assert distances_to_path(rig.trace[::10], path).max() < radians


@pytest.mark.parametrize("link", LINKS, ids=str)
def test_delay_jitter_and_offset_break_no_limit_and_cost_little_time(link):
    rig = Rig(controller=link)
    path = swing(rig)
    assert rig.finish() < 5.5
    assert rig.report.result is Result.SUCCEEDED
    np.testing.assert_allclose(rig.arm.pose, path[-1], atol=1e-3)
    assert_on_path(rig, path)
    rig.assert_within_limits()


@pytest.mark.parametrize("scale", [0.1, 0.5, 0.8])
def test_the_slider_is_obeyed(scale):
    full, slowed = Rig(), Rig(controller={"speed_scale": scale})
    swing(full), swing(slowed)
    assert slowed.finish() * scale == pytest.approx(full.finish(), rel=0.25)
    assert slowed.report.result is Result.SUCCEEDED
    assert slowed.speeds().max() <= scale * 1.01 * full.speeds().max()
    slowed.assert_within_limits()


@pytest.mark.parametrize("after", [0.2, 0.3, 0.4, 1.5])
def test_a_change_of_plan_that_is_slow_to_solve_makes_no_command_late(monkeypatch, after):
    rig, solve = Rig(timeout=2.0, max_age=2.0), Arm.solve
    times, share = least_jerk(np.zeros(1), np.ones(1), 4)
    points, joints, run = UR5E_HOME + share * TURN / 2, Space.joints(rig.chain.names), rig.now
    rig.play(times, points, joints)
    rig.run(after)

    def slowly(*arguments):
        rig.arm.advance(round(1.2 / STEP))
        monkeypatch.undo()
        return solve(*arguments)

    monkeypatch.setattr(Arm, "solve", slowly)
    ahead = times > after + 0.01
    rig.play(times[ahead] - after, points[ahead], joints, run=run)
    rig.finish()
    assert Arm.solve is solve
    assert rig.report.result is Result.SUCCEEDED
    rig.assert_within_limits()


def test_a_sagging_arm_that_overshoots_and_comes_back_is_seen_to_arrive():
    times = np.arange(41) * 0.05
    poses = np.interp(times, [0, 0.8, 1.0, 2.0], [0, 0.3, 0.33, 0.3])[:, None] * [1, 0]
    poses[:, 1] = np.interp(times, [0, 0.9, 1.1, 2.0], [0.005, 0.005, 0, 0])
    schedule = Schedule(JointSamples(times, np.ones(41), poses), 0.05)
    progress = Progress(poses[0])
    for time in np.arange(0.05, 3, 0.05):
        [pose] = schedule.state(np.array([min(time, schedule.end)]))[0]
        progress.observe(schedule, time, pose + np.array([0, 0.006]))
    assert progress.latest == pytest.approx(schedule.end)


def test_a_start_from_rest_does_not_step_the_setpoint_to_where_a_sagging_arm_is():
    rig = Rig(controller={"speed_scale": 0.5, "interpolate_from_desired_state": False})
    swing(rig)
    while not rig.commands:
        rig.run(0.05)
    rig.arm.controller.measured = UR5E_HOME + 0.01, np.zeros(6)
    rig.finish()
    assert len(rig.commands) > 2
    rig.assert_within_limits()


SAG = np.array([0.0, 0.015, 0.01, 0.005, 0.0, 0.0])


def nod(rig):
    """A short plan from where the arm is seen."""
    start = rig.arm.pose + rig.sag
    rig.play(*least_jerk(start, start + TURN / 5, 1.5), Space.joints(rig.chain.names))


def moved_while_idle(radians, **options):
    """Another program moves the arm, after one run."""
    rig = Rig(**options)
    nod(rig)
    rig.finish()
    rig.run(1)
    poses = np.array([rig.arm.pose, rig.arm.pose - radians])
    rig.arm.obey(Command(rig.chain.names, ON_ARRIVAL, np.array([0.0, 5.0]), poses, 0 * poses))
    rig.run(6)
    return rig


@pytest.mark.parametrize("link", LINKS, ids=str)
@pytest.mark.parametrize("max_speed", [0.25, 0.05])
def test_a_sagging_arm_starts_from_an_unknown_setpoint_within_every_limit(link, max_speed):
    rig = moved_while_idle(0.1, controller=link, sag=SAG, max_speed=max_speed)
    nod(rig)
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    rig.assert_within_limits()


@pytest.mark.parametrize("scale", [0.5, 0.7, 0.85])
@pytest.mark.parametrize("share", [0.2, 0.5])
def test_sag_does_not_hide_the_slider(scale, share):
    rig = Rig(controller={"speed_scale": scale}, sag=share * SAG)
    nod(rig)
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    rig.assert_within_limits()


def test_an_arm_that_sags_too_far_is_not_lowered_again_and_again():
    rig = Rig(sag=2 * SAG, max_stall=3.0)
    nod(rig)
    rig.finish()
    assert np.abs(rig.trace - UR5E_HOME)[:, 1].max() < 0.15


@pytest.mark.parametrize("link", LINKS, ids=str)
@pytest.mark.parametrize("after", [0.05, 0.2, 0.35])
def test_a_stop_while_the_controller_blends_in_breaks_no_limit(link, after):
    rig = moved_while_idle(0.1, controller=link, sag=SAG)
    nod(rig)
    rig.run(after)
    rig.execution.disable("stopped")
    rig.finish()
    rig.assert_within_limits()


@pytest.mark.parametrize("from_desired", [True, False])
@pytest.mark.parametrize("radians", [0.004, 0.015, 0.1])
def test_an_arm_that_was_moved_however_little_never_jumps_back(radians, from_desired):
    rig = moved_while_idle(radians, controller={"interpolate_from_desired_state": from_desired})
    nod(rig)
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    rig.assert_within_limits()


@pytest.mark.parametrize("after", [0.0, 0.2, 0.9, 1.3, 2.0])
@pytest.mark.parametrize("scale", [0.0, 0.1])
def test_a_pause_or_the_slider_in_mid_motion(after, scale):
    rig = Rig()
    path = swing(rig)
    rig.run(after)
    rig.slide(scale)
    since = len(rig.trace)
    rig.run(6)
    # A command that is sent just after the change, before any reading shows it, makes one step.
    *others, step = np.sort(rig.speeds()[since:])
    assert max(others) <= scale
    assert step * 0.005 < 0.03
    assert rig.report.state is ExecutorState.MOVING
    assert scale or "paused" in rig.report.reason
    rig.slide(1.0)
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    assert rig.speeds().max() <= 1
    assert_on_path(rig, path)


@pytest.mark.parametrize("link", [*LINKS, {"speed_scale": 0.1}, {"speed_scale": 0.7}], ids=str)
@pytest.mark.parametrize("share", [0.15, 0.5, 0.7])
def test_a_stop_brakes_on_the_path(link, share):
    rig = Rig(controller=link)
    path = swing(rig)
    while rig.report.progress < share:
        rig.run(0.05)
    rig.execution.disable("stopped")
    rig.run(1.2)
    since = len(rig.trace)
    rig.run(3)
    assert rig.speeds()[since:].max() < 1e-9
    assert not rig.report.is_moving
    assert np.abs(rig.arm.pose - path[-1]).max() > 0.02
    if "speed_scale" in link:
        # The controller starts its own cubic with the scaled velocity, and scales that again.
        assert rig.speeds().max() <= link["speed_scale"]
    else:
        rig.assert_within_limits()
    assert_on_path(rig, path, 0.02)


def test_a_stop_during_a_pause_stands_when_the_pause_ends():
    rig = Rig()
    swing(rig)
    rig.run(1.6)
    rig.slide(0.0)
    rig.run(1)
    rig.execution.disable("stopped")
    rig.run(1)
    paused_at = rig.arm.pose
    rig.slide(1.0)
    rig.run(2)
    assert np.abs(rig.arm.pose - paused_at).max() < 0.05


@pytest.mark.parametrize("after", [1.0, 1.6, 2.2])
def test_the_last_command_alone_stops_the_arm_on_the_path(after):
    rig = Rig(max_speed=0.1)
    path = swing(rig)
    rig.run(after)
    since = len(rig.trace)
    rig.arm.advance(600)
    assert rig.speeds()[since - 2] > 0
    assert rig.speeds()[since + 300 :].max() < 1e-9
    assert_on_path(rig, path)
    rig.assert_within_limits()


@pytest.mark.parametrize(
    ("link", "reason"),
    [({"delay": 0.6}, "s late"), ({"delay": 2.0}, "s late"), ({"clock_offset": 0.45}, "s late")],
)
def test_beyond_what_it_can_bear_it_holds_and_says_why(link, reason):
    rig = Rig(controller=link)
    swing(rig)
    rig.finish()
    assert rig.report.state is ExecutorState.HOLDING
    assert reason in rig.report.reason
    assert np.abs(rig.arm.pose - UR5E_HOME).max() < 0.05
    rig.assert_within_limits()


@pytest.mark.parametrize("seconds", [0.3, 0.6, 1.0, 2.0])
@pytest.mark.parametrize("after", [1.0, 1.1, 1.2])
def test_after_a_lost_link_it_goes_on_along_the_path(after, seconds):
    rig = Rig()
    path = swing(rig)
    rig.run(after)
    rig.obeys = rig.reports_joints = False
    rig.run(seconds)
    rig.obeys = rig.reports_joints = True
    rig.finish()
    assert rig.report.result is Result.SUCCEEDED
    assert_on_path(rig, path, 0.02)
    rig.assert_within_limits()


@pytest.mark.parametrize("link", [*LINKS, {"speed_scale": 0.1}], ids=str)
def test_a_live_motion_is_followed_over_such_links_too(link):
    rig, rng = Rig(controller=link), np.random.default_rng(0)
    times, points = least_jerk(rig.tip, rig.tip + np.array([0.05, -0.3, -0.1]), 3)
    run = rig.now
    for step in range(len(times) - 1):
        noisy = points[step:] + rng.normal(0, 0.001, 3)
        rig.play(times[: len(noisy)], noisy, run=run, state=GeneratorState.FOLLOWING)
        rig.run(0.05)
    rig.say("finished")
    lag = rig.finish()
    assert lag > 20 if "speed_scale" in link else lag < 2
    assert np.linalg.norm(rig.tip - points[-1]) < 0.005
    assert distances_to_path(rig.tips[::10], points).max() < 0.005
    rig.assert_within_limits()


def test_a_controller_that_never_moves_disables_the_executor():
    rig = Rig(max_stall=5.0)
    rig.obeys = False
    swing(rig)
    rig.finish()
    assert rig.report.state is ExecutorState.DISABLED
    assert "is the controller active" in rig.report.reason
