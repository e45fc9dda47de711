"""The gate and the cutter: faults in a stream, and motions between rests."""

import numpy as np
import pytest
from support.reaches import RATE, TABLE, reach, timed

from esgp_ros import EsgpError
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.live.outliers import OutlierFilter, OutlierSettings, Reason
from esgp_ros.live.segmentation import CutSettings, Stretch, cut
from esgp_ros.sim.reaches import with_rests

REACH = reach(0)
TIMES = np.arange(len(REACH)) / RATE


def through_gate(times, points, space=TABLE):
    gate = OutlierFilter(space, OutlierSettings())
    verdicts = [gate.push(time, point) for time, point in zip(times, points, strict=True)]
    return (
        [observation.time for verdict in verdicts for observation in verdict.accepted],
        [verdict.broken for verdict in verdicts if verdict.broken],
        [fault for verdict in verdicts for fault in verdict.rejected],
    )


@pytest.mark.parametrize("frame", [0, 1, 2, 3, 20])
def test_a_spike_is_rejected_even_among_the_first_three(frame):
    points = REACH.copy()
    points[frame, 2] += 0.3
    accepted, breaks, faults = through_gate(TIMES, points)
    assert accepted == np.delete(TIMES, frame).tolist()
    assert not breaks
    assert len(faults) == 1
    assert "spike" in faults[0]


def test_two_missing_frames_are_bridged():
    kept = np.delete(np.arange(len(REACH)), [20, 21])
    assert through_gate(TIMES[kept], REACH[kept]) == (TIMES[kept].tolist(), [], [])


@pytest.mark.parametrize(
    ("delay", "shift", "reason"),
    [(2.0, 0.0, Reason.GAP), (-5.0, 0.0, Reason.REWIND), (0.0, 0.5, Reason.JUMP)],
)
def test_a_lasting_break_has_a_reason_and_loses_no_point(delay, shift, reason):
    late = np.arange(len(REACH)) >= 20
    times = TIMES + delay * late
    assert through_gate(times, REACH + shift * late[:, None]) == (times.tolist(), [reason], [])


@pytest.mark.parametrize("stamp", [TIMES[9], TIMES[5], -1.78e9, 1e6])
def test_one_wrong_stamp_costs_that_point_alone(stamp):
    times = TIMES.copy()
    times[10] = stamp
    accepted, breaks, faults = through_gate(times, REACH)
    assert (accepted, breaks, len(faults)) == (np.delete(TIMES, 10).tolist(), [], 1)


def test_stamps_that_are_never_filled_in_are_named():
    accepted, _, faults = through_gate(np.zeros(10), REACH[:10])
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
    assert through_gate(TIMES, poses, Space.pose()) == (TIMES.tolist(), [], [])


@pytest.mark.parametrize("seed", range(10))
def test_whatever_comes_in_each_stretch_is_in_order_and_within_the_speed(seed):
    rng = np.random.default_rng(seed)
    gate, last, count = OutlierFilter(TABLE, OutlierSettings()), None, 0
    times = np.cumsum(rng.choice([0.05, 0.0, -1.0, 3.0], 300, p=[0.85, 0.05, 0.05, 0.05]))
    points = rng.normal(size=(300, 3)) * rng.choice([0.005, 1.0], (300, 1), p=[0.9, 0.1])
    for time, point in zip(times, points, strict=True):
        verdict = gate.push(time, point)
        last = None if verdict.broken else last
        for new in verdict.accepted:
            if last:
                assert 0 < new.time - last.time <= 0.5
                assert np.linalg.norm(new.point - last.point) <= 4 * (new.time - last.time) + 0.03
            last, count = new, count + 1
    assert count > 150


@pytest.mark.parametrize(("rate", "noise"), [(20, 0.0), (30, 0.002), (250, 0.0005)])
def test_motions_are_cut_at_their_rests(rate, noise):
    course = timed(np.vstack([with_rests(REACH, 25), with_rests(REACH[::-1], 25)] * 2))
    times = np.arange(0, course.times[-1], 1 / rate)
    points = np.column_stack([np.interp(times, course.times, axis) for axis in course.points.T])
    points += noise * np.random.default_rng(0).normal(size=points.shape)
    recording = Demonstration(times, points, TABLE)

    assert len(cut(recording, CutSettings())) == 4
    outward = cut(recording, CutSettings(skip_returns=True))
    assert len(outward) == 2
    for motion in outward:
        np.testing.assert_allclose(motion.points[[0, -1]], REACH[[0, -1]], atol=0.012)
        assert motion.times[-1] == pytest.approx(TIMES[-1], abs=0.5)


def test_a_motion_that_never_ends_is_cut_off_with_a_reason():
    angles = np.arange(250) / 5
    circling = timed(0.1 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))
    with pytest.warns(EsgpWarning, match="limit on length"):
        motions = cut(circling, CutSettings(max_duration=5.0))
    assert max(motion.times[-1] for motion in motions) == pytest.approx(5.0, abs=0.06)


def test_a_long_rest_is_not_kept():
    stretch = Stretch(TABLE, CutSettings())
    for step in range(2000):
        stretch.append(step / RATE, REACH[0])
        stretch.forget_old()
    assert len(stretch.times) < 50
