"""A plan passes through whatever the takes agree on."""

import numpy as np
import pytest
from support.motions import GRASP, RELEASE, arc, arcs, legs, pick_and_place, step_lengths, wiping
from support.needs import need_modules

from esgp_ros import Demonstration, EsgpError, Skill, SkillLibrary, Space

SPACE = Space.position("table", ["gripper"])
START = pick_and_place(100)[:1]


def taught(count=5, noise=0.0):
    takes = [pick_and_place(seed, noise) for seed in range(count)]
    return Skill.learn(Demonstration(np.arange(len(m)) / 20, m, SPACE) for m in takes)


@pytest.fixture(scope="module")
def skill():
    return taught()


def assert_grasps(plan, tolerance=0.003):
    closed = np.flatnonzero(plan.points[:, 3] < 0.04)
    assert np.linalg.norm(plan.points[closed[0], :3] - GRASP) < tolerance
    assert np.linalg.norm(plan.points[closed[-1], :3] - RELEASE) < tolerance
    assert plan.points[closed[2:-2], 3].max() < 0.001
    assert np.sum(np.abs(plan.points[:, 3] - 0.04) < 0.036) <= 4


@pytest.mark.parametrize("seed", range(100, 105))
@pytest.mark.parametrize("shown", [1, 3, 25])
def test_the_gripper_works_in_one_step_at_the_taught_places(skill, seed, shown):
    plan = skill.plan(pick_and_place(seed)[:shown])
    assert plan.status == "ok"
    assert_grasps(plan)
    np.testing.assert_allclose(plan.times, np.arange(1, len(plan.points) + 1) / 20)


@pytest.mark.parametrize(("count", "noise"), [(1, 0), (2, 0.0005), (5, 0.002)])
def test_so_it_does_from_few_or_noisy_takes(count, noise):
    assert_grasps(taught(count, noise).plan(START))


def test_it_is_smooth_and_keeps_the_dwells(skill):
    points = np.vstack([START, skill.plan(START).points])[:, :3]
    takes = [pick_and_place(seed)[:, :3] for seed in range(5)]
    sharpest = max(step_lengths(np.diff(take, axis=0)).max() for take in takes)
    assert step_lengths(np.diff(points, axis=0)).max() < 1.2 * sharpest
    dwells = [np.sum(np.linalg.norm(path - GRASP, axis=1) < 0.003) for path in [points, *takes]]
    assert min(dwells[1:]) <= dwells[0] <= max(dwells[1:])


def test_its_spread_has_no_doubt_about_timing(skill):
    plan = skill.plan(START)
    spreads = np.sqrt(np.trace(plan.covariance[:, :3, :3], axis1=1, axis2=2))
    assert spreads[(plan.points[:, 3] < 0.04).argmax()] < 0.002
    assert 0.01 < spreads.max() < 0.07


def test_it_goes_on_from_the_middle_of_a_carry(skill):
    motion = pick_and_place(101)
    plan = skill.plan(motion[: (motion[:, 1] > -0.05).nonzero()[0][-1] - 60])
    assert (
        np.linalg.norm(plan.points[(plan.points[:, 3] < 0.04).nonzero()[0][-1], :3] - RELEASE)
        < 0.003
    )


def test_one_point_in_the_middle_of_the_path_is_no_start(skill):
    motion = pick_and_place(0)
    assert all(skill.plan(motion[[step]]).status == "unfamiliar" for step in (20, 30, 50, 90, -1))


def test_the_report_says_how_near_it_comes(skill):
    assert len(skill.report.plan_errors) == 2
    assert 0.0001 < max(skill.report.plan_errors) < 0.003
    assert " m of each of the 2 places where the takes stop" in str(skill.report)


