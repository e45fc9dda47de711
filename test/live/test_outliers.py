"""The outlier filter: spikes, gaps and wrong stamps in a stream."""

import numpy as np
import pytest
from support.reaches import RATE, TABLE, reach

from esgp_ros import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.live.outliers import OutlierFilter, OutlierSettings, Reason

REACH = reach(0)
TIMES = np.arange(len(REACH)) / RATE


def filtered(times, points, space=TABLE):
    outliers = OutlierFilter(space, OutlierSettings())
    verdicts = [outliers.push(time, point) for time, point in zip(times, points, strict=True)]
    return (
        [observation.time for verdict in verdicts for observation in verdict.accepted],
        [verdict.broken for verdict in verdicts if verdict.broken],
        [fault for verdict in verdicts for fault in verdict.rejected],
    )


@pytest.mark.parametrize("frame", [0, 1, 2, 3, 20])
def test_a_spike_is_rejected_even_among_the_first_three(frame):
    points = REACH.copy()
    points[frame, 2] += 0.3
    accepted, breaks, faults = filtered(TIMES, points)
    assert accepted == np.delete(TIMES, frame).tolist()
    assert not breaks
    assert len(faults) == 1
    assert "spike" in faults[0]


def test_two_missing_frames_are_bridged():
    kept = np.delete(np.arange(len(REACH)), [20, 21])
    assert filtered(TIMES[kept], REACH[kept]) == (TIMES[kept].tolist(), [], [])


@pytest.mark.parametrize(
    ("delay", "shift", "reason"),
    [(2.0, 0.0, Reason.GAP), (-5.0, 0.0, Reason.REWIND), (0.0, 0.5, Reason.JUMP)],
)
def test_a_lasting_break_has_a_reason_and_loses_no_point(delay, shift, reason):
    late = np.arange(len(REACH)) >= 20
    times = TIMES + delay * late
    assert filtered(times, REACH + shift * late[:, None]) == (times.tolist(), [reason], [])


@pytest.mark.parametrize("stamp", [TIMES[9], TIMES[5], -1.78e9, 1e6])
def test_one_wrong_stamp_costs_that_point_alone(stamp):
    times = TIMES.copy()
    times[10] = stamp
    accepted, breaks, faults = filtered(times, REACH)
    assert (accepted, breaks, len(faults)) == (np.delete(TIMES, 10).tolist(), [], 1)


def test_stamps_that_are_never_filled_in_are_named():
    accepted, _, faults = filtered(np.zeros(10), REACH[:10])
    assert not accepted
    assert "fill in the stamps" in faults[0]


@pytest.mark.parametrize(
    "point", [[np.nan] * 7, [np.inf] * 7, [1e300] * 7, [0.0] * 7, [0.0, 1.0], "text"]
)
def test_a_malformed_pose_is_an_error(point):
    with pytest.raises(EsgpError):
        OutlierFilter(Space.pose(), OutlierSettings()).push(0.0, point)


def test_a_flip_of_the_quaternions_sign_is_no_spike():
    poses = np.hstack([REACH, np.outer((-1) ** np.arange(len(REACH)), [0, 0.6, 0, 0.8])])
    assert filtered(TIMES, poses, Space.pose()) == (TIMES.tolist(), [], [])


@pytest.mark.parametrize("seed", range(10))
def test_whatever_comes_in_each_stretch_is_in_order_and_within_the_speed(seed):
    rng = np.random.default_rng(seed)
    outliers, last, count = OutlierFilter(TABLE, OutlierSettings()), None, 0
    times = np.cumsum(rng.choice([0.05, 0.0, -1.0, 3.0], 300, p=[0.85, 0.05, 0.05, 0.05]))
    points = rng.normal(size=(300, 3)) * rng.choice([0.005, 1.0], (300, 1), p=[0.9, 0.1])
    for time, point in zip(times, points, strict=True):
        verdict = outliers.push(time, point)
        last = None if verdict.broken else last
        for new in verdict.accepted:
            if last:
                assert 0 < new.time - last.time <= 0.5
                assert np.linalg.norm(new.point - last.point) <= 4 * (new.time - last.time) + 0.03
            last, count = new, count + 1
    assert count > 150
