"""The definition of rest, at any rate and in any kind of channel."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from esgp_ros import Space
from esgp_ros.live.metric import Metric
from esgp_ros.live.rest import RestDetector, RestSettings, without_idling

HAND = Space.position(extras=["gripper"])


def watch(times, points, space):
    detector, states = RestDetector(space, RestSettings()), []
    for time, point in zip(times, points, strict=True):
        detector.push(time, point)
        states.append(detector.is_at_rest)
    return detector, np.array(states)


def ramp(times, begin, end):
    return np.clip((times - begin) / (end - begin), 0, 1)[:, None]


@pytest.mark.parametrize("rate", [6, 30, 500])
@pytest.mark.parametrize(
    ("space", "move", "noise"),
    [
        (HAND, [0.3, 0, 0, 0], 0.0),
        (HAND, [0.3, 0, 0, 0], 0.003),
        (HAND, [0, 0, 0, 0.03], 0.0005),
        (HAND, [0, 0, 0, 1], [0.001, 0.001, 0.001, 0.02]),
        (HAND, [0, 0, 0, 255], [0.001, 0.001, 0.001, 1]),
        (Space.joints(["arm", "finger"]), [0, 0.03], 0.0002),
    ],
)
def test_every_channel_counts_and_noise_does_not(rate, space, move, noise):
    times = np.arange(0, 7, 1 / rate)
    points = ramp(times, 3, 4) * move
    points += np.random.default_rng(0).normal(size=points.shape) * noise
    _, resting = watch(times, points, space)
    assert resting[(times > 1.5) & (times < 3)].mean() > 0.9
    assert not resting[(times > 3.8) & (times < 4.3)].any()
    assert resting[times > 5.5].mean() > 0.9
    kept = times[without_idling(times, points, space, RestSettings())]
    np.testing.assert_allclose(kept[[0, -1]], [3, 4], atol=0.2 + 3 / rate)


def test_a_turn_is_a_motion_and_a_flip_of_sign_is_not():
    times = np.arange(0, 6, 0.05)
    turns = Rotation.from_rotvec(ramp(times, 2, 3) * [0, 0, 0.3]).as_quat()
    poses = np.hstack([np.zeros((len(times), 3)), turns * (-1) ** np.arange(len(times))[:, None]])
    detector, resting = watch(times, poses, Space.pose())
    assert resting[[30, 55, -1]].tolist() == [True, False, True]
    assert detector.has_moved
    first, last = Metric(Space.pose()).coordinates(poses[[0, -1]])
    assert np.linalg.norm(last - first) == pytest.approx(0.25 * 0.3, rel=0.01)


def test_a_very_slow_motion_is_no_long_rest():
    times = np.arange(0, 30, 0.05)
    detector = RestDetector(Space.position(), RestSettings())
    for time in times:
        detector.push(time, np.array([0.003 * min(time, 20), 0, 0]))
        assert not detector.has_rested(3.0) or time > 20
    assert detector.has_rested(3.0)


def test_the_onset_is_found_after_a_long_rest_that_is_not_kept():
    times = np.arange(0, 60.3, 0.05)
    detector, _ = watch(times, ramp(times, 60, 61) * [0.3, 0, 0], Space.position())
    assert detector.has_moved
    assert detector.since_onset()[0].time == pytest.approx(60)
    detector.settle()
    assert not detector.has_moved
