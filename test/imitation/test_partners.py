"""Simulated handovers: a person offers a hand somewhere, and a robot meets it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.motions import legs, rmse, step_lengths

from esgp_ros import Demonstration, EsgpError, Skill, SkillLibrary, Space, Sphere
from esgp_ros.geometry.space import Kind

PERSON = Space.markers(["person"])
BOTH = Space((*PERSON.names, "x", "y", "z", "gripper"), (Kind.POSITION,) * 6 + (Kind.PLAIN,))
GAP = np.array([0.08, 0, 0])


def handover(seed, height=1.0):
    """The person arrives and waits. The robot arrives later, and closes its gripper."""
    rng = np.random.default_rng(seed)
    place = np.array([0.6, 0, height]) + rng.uniform(-1, 1, 3) * [0.06, 0.12, 0.1]
    start, time = rng.normal([1.1, 0.2, 0.8], 0.02), 1.8 * rng.uniform(0.85, 1.2)
    home, met = [0.15, -0.2, 0.8, 0.08], place - GAP
    person = legs(np.array([start, place, place]), [time, 3])
    robot = legs(np.array([home, home, [*met, 0.08], [*met, 0], [*met, 0]]), [0.3, time, 0.4, 0.3])
    return np.hstack([person[: len(robot)] + rng.normal(0, 0.001, (len(robot), 3)), robot])


def learn(motions, space=BOTH, observed=("person",)):
    takes = [Demonstration(np.arange(len(one)) / 20, one, space) for one in motions]
    return Skill.learn(takes, observed=observed)


@pytest.fixture(scope="module")
def skill():
    return learn(map(handover, range(10)))


def test_the_response_goes_to_the_person_from_their_hand_alone(skill):
    assert skill.observed_space == PERSON
    assert skill.report.expected_error < 0.12
    errors = []
    for motion in map(handover, range(100, 110)):
        forecast = skill.forecast(motion[:30, :3])
        assert forecast.status == "ok"
        assert forecast.covariance.shape[1:] == (7, 7)
        errors.append(rmse(forecast.mean[:, 3:6], motion[30:, 3:6]))
    assert np.mean(errors) < 0.025


def test_the_plan_meets_a_hand_that_has_arrived_and_closes_the_gripper_there(skill):
    for motion in map(handover, range(100, 110)):
        arrived = len(motion) - 20
        plan = skill.plan(motion[:arrived, :3])
        closed = plan.points[plan.points[:, 6] < 0.04]
        assert np.linalg.norm(closed[0, 3:6] - motion[-1, 3:6]) < 0.015
        assert -0.002 < plan.points[-1, 6] < 0.002
        assert step_lengths(plan.points[:, 3:6]).max() < 0.03


def test_a_change_of_aim_is_followed(skill):
    first, second = handover(100)[:25, :3], handover(101)[-1, :3]
    person = np.vstack([first, legs(np.array([first[-1], second, second]), [1.2, 0.3])])
    assert np.linalg.norm(skill.plan(person).points[-1, 3:6] + GAP - second) < 0.02


def test_a_session_gives_what_a_forecast_does_and_waits_for_the_person(skill):
    motion, session = handover(100), skill.session()
    waiting = session.observe_all((step / 20, motion[0, :3], None) for step in range(60))
    np.testing.assert_allclose(waiting.mean[0, 3:6], motion[0, 3:6], atol=0.015)
    session = skill.session()
    live = session.observe_all((step / 20, motion[step, :3], None) for step in range(25))
    np.testing.assert_allclose(live.mean, skill.forecast(motion[:25, :3]).mean, atol=1e-6)


def test_a_person_who_goes_elsewhere_is_unfamiliar(skill):
    away = legs(np.array([[1.1, 0.2, 0.8], [1.3, 0.9, 0.3]]), [1.5])
    assert skill.forecast(away).status == "unfamiliar"


def test_a_library_knows_the_skill_by_the_person(skill):
    library = SkillLibrary({"high": skill, "low": learn(handover(n, 0.55) for n in range(5))})
    assert library.recognize(handover(100)[:25, :3])["high"] > 0.95
    assert library.recognize(handover(100, 0.55)[:25, :3])["low"] > 0.95
    with pytest.raises(EsgpError, match=r"observing person.x"):
        SkillLibrary({"high": skill, "copy": learn([handover(0)], observed=())})


@pytest.mark.parametrize("kind", ["joints", "pose"])
def test_the_response_may_come_first_and_be_joints_or_a_pose(kind):
    def motion(seed):
        person, robot = np.split(handover(seed)[:, :6], 2, axis=1)
        turn = Rotation.from_rotvec(2 * robot - 1).as_quat()
        return np.hstack([3 * robot if kind == "joints" else np.hstack([robot, turn]), person])

    own = Space.joints("abc") if kind == "joints" else Space.pose()
    skill = learn(map(motion, range(8)), Space(own.names + PERSON.names, own.kinds + PERSON.kinds))
    assert skill.report.unit == ("rad" if kind == "joints" else "m")
    new = motion(100)
    np.testing.assert_allclose(skill.forecast(new[:40, -3:]).mean[-1], new[-1], atol=0.06)


def test_the_file_keeps_who_is_observed(skill):
    loaded, seen = Skill.from_bytes(skill.to_bytes()), handover(100)[:20, :3]
    assert loaded.settings.observed == ("person",)
    np.testing.assert_array_equal(loaded.forecast(seen).mean, skill.forecast(seen).mean)


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        (["preson"], "no marker or channel 'preson'; choose from person, x, y, z, gripper"),
        (["person.x"], "observe all of person.x, person.y, person.z, or none"),
        (BOTH.names, "none is left for the robot"),
    ],
)
def test_a_bad_choice_of_channels_is_refused(observed, message):
    with pytest.raises(EsgpError, match=message):
        learn([handover(0)], observed=observed)


def test_a_prefix_of_both_partners_a_goal_and_obstacles_are_refused(skill):
    with pytest.raises(EsgpError, match=r"of the observed person.x, person.y, person.z"):
        skill.forecast(handover(100)[:10])
    with pytest.raises(EsgpError, match="takes its aim from the partner"):
        skill.plan(handover(100)[:10, :3], goal=handover(100)[-1])
    with pytest.raises(EsgpError, match="cannot avoid obstacles"):
        skill.plan(handover(100)[:10, :3], obstacles=[Sphere([0, 0, 0], 0.1)])