@pytest.mark.parametrize("steady", [False, True])
def test_the_plan_of_one_take_is_the_take(steady):
    corners = 0.2 * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    take = legs(corners, [1] * 4)
    if steady:
        take = np.column_stack([np.interp(np.arange(81) / 20, range(5), c) for c in corners.T])
    points = Skill.learn([take]).plan(take[:1]).points
    gaps = np.linalg.norm(take[:, None] - np.vstack([take[0], points]), axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 0.001
    assert len(points) == pytest.approx(80, abs=2)


@pytest.mark.parametrize("noise", [0, 0.0005])
def test_idling_is_no_part_of_it(noise):
    rng = np.random.default_rng(0)
    takes = [np.pad(arc(seed, 41), ((25 * seed, 10), (0, 0)), "edge") for seed in range(5)]
    skill = Skill.learn([take + rng.normal(0, noise, take.shape) for take in takes])
    assert skill.plan(arc(9)[:1]).times[-1] == pytest.approx(2, abs=0.3)
    assert skill.forecast(arc(9)[:3]).times[-1] < 2.8


def test_a_via_point_over_the_carry_leaves_the_grasp_alone(skill):
    free = skill.plan(START)
    step = (
        free.points[:, 2][(free.points[:, 3] < 0.04).argmax() :].argmax()
        + (free.points[:, 3] < 0.04).argmax()
    )
    above = free.points[step, :3] + [0, 0, 0.15]
    plan = skill.plan(START, via=[(free.times[step], above)])
    np.testing.assert_allclose(plan.points[step, :3], above, atol=1e-9)
    assert_grasps(plan)


def test_a_via_point_that_would_move_the_grasp_is_refused(skill):
    free = skill.plan(START)
    closing = free.times[(free.points[:, 3] < 0.04).argmax()]
    with pytest.raises(EsgpError, match="would move the stop at"):
        skill.plan(START, via=[(closing, np.add(GRASP, [0, 0, 0.05]))])


def round_a_post(side, seed):
    """Positions 15 cm to one `side` of a post on the z axis, and then a tilt about x."""
    rng = np.random.default_rng(seed)
    places = rng.normal([[-0.3, 0, 0.1], [0, 0.15 * side, 0.1], *[[0.3, 0, 0.1]] * 3], 0.01)
    tilts = np.array([0, 0, 0, 1.9, 0]) * rng.lognormal(0, 0.2)
    motion = legs(np.column_stack([places, tilts]), rng.lognormal(0, 0.3, 4) * [1, 1, 2, 2])
    half = motion[:, 3:] / 2
    return np.hstack([motion[:, :3], np.sin(half), 0 * half, 0 * half, np.cos(half)])


def clearance(points):
    return np.linalg.norm(points[:, :2], axis=1).min()


def test_a_turn_of_the_wrist_does_not_hide_two_routes():
    takes = [round_a_post((-1) ** seed, seed) for seed in range(4)]
    skill = Skill.learn(Demonstration(np.arange(len(m)) / 20, m, Space.pose("")) for m in takes)
    for seed in range(100, 106):
        assert clearance(skill.forecast(round_a_post(1, seed)[:3]).mean) > 0.08


@pytest.mark.parametrize("count", [2, 3])
def test_a_plan_does_not_mix_in_a_route_that_was_shown_once(count):
    skill = Skill.learn([round_a_post((-1) ** seed, seed)[:, :3] for seed in range(count)])
    for seed in range(100, 106):
        assert clearance(skill.plan(round_a_post(1, seed)[:1, :3]).points) > 0.11


def test_a_new_take_stays_familiar_and_is_not_finished_before_its_last_leg(skill):
    motion, session = pick_and_place(100), skill.session()
    for step, point in enumerate(motion):
        forecast = session.observe(step / 20, point)
        assert forecast is None or forecast.status == "ok"
        assert not session.finished or np.linalg.norm(point - motion[-1]) < 0.05
    assert session.finished


@pytest.mark.parametrize("seed", range(100, 104))
def test_a_hand_that_rests_at_the_end_stays_finished(skill, seed):
    motion, session = pick_and_place(seed), skill.session()
    for step, point in enumerate(np.pad(motion, ((0, 40), (0, 0)), "edge")):
        session.observe(step / 20, point)
        assert session.finished or step < len(motion)


def test_a_goal_moves_the_last_leg_alone(skill):
    plan = skill.plan(START, goal=[0.3, 0.3, 0.3])
    np.testing.assert_array_equal(plan.points[:100], skill.plan(START).points[:100])
    np.testing.assert_allclose(plan.points[-1, :3], [0.3, 0.3, 0.3], atol=1e-9)
    assert_grasps(plan)


def test_a_near_goal_keeps_the_lift():
    skill = Skill.learn([arc(seed, swing=0.1) for seed in range(5)])
    points = skill.plan(np.zeros((1, 3)), goal=[0.05, 0, 0]).points
    assert points[:, 1].max() > 0.09
    assert -0.005 < points[:, 0].min() < points[:, 0].max() < 0.055


@pytest.mark.parametrize("person", [1, 2, 3])
def test_it_presses_a_real_button_as_deep_as_the_takes_did(data_dir, person):
    need_modules("pooch", "joblib")
    from esgp_ros.bench.imitation.datasets import rail

    def depths(points):
        """At each of the two buttons, between which the hand rises."""
        low = points[:, 2] < 0.085
        presses = np.split(points[:, 2], np.flatnonzero(low[1:] & ~low[:-1]))[1:]
        return np.array([presses[0].min(), presses[-1].min()])

    takes = rail()[4].train[3 * person - 3 : 3 * person]
    skill, shown = Skill.learn(takes), np.array([depths(take) for take in takes])
    for take in takes:
        assert (depths(skill.plan(take[:1]).points) < shown.max(axis=0) + 0.002).all()


def test_libraries_sessions_and_rhythms_plan_too():
    reach, wipe = (
        Skill.learn([m[:, :2] for m in arcs(2)]),
        Skill.learn([wiping(range(90)) + 1], rhythmic=True),
    )
    library, start = SkillLibrary({"wipe": wipe, "reach": reach}), arc(9)[:1, :2]
    session = library.session()
    with pytest.raises(EsgpError, match="a point to start from"):
        session.plan()
    session.observe(0, start[0])
    for plan in library.plan(start), session.plan(), reach.plan(start[0]):
        np.testing.assert_array_equal(plan.points, reach.plan(start).points)
    assert np.ptp(library.plan(wiping([5]) + 1, horizon=9).points[-30:, 0]) == pytest.approx(
        0.4, abs=0.01
    )
    assert reach.plan(start + 1).status == "unfamiliar"
