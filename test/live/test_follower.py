"""The generator's state machine, on a clock that the test turns."""

import numpy as np
import pytest
from support.reaches import RATE, TABLE, reach, skill_of, sweep, typical
from support.robots import distances_to_path

from esgp_ros import EsgpError, SkillLibrary
from esgp_ros.geometry.space import Space
from esgp_ros.live.follower import Follower
from esgp_ros.live.follower_settings import FollowSettings, SteeringSettings
from esgp_ros.live.reports import GeneratorState as State
from esgp_ros.live.stream import Reading
from esgp_ros.live.timeline import Timeline
from esgp_ros.sim.reaches import CUP, with_rests

REACH = typical(reach)
# By this point the hand has really begun to move.
SET_OFF = 1 + int(np.argmax(np.linalg.norm(REACH - REACH[0], axis=1) > 0.04))


class Rig:
    def __init__(self, library=None, source="marker", **settings):
        self.now = 0.0
        library, timeline = library or SkillLibrary({"reach": skill_of(reach)}), Timeline()
        timeline.seconds(10**9)
        self.follower = Follower(
            library,
            FollowSettings(**settings),
            SteeringSettings(),
            source,
            timeline,
            lambda: timeline.stamp(self.now),
            lambda: self.now,
        )
        self.setpoints, self.states, self.runs = [], [], set()

    def show(self, points):
        for point in points:
            self.follower.observe(Reading(self.now, point, TABLE))
            self.tick()
        return self.follower.output

    def tick(self, count=1):
        for _ in range(count):
            self.now += 1 / RATE
            step = self.follower.tick()
            if step is not None:
                self.setpoints.append(self.follower.output.points[step])
            if self.states[-1:] != [self.follower.state]:
                self.states.append(self.follower.state)
            self.runs |= {self.follower.report.run} - {0}

    def run(self):
        return self.follower.run(has_executor=False)


