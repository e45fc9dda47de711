"""Simulated takes that put a cup on a tray, wherever each lies."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.motions import legs, step_lengths

from esgp_ros import Demonstration, EsgpError, Skill, SkillLibrary, Space, Sphere
from esgp_ros.evaluation.metrics import dtw_distance
from esgp_ros.imitation.objects import layouts_of
from esgp_ros.model.objects.fitting import fit_frames
from esgp_ros.model.parameters import Parameters

SPACE = Space.pose("table", ["gripper"])
HOME, UP = np.array([0.2, 0.0, 0.35]), np.array([0, 0, 0.12])
START = [*HOME, 0, 0, 0, 1, 0.08]
HANDLE = np.array([-0.06, 0.0, 0.02])


def layout(seed, turn=0.9):
    rng = np.random.default_rng(seed)
    cup, tray, lamp = np.array([[0.5, -0.25, 0], [0.45, 0.3, 0], [-0.2, 0.6, 0]]) + rng.uniform(
        -0.12, 0.12, (3, 3)
    ) * [1, 1, 0]
    yaw = Rotation.from_euler("z", rng.uniform(-turn, turn))
    return {"cup": np.append(cup, yaw.as_quat()), "tray": tray, "lamp": lamp}


def grasp_of(objects, by_handle=True):
    """The place and the yaw. A ball is taken alike, however it is turned."""
    turn = Rotation.from_quat(objects["cup"][3:]) if by_handle else Rotation.identity()
    return objects["cup"][:3] + turn.apply(HANDLE), turn.as_rotvec()[2]


def take(seed, objects, by_handle=True):
    rng = np.random.default_rng(seed + 1000)
    (grasp, yaw), release = grasp_of(objects, by_handle), objects["tray"] + [0, 0, 0.03]
    above = [place + UP + rng.normal(0, 0.008, 3) for place in (grasp, grasp, release, release)]
    stops = [(HOME, 0, 0.08), (above[0], yaw, 0.08), (grasp, yaw, 0.08), (grasp, yaw, 0)]
    stops += [(above[1], yaw, 0), (above[2], 0, 0), (release, 0, 0), (release, 0, 0.08)]
    stops += [(above[3], 0, 0.08)]
    seconds = np.array([1.4, 0.7, 0.6, 0.6, 1.5, 0.7, 0.6, 0.6]) * rng.uniform(0.8, 1.25, 8)
    path = legs(np.array([[*place, turn, width] for place, turn, width in stops]), seconds)
    turns = Rotation.from_euler("z", path[:, 3:4]).as_quat()
    points = np.hstack([path[:, :3], turns, path[:, 4:]])
    return Demonstration(np.arange(len(points)) / 20, points, SPACE, objects=objects)


@pytest.fixture(scope="module")
def skill():
    return Skill.learn(take(seed, layout(seed)) for seed in range(3))


def misses(plan, objects, by_handle=True):
    """At the grasp and at the release, in metres, and the grasp's yaw in radians."""
    closed = plan.points[plan.points[:, 7] < 0.04]
    grasp, yaw = grasp_of(objects, by_handle)
    return np.array(
        [
            np.linalg.norm(closed[0, :3] - grasp),
            np.linalg.norm(closed[-1, :3] - objects["tray"] - [0, 0, 0.03]),
            abs(Rotation.from_quat(closed[0, 3:7]).as_rotvec()[2] - yaw),
        ]
    )


def assert_follows(skill, turn=0.9, by_handle=True):
    for objects in (layout(seed, turn) for seed in range(100, 108)):
        plan = skill.plan(START, objects=objects)
        assert plan.status == "ok"
        np.testing.assert_array_less(misses(plan, objects, by_handle), [0.003, 0.003, 0.02])


def test_three_takes_teach_a_grasp_wherever_the_cup_lies_and_however_it_is_turned(skill):
    assert_follows(skill)


def test_the_report_says_what_follows_what(skill):
    cup, tray, lamp = skill.report.objects
    assert skill.objects == ("cup", "tray", "lamp")
    assert cup.turns
    assert cup.steps[0][1] <= tray.steps[0][0]
    assert "follow `cup`, and turn with it" in str(skill.report)
    assert str(lamp) == "no step follows `lamp`"


def test_a_turn_that_the_takes_ignore_turns_nothing():
    ball = Skill.learn(take(seed, layout(seed), by_handle=False) for seed in range(3))
    assert "but ignore its turn" in str(ball.report)
    assert_follows(ball, turn=3.0, by_handle=False)


