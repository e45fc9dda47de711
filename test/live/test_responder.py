"""An ideal UR5e that answers a simulated person."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial import ConvexHull
from support.bench import Bench
from support.guided import HOME
from support.handover import (
    GAP,
    OFFER,
    SPREAD,
    START,
    fetching,
    fetching_skill,
    handover_skill,
    offer,
    reach,
)
from support.robots import BASE, UR5E_HOME

from esgp_ros import EsgpError, SkillLibrary, Space, Sphere
from esgp_ros.live import taught
from esgp_ros.live.follower_settings import SteeringSettings
from esgp_ros.live.reports import GeneratorState, Result
from esgp_ros.live.stream import Reading
from esgp_ros.sim.ideal_arm import CLOSED, GRIPPER, OPEN

TOOL, MET = Space.position(BASE.frame, [GRIPPER]), 0.02


class Meeting(Bench):
    def __init__(self, skill=None, **options):
        self.rng, self.hears_robot = np.random.default_rng(1), True
        super().__init__({"handover": skill or handover_skill()}, **options)

    def step(self, hand):
        if self.hears_robot:
            time = self.pair.timeline.seconds(self.arm.now)
            point = np.append(self.arm.tip, self.arm.opening)
            self.pair.follower.observe_robot(Reading(time, point, TOOL))
        super().step(None if hand is None else self.rng.normal(hand, 0.001))

    def miss(self):
        """Once the person has held their hand out for a while."""
        assert self.finish() is Result.SUCCEEDED, self.execution.report.reason
        return np.linalg.norm(self.arm.tip - self.hand - GAP)


def stopping_at(share):
    """A reach that stops dead, at that share of its way."""
    points = reach(START, OFFER, 40)
    return points[np.linalg.norm(points - START, axis=1) <= share * np.linalg.norm(OFFER - START)]


def test_the_hands_meet_again_and_again_and_the_way_back_moves_nothing():
    meeting = Meeting()
    for side in (-0.8, 0.8):
        meeting.show(offer(meeting.rng, OFFER + side * SPREAD)[0])
        assert meeting.miss() < MET
        pose = meeting.arm.pose
        meeting.show(reach(meeting.hand, START, 30))
        meeting.assert_still(1)
        np.testing.assert_array_equal(meeting.arm.pose, pose)


def test_the_response_begins_where_the_robot_is():
    meeting = Meeting(pose=UR5E_HOME + np.array([0.12, 0, 0, 0, 0, 0]))
    start, points = meeting.arm.tip, reach(START, OFFER, 40)
    assert np.linalg.norm(start - HOME) > 0.05
    meeting.show(points[:10])
    np.testing.assert_allclose(meeting.follower.output.points[0], start, atol=1e-9)
    assert not meeting.follower.report.run
    meeting.show(points[10:])
    assert meeting.miss() < MET


def test_a_robot_that_is_far_from_its_part_waits_for_leave_to_approach():
    meeting = Meeting(pose=UR5E_HOME + np.array([0.5, 0, 0, 0, 0, 0]))
    start = meeting.arm.tip
    meeting.show(reach(START, OFFER, 40))
    assert meeting.execution.report.awaits_approach
    np.testing.assert_array_equal(meeting.arm.tip, start)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_it_waits_while_the_person_does(share):
    meeting = Meeting()
    meeting.show(stopping_at(share))
    meeting.wait(1.5)
    waits_at = meeting.arm.tip
    assert np.linalg.norm(waits_at - HOME) < (share + 0.2) * np.linalg.norm(OFFER + GAP - HOME)
    meeting.wait(4)
    assert np.linalg.norm(meeting.arm.tip - waits_at) < 0.003
    run = meeting.follower.report.run
    meeting.show(reach(meeting.hand, OFFER + SPREAD * [0, 0.8, -0.8], 20))
    assert meeting.miss() < MET
    assert meeting.execution.report.run == run


def test_a_stop_at_the_near_edge_of_the_offers_is_an_arrival():
    start = (START + OFFER) / 2
    meeting = Meeting(handover_skill(tuple(start)))
    meeting.show(reach(start, OFFER + SPREAD * [1.3, 0, -0.7], 48))
    meeting.wait(4)
    assert np.linalg.norm(meeting.arm.tip - meeting.hand - GAP) < MET


def test_the_region_of_the_ends_is_their_convex_hull():
    skill = handover_skill()
    library = SkillLibrary({"meet": skill})
    planes = ConvexHull([take.points[-1, :3] for take in skill.demonstrations]).equations
    inside = LinearConstraint(planes[:, :3], -np.inf, -planes[:, 3])
    for point in np.random.default_rng(0).normal(OFFER, SPREAD, (10, 3)):
        found = minimize(
            lambda x, to: np.sum((x - to) ** 2), OFFER, (point,), constraints=inside, tol=1e-12
        )
        distance = taught.distance_to_end_region(point, library, library.observed_space)
        assert distance == pytest.approx(found.fun**0.5, abs=1e-5)


def test_a_hand_that_goes_back_to_its_start_ends_the_run_and_can_offer_again():
    meeting = Meeting()
    meeting.show(stopping_at(0.15))
    assert meeting.follower.report.run
    meeting.show(reach(meeting.hand, START, 20))
    meeting.wait(0.5)
    assert meeting.execution.report.result is Result.FAILED
    meeting.show(reach(START, OFFER, 40))
    assert meeting.miss() < MET


def test_it_follows_a_change_of_aim():
    meeting, side = Meeting(), SPREAD * [0, 0.8, 0]
    meeting.show(
        reach(START, OFFER - side, 40)
        + reach(0 * side, 2 * side, 20, late=16)[np.minimum(np.arange(66), 45)]
    )
    assert meeting.miss() < MET


def test_the_gripper_closes_fully_at_the_persons_hand():
    meeting = Meeting(fetching_skill())
    take = fetching(meeting.rng)
    meeting.show(take[:, :3])
    assert meeting.finish() is Result.SUCCEEDED
    assert meeting.arm.opening == pytest.approx(CLOSED, abs=1e-9)
    for is_closing, tip in meeting.grips:
        assert is_closing
        assert np.linalg.norm(tip - take[np.argmax(take[:, 6] == CLOSED), 3:6]) < MET
    assert np.linalg.norm(meeting.arm.tip - HOME) < 0.01


def test_the_gripper_keeps_within_its_taught_stroke():
    meeting = Meeting(fetching_skill())
    meeting.show([START] * 20)
    for point in [*reach(START, OFFER, 60), *[OFFER] * 30]:
        meeting.show([point])
        openings = meeting.follower.output.points[:, 3]
        assert CLOSED - 1e-9 <= openings.min() <= openings.max() <= OPEN + 1e-9


@pytest.mark.parametrize("mishap", ["lost", "strays", "obstacle"])
def test_it_holds_when_it_cannot_answer(mishap):
    meeting = Meeting()
    meeting.show(stopping_at(0.2))
    assert meeting.follower.report.run
    if mishap == "obstacle":
        meeting.follower.scene.set_obstacles([Sphere(OFFER + GAP, 0.01)])
    away = reach(meeting.hand, START + np.array([0, 0.6, 0.4]), 14)[8:]
    meeting.show([None] * 20 if mishap == "lost" else away)
    assert meeting.finish() is Result.FAILED
    assert np.linalg.norm(meeting.arm.tip - OFFER - GAP) > 0.05
    meeting.assert_still(1)


@pytest.mark.parametrize("is_offer", [True, False])
def test_a_backlog_begins_a_run_only_once_it_is_judged(is_offer):
    meeting = Meeting()
    meeting.show([START] * 20)
    points = reach(START, OFFER if is_offer else START + np.array([0, 0, 0.5]), 40)
    with meeting.follower.observer.catching_up():
        meeting.show(points[:24])
        assert not meeting.follower.report.run
    meeting.show(points[24:])
    if is_offer:
        assert meeting.miss() < MET
    else:
        assert np.linalg.norm(meeting.tips - HOME, axis=1).max() < 1e-9


def test_nothing_but_the_persons_motion_moves_it():
    meeting = Meeting()
    for place in (START, None, OFFER, (START + OFFER) / 2, None, START):
        meeting.show([place] * 25)
    with pytest.raises(EsgpError, match="when the partner moves"):
        meeting.pair.run()
    with pytest.raises(EsgpError, match="cannot be steered"):
        meeting.follower.steer(SteeringSettings(speed=2))
    meeting.hears_robot = False
    meeting.wait(1)
    meeting.show(reach(START, OFFER, 40))
    assert meeting.follower.state is GeneratorState.IDLE
    assert "the robot's place is not known" in meeting.follower.report.reason
    assert np.linalg.norm(meeting.tips - HOME, axis=1).max() < 1e-9
