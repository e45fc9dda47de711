"""The generator's state machine, on a clock that the test turns."""

import warnings
from contextlib import suppress

import numpy as np
import pytest
from support.reaches import RATE, TABLE, reach, skill_of, sweep, typical

from esgp_ros import EsgpError, SkillLibrary
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Space
from esgp_ros.live.follower import Follower, State
from esgp_ros.live.follower_settings import FollowSettings, Wishes
from esgp_ros.live.stream import Reading
from esgp_ros.sim.reaches import CUP, with_rests

REACH = typical(reach)


class Rig:
    def __init__(self, library=None, **settings):
        self.now = 0.0
        library = library or SkillLibrary({"reach": skill_of(reach)})
        self.follower = Follower(library, FollowSettings(**settings), Wishes(), lambda: self.now)
        self.setpoints = []
        self.states = []

    def show(self, points):
        for point in points:
            self.follower.observe(Reading(self.now, point, TABLE))
            self.tick()
        return self.follower.plan

    def tick(self, count=1):
        for _ in range(count):
            self.now += 1 / RATE
            step = self.follower.tick()
            if step is not None:
                self.setpoints.append(self.follower.plan.forecast.mean[step])
            if self.states[-1:] != [self.follower.state]:
                self.states.append(self.follower.state)


def steps(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def test_following_gives_the_librarys_forecast_from_the_third_point():
    rig = Rig()
    assert rig.show(REACH[:2]) is None
    for shown, seen in ((REACH[2:3], 3), (REACH[3:15], 15)):
        expected = skill_of(reach).forecast(REACH[:seen])
        np.testing.assert_allclose(rig.show(shown).forecast.mean, expected.mean, atol=1e-9)
    assert len(rig.setpoints) == 13


def test_a_backlog_gets_the_first_forecast_and_then_only_the_last():
    rig = Rig()
    with rig.follower.catching_up():
        plans = [rig.show([point]) for point in REACH[:20]]
    assert all(plan is plans[2] for plan in plans[2:])
    for plan, seen in ((plans[2], 3), (rig.follower.plan, 20)):
        expected = skill_of(reach).forecast(REACH[:seen])
        np.testing.assert_allclose(plan.forecast.mean, expected.mean, atol=1e-9)


def test_a_backlog_of_whole_motions_ends_as_it_does_point_by_point():
    points = np.vstack([with_rests(REACH, 20), with_rests(REACH[::-1], 20), REACH[:10]])
    calm, hasty = Rig(), Rig()
    calm.show(points)
    with hasty.follower.catching_up():
        hasty.show(points)
    assert State.FINISHED in hasty.states
    assert hasty.follower.state == calm.follower.state == State.FOLLOWING
    np.testing.assert_allclose(hasty.follower.plan.forecast.mean, calm.follower.plan.forecast.mean)


def test_silence_stops_the_setpoints():
    rig = Rig()
    rig.show(REACH[:10])
    rig.tick(40)
    assert rig.follower.state == State.STALE
    assert len(rig.setpoints) <= 8 + 0.5 * RATE


def test_complete_plays_the_first_forecast_to_its_end_whatever_follows():
    rig = Rig(mode="complete")
    rig.show(REACH[:3])
    rig.show(typical(sweep)[3:20])
    rig.tick(100)
    np.testing.assert_allclose(rig.setpoints, skill_of(reach).forecast(REACH[:3]).mean, atol=1e-9)
    assert rig.follower.state == State.FINISHED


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
        rig.follower.run(rig.now)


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
    assert (rig.follower.state, rig.follower.motion.session.skill_name) == (State.FOLLOWING, "back")


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_a_looped_recording_gives_the_same_forecast_again(mode):
    rig = Rig(mode=mode)
    first = rig.show(REACH[:3])
    rig.show(REACH[3:20])
    rig.now = 0.0
    second = rig.show(REACH[:3])
    assert second is not first
    np.testing.assert_array_equal(second.forecast.mean, first.forecast.mean)


def test_a_goal_that_moves_while_playing_is_reached_with_no_jump():
    plain, rig = Rig(mode="complete"), Rig(mode="complete")
    plain.show(REACH[:3])
    plain.tick(100)
    rig.show(REACH[:3])
    for shift in np.linspace(0.04, 0.1, 4):
        rig.tick(6)
        goal = CUP + np.array([shift, 0, 0])
        rig.follower.steer(Wishes(), goal)
    rig.tick(100)
    np.testing.assert_allclose(rig.setpoints[-1], goal, atol=0.004)
    assert steps(rig.setpoints).max() < 1.5 * steps(plain.setpoints).max()
    assert np.abs(np.diff(rig.setpoints, 2, axis=0)).max() < 0.008


def test_a_goal_that_moves_while_following_bends_the_rest_and_not_the_next_step():
    rig = Rig()
    before = rig.show(REACH[:15]).forecast.mean
    goal = CUP + np.array([0.1, 0, 0])
    rig.follower.steer(Wishes(), goal)
    after = rig.follower.plan.forecast.mean
    np.testing.assert_allclose(after[-1], goal, atol=0.004)
    np.testing.assert_allclose(after[0], before[0], atol=0.006)


@pytest.mark.parametrize("mode", ["follow", "complete"])
def test_a_via_point_keeps_its_moment_when_the_goal_moves(mode):
    rig = Rig(mode=mode)
    via = skill_of(reach).forecast(REACH[:3]).mean[23] + [0.03, 0, 0]
    wishes = Wishes(via=(1.2, *via))
    rig.follower.steer(wishes, None)
    rig.show(REACH[:8])
    rig.follower.steer(wishes, CUP + 0.02)
    plan = rig.follower.plan
    step = round((2 / RATE + 1.2 - plan.time) * RATE) - 1
    np.testing.assert_allclose(plan.forecast.mean[step], via, atol=0.004)
    with pytest.raises(EsgpError, match="has passed"):
        rig.follower.steer(Wishes(via=(0.1, *via)), None)
    rig.show(REACH[8:32])
    rig.follower.steer(wishes, CUP)


def test_slowing_down_while_playing_takes_longer_with_no_jump():
    rig = Rig(mode="complete")
    whole = rig.show(REACH[:3]).forecast.mean
    rig.tick(14)
    rig.follower.steer(Wishes(speed=0.5), None)
    rig.tick(200)
    assert len(rig.setpoints) == pytest.approx(15 + 2 * (len(whole) - 15), abs=4)
    assert steps(rig.setpoints).max() < 1.2 * steps(whole).max()
    np.testing.assert_allclose(rig.setpoints[-1], whole[-1], atol=0.004)


@pytest.mark.parametrize("wishes", [Wishes(skill="wave"), Wishes(via=(1.0, 2.0))])
def test_a_wish_that_cannot_be_met_changes_nothing(wishes):
    rig = Rig()
    plan = rig.show(REACH[:5])
    with pytest.raises(EsgpError):
        rig.follower.steer(wishes, CUP)
    assert rig.follower.plan is plan
    assert rig.follower.goal is None


def test_run_plays_from_where_the_hand_rests():
    rig = Rig(wait_for_motion=True)
    with pytest.raises(EsgpError, match="no point has been observed"):
        rig.follower.run(rig.now)
    rig.show([REACH[0]] * 5)
    rig.follower.run(rig.now)
    with pytest.raises(EsgpError, match="being played"):
        rig.follower.run(rig.now)
    rig.tick(100)
    np.testing.assert_allclose(rig.setpoints[0], REACH[0], atol=0.01)
    np.testing.assert_allclose(rig.setpoints[-1], CUP, atol=0.015)


def test_new_skills_wait_for_the_end_of_the_motion():
    rig = Rig()
    rig.show(REACH[:20])
    rig.follower.offer(SkillLibrary({"sweep": skill_of(sweep)}))
    rig.show(REACH[20:])
    assert list(rig.follower.library) == ["reach"]
    rig.show([REACH[-1]] * 30)
    assert list(rig.follower.library) == ["sweep"]


def test_a_skill_with_no_frame_keeps_to_the_first_that_it_sees():
    rig = Rig(SkillLibrary({"reach": skill_of(reach, Space.plain(3))}))
    assert rig.show(REACH[:3]).space.frame == "table"
    with pytest.raises(EsgpError, match="frame 'camera'"):
        rig.follower.observe(Reading(rig.now, REACH[3], Space.position("camera")))


@pytest.mark.parametrize("mode", ["follow", "complete"])
@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_faults_and_requests_gives_a_wild_setpoint(mode, seed):
    rng, rig = np.random.default_rng(seed), Rig(mode=mode)
    follower = rig.follower
    mishaps = [
        lambda: rig.show([np.full(3, rng.choice([np.nan, np.inf, 1e8, 5.0]))]),
        lambda: follower.observe(Reading(rng.choice([0.0, -1e9, 1e9]), REACH[0], TABLE)),
        lambda: follower.steer(Wishes(speed=rng.uniform(0.5, 2)), CUP + rng.normal(0, 0.03, 3)),
        lambda: follower.run(rig.now),
        lambda: follower.offer(SkillLibrary({"again": skill_of(reach)})),
        lambda: rig.tick(15),
        follower.reset,
    ]
    for point in np.vstack([REACH] * 4):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", EsgpWarning)
            rig.show([point])
            if rng.random() < 0.15:
                with suppress(EsgpError):
                    mishaps[rng.integers(len(mishaps))]()
    assert len(rig.setpoints) > 10
    assert np.abs(rig.setpoints).max() < 0.5