def steps(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def test_following_gives_the_librarys_forecast_from_the_third_point():
    rig = Rig()
    assert rig.show(REACH[:2]) is None
    for shown, seen in ((REACH[2:3], 3), (REACH[3:15], 15)):
        expected = skill_of(reach).forecast(REACH[:seen])
        np.testing.assert_allclose(rig.show(shown).points, expected.mean, atol=1e-9)
    assert len(rig.setpoints) == 13


def test_a_backlog_gets_the_first_forecast_and_then_only_the_last():
    rig = Rig()
    with rig.follower.observer.catching_up():
        outputs = [rig.show([point]) for point in REACH[:20]]
    assert all(one is outputs[2] for one in outputs[2:])
    for output, seen in ((outputs[2], 3), (rig.follower.output, 20)):
        expected = skill_of(reach).forecast(REACH[:seen])
        np.testing.assert_allclose(output.points, expected.mean, atol=1e-9)


def test_a_backlog_of_whole_motions_ends_as_it_does_point_by_point():
    points = np.vstack([with_rests(REACH, 20), with_rests(REACH[::-1], 20), REACH[:10]])
    calm, hasty = Rig(), Rig()
    calm.show(points)
    with hasty.follower.observer.catching_up():
        hasty.show(points)
    assert State.FINISHED in hasty.states
    assert hasty.follower.state == calm.follower.state == State.FOLLOWING
    np.testing.assert_allclose(hasty.follower.output.points, calm.follower.output.points)


def test_silence_stops_the_setpoints():
    rig = Rig()
    rig.show(REACH[:10])
    rig.tick(40)
    assert rig.follower.state == State.STALE
    assert len(rig.setpoints) <= 8 + 0.5 * RATE


def test_complete_plays_the_plan_to_its_end_whatever_follows():
    rig, session = Rig(mode="complete"), skill_of(reach).session()
    rig.show(REACH[: SET_OFF - 1])
    assert not rig.setpoints
    rig.show(REACH[SET_OFF - 1 : SET_OFF])
    rig.show(REACH[SET_OFF - 1 :: -1])
    rig.tick(100)
    session.observe_all((step / RATE, point, None) for step, point in enumerate(REACH[:SET_OFF]))
    np.testing.assert_allclose(rig.setpoints, session.plan().points, atol=1e-9)
    assert (rig.follower.state, len(rig.runs)) == (State.FINISHED, 1)


@pytest.mark.parametrize("mode", ["follow", "complete"])
@pytest.mark.parametrize("wait_for_motion", [False, True])
def test_a_still_hand_never_begins_a_run(mode, wait_for_motion):
    rig, rng = Rig(mode=mode, wait_for_motion=wait_for_motion), np.random.default_rng(0)

    def stay(at=REACH[0]):
        rig.show(rng.normal(at, 0.002, (25, 3)))

    for mishap in (
        lambda: rig.tick(15),
        rig.follower.reset,
        lambda: rig.show(REACH[SET_OFF + 1 : SET_OFF + 2]),
        lambda: stay(REACH[SET_OFF + 1]),
    ):
        stay()
        mishap()
    assert not rig.runs
    assert mode == "follow" or not rig.setpoints
    rig.tick(15)
    stay()
    rig.show(REACH[:20])
    assert len(rig.runs) == 1


@pytest.mark.parametrize("source", ["pose", "joint_states"])
def test_a_source_that_can_be_the_robot_is_forecast_but_waits_for_a_request(source):
    rig = Rig(source=source)
    assert rig.show(REACH[:20]) is not None
    assert not rig.runs
    assert not rig.setpoints


def test_wait_for_motion_holds_back_until_the_hand_leaves():
    rig = Rig(mode="complete", wait_for_motion=True)
    assert rig.show([REACH[0]] * 40) is None
    rig.show(REACH[:20])
    assert rig.follower.state == State.PLAYING


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_an_unfamiliar_start_gets_no_setpoint(mode):
    rig = Rig(mode=mode)
    rig.show(REACH[:10] + 10)
    assert rig.follower.state == State.UNFAMILIAR
    assert not rig.setpoints
    with pytest.raises(EsgpError, match="no skill starts near"):
        rig.run()


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_the_way_back_gets_no_setpoint_and_the_next_motion_is_taken_up(mode):
    rig = Rig(mode=mode)
    rig.show(with_rests(REACH, 60)[60:])
    rig.setpoints.clear()
    rig.show(REACH[::-1])
    assert not rig.setpoints
    rig.show([REACH[0]] * 30)
    rig.show(with_rests(REACH, 30)[30:])
    np.testing.assert_allclose(rig.setpoints[-1], CUP, atol=0.02)
    assert rig.follower.state == State.FINISHED


def test_a_skill_that_starts_where_another_ends_is_no_way_back():
    def back(person):
        return reach(person)[::-1]

    rig = Rig(SkillLibrary({"reach": skill_of(reach), "back": skill_of(back)}))
    rig.show(np.vstack([with_rests(REACH, 30)[30:], REACH[::-1][:20]]))
    assert (rig.follower.state, rig.follower.skill) == (State.FOLLOWING, "back")


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_a_looped_recording_gives_the_same_forecast_again(mode):
    rig = Rig(mode=mode)
    first = rig.show(REACH[:SET_OFF])
    rig.show(REACH[SET_OFF:20])
    rig.now = 0.0
    second = rig.show(REACH[:SET_OFF])
    assert second is not first
    np.testing.assert_array_equal(second.points, first.points)


def test_a_goal_that_moves_while_playing_is_reached_with_no_jump():
    plain, rig = Rig(mode="complete"), Rig(mode="complete")
    plain.show(REACH[:SET_OFF])
    plain.tick(100)
    rig.show(REACH[:SET_OFF])
    stamps = set()
    for shift in np.linspace(0.04, 0.1, 4):
        rig.tick(4)
        goal = CUP + np.array([shift, 0, 0])
        rig.follower.aim(goal)
        stamps.add(rig.follower.report.stamp)
    rig.tick(100)
    np.testing.assert_allclose(rig.setpoints[-1], goal, atol=0.004)
    assert steps(rig.setpoints).max() < 1.5 * steps(plain.setpoints).max()
    assert np.abs(np.diff(rig.setpoints, 2, axis=0)).max() < 0.008
    assert (len(stamps), len(rig.runs)) == (4, 1)


def test_a_goal_stays_with_the_skill_that_it_was_meant_for():
    rig = Rig(SkillLibrary({"reach": skill_of(reach), "sweep": skill_of(sweep)}), "pose")
    rig.show(REACH[[0, 0, 0]])
    goal = CUP + np.array([0.05, 0, 0])
    rig.follower.aim(goal)
    for skill, end in (("reach", goal), ("sweep", typical(sweep)[-1]), ("reach", goal)):
        rig.follower.steer(SteeringSettings(skill=skill))
        rig.run()
        rig.tick(100)
        np.testing.assert_allclose(rig.setpoints[-1], end, atol=0.02)


def test_a_goal_that_moves_while_following_bends_the_rest_and_not_the_next_step():
    rig = Rig()
    before = rig.show(REACH[:15]).points
    goal = CUP + np.array([0.1, 0, 0])
    rig.follower.aim(goal)
    after = rig.follower.output.points
    np.testing.assert_allclose(after[-1], goal, atol=0.004)
    np.testing.assert_allclose(after[0], before[0], atol=0.006)


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_a_via_point_keeps_its_moment_when_the_goal_moves(mode):
    rig = Rig(mode=mode)
    via = skill_of(reach).forecast(REACH[:3]).mean[23] + [0.03, 0, 0]
    rig.follower.steer(SteeringSettings(via=(1.2, *via)))
    rig.show(REACH[: SET_OFF + 3])
    rig.follower.aim(CUP + 0.02)
    output = rig.follower.output
    step = round((2 / RATE + 1.2 - output.time) * RATE) - 1
    np.testing.assert_allclose(output.points[step], via, atol=0.004)
    with pytest.raises(EsgpError, match="has passed"):
        rig.follower.steer(SteeringSettings(via=(0.1, *via)))
    rig.show(REACH[SET_OFF + 3 : 32])
    rig.follower.aim(CUP)


def test_slowing_down_while_playing_takes_longer_on_the_same_path():
    rig = Rig(mode="complete")
    whole = rig.show(REACH[:SET_OFF]).points
    rig.tick(9)
    rig.follower.steer(SteeringSettings(speed=0.5))
    rig.tick(200)
    assert len(rig.setpoints) == pytest.approx(10 + 2 * (len(whole) - 10), abs=4)
    assert steps(rig.setpoints).max() < 1.2 * steps(whole).max()
    assert distances_to_path(rig.setpoints, whole).max() < 0.005


@pytest.mark.parametrize("asked", [{"skill": "wave"}, {"via": (1.0, 2.0)}])
def test_steering_that_cannot_be_met_changes_nothing(asked):
    rig = Rig()
    forecast = rig.show(REACH[:5])
    with pytest.raises(EsgpError):
        rig.follower.steer(SteeringSettings(**asked))
    assert rig.follower.output is forecast


def test_run_plays_the_plan_from_where_the_hand_rests():
    rig = Rig(wait_for_motion=True)
    with pytest.raises(EsgpError, match="no point has been observed"):
        rig.run()
    rig.show([REACH[0]] * 5)
    preview = rig.follower.preview()
    rig.run()
    with pytest.raises(EsgpError, match="being played"):
        rig.run()
    rig.tick(100)
    np.testing.assert_array_equal(rig.setpoints, skill_of(reach).plan(REACH[:1]).points)
    np.testing.assert_array_equal(rig.setpoints, preview.points)


def test_new_skills_wait_for_the_end_of_the_motion():
    rig = Rig()
    rig.show(REACH[:20])
    rig.follower.offer(SkillLibrary({"sweep": skill_of(sweep)}))
    rig.show(REACH[20:])
    assert list(rig.follower.observer.library) == ["reach"]
    rig.show([REACH[-1]] * 30)
    assert list(rig.follower.observer.library) == ["sweep"]


def test_a_skill_with_no_frame_keeps_to_the_first_that_it_sees():
    rig = Rig(SkillLibrary({"reach": skill_of(reach, Space.plain(3))}))
    assert rig.show(REACH[:3]).space.frame == "table"
    with pytest.raises(EsgpError, match="frame 'camera'"):
        rig.follower.observe(Reading(rig.now, REACH[3], Space.position("camera")))