@pytest.mark.parametrize("count", [1, 3])
def test_objects_that_never_moved_are_followed_by_nearness_and_the_gripper(count):
    still = Skill.learn(take(seed, layout(0, turn=0)) for seed in range(count))
    assert "never moved in the takes" in str(still.report)
    assert_follows(still)


def test_an_object_that_plays_no_part_changes_nothing(skill):
    near, far = layout(100), layout(100) | {"lamp": [5, 5, 5]}
    assert skill.needed_objects == ("cup", "tray")
    for other in (far, {name: near[name] for name in skill.needed_objects}):
        plans = [skill.plan(START, objects=own).points for own in (near, other)]
        np.testing.assert_array_equal(*plans)
        assert skill.demonstrations_for(other)[0].objects.keys() == other.keys()


def with_a_lamp_nearest_on_average(seed, objects):
    around = Rotation.from_euler("z", 120 * seed, degrees=True).apply([0.07, 0, 0])
    tray = objects["cup"][:3] + [0, 0.55, 0] + 0.05 * around
    return take(seed, objects | {"lamp": grasp_of(objects)[0] + around, "tray": tray})


def with_a_tray_that_explains_the_grasps_errors(seed, objects):
    error = np.array([[0.004, 0, 0], [-0.002, 0.003, 0], [-0.002, -0.003, 0]])[seed]
    objects |= {"tray": objects["cup"][:3] + [0, 0.55, 0] + 4 * error}
    shown = take(seed, objects | {"cup": objects["cup"] + np.pad(error, (0, 4))})
    return replace(shown, objects=objects)


@pytest.mark.parametrize(
    "untidy", [with_a_lamp_nearest_on_average, with_a_tray_that_explains_the_grasps_errors]
)
def test_a_chance_in_three_takes_does_not_mislead(untidy):
    takes = [untidy(seed, layout(seed, turn=0.3)) for seed in range(3)]
    fit = fit_frames([one.points for one in takes], layouts_of(takes)[1], SPACE, Parameters())
    closed = np.flatnonzero(fit.units.points(fit.mean)[:, 7] < 0.04)[[0, -1]]
    np.testing.assert_allclose(fit.frames.followed[closed], np.eye(2, 3), atol=0.01)
    assert fit.frames.is_turning.tolist() == [True, False, False]


def test_forecasts_follow_the_objects_too(skill):
    blind = Skill.learn(Demonstration(one.times, one.points, SPACE) for one in skill.demonstrations)
    errors = []
    for seed in range(100, 108):
        objects = layout(seed)
        seen, rest = np.split(take(seed, objects).points, [20])
        forecasts = skill.forecast(seen, objects=objects), blind.forecast(seen)
        errors.append([dtw_distance(one.mean[:, :3], rest[:, :3]) for one in forecasts])
        np.testing.assert_allclose(forecasts[0].mean[-1, :3], rest[-1, :3], atol=0.035)
    ours, theirs = np.mean(errors, axis=0)
    assert ours < 0.6 * theirs


def test_a_far_layout_is_given_the_time_that_it_needs(skill):
    objects = layout(0) | {"tray": np.array([0.45, 0.75, 0])}
    fastest = max(step_lengths(one.points[:, :3]).max() for one in skill.demonstrations)
    assert step_lengths(skill.plan(START, objects=objects).points[:, :3]).max() < 1.2 * fastest


@pytest.mark.parametrize("is_grasp", [True, False])
def test_a_grasp_on_the_move_keeps_its_lead_in_a_slow_plan_but_an_opening_its_place(is_grasp):
    cup = np.array([0.5, 0, 0])
    path = legs(np.array([HOME, cup, cup, HOME + UP]), [2, 0.5, 2])
    steps = np.arange(len(path))
    gripper = 0.08 * (steps < 24 if is_grasp else (steps >= 24) & (steps < 45))
    space = Space.position("table", ["gripper"])
    shown = Demonstration(steps / 20, np.column_stack([path, gripper]), space, "", {"cup": cup})
    skill, leads = Skill.learn([shown]), []
    for speed in (1, 0.25):
        plan = skill.plan(shown.points[0], speed=speed, objects={"cup": cup})
        change = (np.abs(plan.points[:, 3] - gripper[0]) > 0.04).argmax()
        leads.append(plan.contacts["cup"] - plan.times[change])
    assert leads[0] > 0.3
    assert leads[1] == pytest.approx(leads[0] * (1 if is_grasp else 4), rel=0.25)


