import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.motions import turning

from esgp_ros import Demonstration, EsgpError, Skill, Space
from esgp_ros.geometry import quaternions
from esgp_ros.model.normalization import Normalization

SPACE = Space.pose("table", ["gripper"])
NEW = turning(100)
TURN = slice(3, 7)


def learned(motions):
    return Skill.learn(Demonstration(np.arange(len(m)) / 20, m, SPACE) for m in motions)


def flipped(motion, seed):
    result = motion.copy()
    result[:, TURN] *= np.random.default_rng(seed).choice([-1, 1], (len(motion), 1))
    return result


def degrees_between(first, second):
    return np.degrees((Rotation.from_quat(first) * Rotation.from_quat(second).inv()).magnitude())


@pytest.fixture(scope="module")
def skill():
    return learned(map(turning, range(6)))


def test_a_turn_past_half_a_circle_and_a_gripper(skill):
    forecast = skill.forecast(NEW[:15], horizon=(len(NEW) - 15) / 20)
    np.testing.assert_allclose(np.linalg.norm(forecast.samples[..., TURN], axis=2), 1)
    assert degrees_between(forecast.mean[:, TURN], NEW[15:, TURN]).max() < 12
    assert np.abs(forecast.mean[:, 7] - NEW[15:, 7]).max() < 0.01
    assert forecast.covariance.shape[1:] == (7, 7)


def test_the_signs_of_quaternions_do_not_matter(skill):
    other = learned(flipped(turning(seed), seed) for seed in range(6))
    expected, mean = skill.forecast(NEW[:25]).mean, other.forecast(flipped(NEW, 9)[:25]).mean
    np.testing.assert_allclose(mean[:, :3], expected[:, :3], atol=1e-8)
    assert degrees_between(mean[:, TURN], expected[:, TURN]).max() < 1e-5


def test_a_goal_is_a_position_or_a_whole_pose(skill):
    free = skill.forecast(NEW[:3]).mean[-1]
    end = skill.forecast(NEW[:3], goal=[0.3, 0.05, 0]).mean[-1]
    np.testing.assert_allclose(end[:3], [0.3, 0.05, 0], atol=1e-9)
    assert degrees_between(end[TURN], free[TURN]) < 2
    goal = flipped(turning(1, degrees=280), 0)[-1]
    end = skill.forecast(NEW[:3], goal=goal).mean[-1]
    assert degrees_between(end[TURN], goal[TURN]) < 1e-5


def test_an_orientation_must_be_a_unit_quaternion(skill):
    with pytest.raises(EsgpError, match="unit quaternion"):
        skill.forecast(NEW[:3] * [1, 1, 1, 0, 0, 0, 0, 1])


def test_quaternion_maths_agrees_with_scipy():
    first, second = Rotation.random(20, random_state=0), Rotation.random(20, random_state=1)
    product = quaternions.multiply(first.as_quat(), second.as_quat())
    assert degrees_between(product, (first * second).as_quat()).max() < 1e-6
    difference = quaternions.difference(first.as_quat(), second.as_quat())
    np.testing.assert_allclose(difference, (first * second.inv()).as_rotvec(), atol=1e-9)
    assert degrees_between(quaternions.exp(first.as_rotvec()), first.as_quat()).max() < 1e-6


def test_the_covariance_is_of_small_turns_about_the_frames_axes():
    units = Normalization.around([NEW], SPACE)
    here, nudge = units.flatten_motion(NEW)[-1:], 1e-6 * np.arange(1, 8)
    before, after = units.points(here)[0], units.points(here + nudge)[0]
    turn = (Rotation.from_quat(after[TURN]) * Rotation.from_quat(before[TURN]).inv()).as_rotvec()
    moved = np.concatenate([(after - before)[:3], turn, (after - before)[7:]])
    covariance = units.covariance(here, np.outer(nudge, nudge)[None])[0]
    np.testing.assert_allclose(covariance, np.outer(moved, moved), rtol=1e-3)