def test_a_session_follows_a_cup_that_moves_but_not_one_in_the_hand(skill):
    before, after = layout(100), layout(100) | {"cup": layout(101)["cup"]}
    session, points = skill.session(objects=before), take(100, after).points
    session.observe_all((step / 20, points[step], None) for step in range(6))
    session.update_objects({"cup": after["cup"]})
    np.testing.assert_array_less(misses(session.plan(), after), [0.003, 0.003, 0.02])
    carried = int((points[:, 7] < 0.04).argmax()) + 15
    session.observe_all((step / 20, points[step], None) for step in range(6, carried))
    plan = session.plan()
    session.update_objects({"cup": [*points[carried, :3], 0, 0, 0, 1]})
    assert plan.contacts["cup"] == 0 < plan.contacts["tray"]
    np.testing.assert_array_equal(session.plan().points, plan.points)


def test_a_session_refuses_an_object_that_leaves_before_the_gripper_has_closed(skill):
    objects = layout(100)
    session, points = skill.session(objects=objects), take(100, objects).points
    closing = int((points[:, 7] < 0.06).argmax())
    session.observe_all((step / 20, points[step], None) for step in range(closing))
    plan, aside = session.plan(), np.eye(7)[0]
    session.update_objects({"cup": objects["cup"] + 0.01 * aside})
    with pytest.raises(EsgpError, match="'cup' moved"):
        session.update_objects({"cup": objects["cup"] + 0.06 * aside})
    np.testing.assert_array_equal(session.plan().points, plan.points)


def test_an_update_of_no_objects_leaves_a_plain_session_alone():
    points = take(0, layout(0)).points[:, :3]
    session = Skill.learn([points]).session()
    forecast = session.observe_all((step / 20, points[step], None) for step in range(6))
    np.testing.assert_array_equal(session.update_objects({}).mean, forecast.mean)


def test_an_obstacle_moves_no_grasp(skill):
    objects = layout(100)
    centre = (objects["cup"][:3] + objects["tray"]) / 2 + UP
    plan = skill.plan(START, objects=objects, obstacles=[Sphere(centre, 0.04)])
    assert np.linalg.norm(plan.points[:, :3] - centre, axis=1).min() >= 0.09
    np.testing.assert_array_less(misses(plan, objects), [0.003, 0.003, 0.02])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tray": None}, "needs to know where 'tray' is"),
        ({"tray": [450, 300, 0]}, "'tray' is 540 m from where any take had it"),
        ({"cup": [0.5, -0.25, 0]}, "turns with 'cup'"),
        ({"cup": [0.5, -0.25, 0, 0, 0, 1, 0]}, r"'cup' is turned \d+ degrees"),
    ],
)
def test_a_missing_or_far_object_is_refused_by_name(skill, change, message):
    objects = {name: own for name, own in (layout(0) | change).items() if own is not None}
    with pytest.raises(EsgpError, match=message):
        skill.plan(START, objects=objects)


def test_takes_that_cannot_have_objects_are_refused():
    first, second = take(0, layout(0)), take(1, {"cup": layout(1)["cup"], "tray": np.zeros(3)})
    with pytest.raises(EsgpError, match="does not say where 'lamp' was"):
        Skill.learn([first, second])
    joints = Demonstration(first.times, first.points[:, :3], Space.joints("abc"), "", layout(0))
    with pytest.raises(EsgpError, match="objects need a motion of positions or poses"):
        Skill.learn([joints])


def test_a_library_passes_over_a_skill_whose_objects_are_missing(skill):
    plain = Skill.learn([Demonstration((one := take(0, layout(0))).times, one.points, SPACE)])
    library = SkillLibrary({"pick": skill, "wave": plain})
    assert library.recognize(one.points[:10]) == {"pick": 0, "wave": 1}
    new = take(100, layout(100))
    assert library.recognize(new.points[:40], objects=new.objects)["pick"] > 0.99


def test_the_file_keeps_the_objects_and_what_was_found(skill):
    loaded, objects = Skill.from_bytes(skill.to_bytes()), layout(100)
    assert loaded.report == skill.report
    for ours, theirs in zip(loaded.demonstrations, skill.demonstrations, strict=True):
        np.testing.assert_equal(dict(ours.objects), dict(theirs.objects))
    plans = [one.plan(START, objects=objects).points for one in (loaded, skill)]
    np.testing.assert_array_equal(*plans)
