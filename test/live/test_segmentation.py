"""Cutting a stream into takes: dwells, small moves, ways back and gaps."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.spatial.transform import Rotation
from support.teaching import GOAL, HAND, HOME, Script, insert, pick_and_place, press, reach, session

from esgp_ros import Demonstration, Space
from esgp_ros.errors import EsgpWarning
from esgp_ros.live.agreement import strays
from esgp_ros.live.outliers import Filtered, Observation
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import CutSettings, Segmenter, segment

POSITION, JOINTS = Space.position(), Space.joints(["a", "b", "c", "finger"])


def takes_of(stream, **settings):
    return [one.motion for one in segment(stream, CutSettings(**settings)) if one.role == Role.TAKE]


def check(script, stream, tolerance, scale=1.0):
    """Each take is whole, and has nothing of the way back."""
    takes = takes_of(stream)
    assert len(takes) == len(script.takes)
    for number, (take, (first, last)) in enumerate(zip(takes, script.takes, strict=True)):
        assert script.miss(take, number, scale) < tolerance
        assert take.times[-1] < last - first + 1


def close_finger(script):
    script.go(2, GOAL).wait(1).go(0.5, GOAL, 0.05)


def circle(script):
    turn = 2 * np.pi
    script.follow(lambda u: 0.1 * np.hstack([np.cos(turn * u) - 1, np.sin(turn * u), 0 * u]), 3)


def square(script):
    for corner in ([0.2, 0, 0], [0.2, 0.2, 0], [0, 0.2, 0], [0, 0, 0]):
        script.go(1.2, HOME + corner)


def wipe(script):
    script.follow(lambda u: np.sin(10 * np.pi * u) * [0.15, 0, 0], 8)


def fetch(script):
    script.go(2, GOAL).wait(1).go(0.5, GOAL, 0.02).go(2, HOME).wait(1).go(0.5, HOME, 0.08)


def repeated(perform, *start):
    return Script(*start).wait(1.5).take(perform).wait(1.5).take(perform).wait(1.5)


CASES = {
    "reach": (session(reach, takes=2), POSITION),
    "one take": (Script(HOME).wait(1).take(reach).wait(1), POSITION),
    "no rest before the way back": (session(reach, takes=2, before=0), POSITION),
    "no rest after the way back": (session(reach, takes=2, after=0), POSITION),
    "long rests": (session(reach, takes=2, before=4, after=4), POSITION),
    "press and release": (session(press, takes=2), POSITION),
    "peg": (session(insert, takes=2), POSITION),
    "finger": (session(close_finger, (HOME, 0.08), takes=2), HAND),
    "finger as a joint": (session(close_finger, (HOME, 0.08), takes=2), JOINTS),
    "short dwells": (session(pick_and_place(0.5), takes=2, before=0), POSITION),
    "long dwells": (session(pick_and_place(1.5), takes=2), POSITION),
    "circle": (repeated(circle, HOME), POSITION),
    "square": (repeated(square, HOME), POSITION),
    "rhythm": (repeated(wipe, HOME), POSITION),
    "carried home": (repeated(fetch, HOME, 0.08), HAND),
}


@pytest.mark.parametrize(("rate", "noise"), [(6, 0.001), (20, 0.0), (30, 0.002)])
@pytest.mark.parametrize("case", CASES)
def test_each_take_is_cut_whole(case, rate, noise):
    script, space = CASES[case]
    check(script, script.stream(space, rate, noise), 0.01 if noise else 0.002)


@pytest.mark.parametrize(
    ("space", "closed", "opened"), [(HAND, 0, 1), (HAND, 255, 0), (JOINTS, 0.8, 0)]
)
def test_a_gripper_may_have_any_unit(space, closed, opened):
    script = session(pick_and_place(1.0, closed, opened), (HOME, opened), takes=2)
    scale = np.array([1, 1, 1, 0.1 / abs(closed - opened)])
    check(script, script.stream(space, 30, 0.001 / scale), 0.006, scale)


def test_a_joint_that_snaps_shut_is_no_break():
    script = (
        Script(HOME, 0).wait(1).take(lambda s: s.go(1, GOAL).go(0.002, GOAL, 0.8).go(1, HOME / 2))
    )
    (take,) = takes_of(script.wait(1).stream(JOINTS, 500))
    np.testing.assert_allclose(take.points[[0, -1]], [[*HOME, 0], [*HOME / 2, 0.8]], atol=0.002)


@pytest.mark.parametrize(("seconds", "length", "rate"), [(0.6, 0.5, 120), (40, 0.33, 20)])
def test_brisk_and_very_slow_reaches_are_one_take(seconds, length, rate):
    script = session(lambda s: s.go(seconds, HOME + np.array([length, 0, 0])), takes=1)
    check(script, script.stream(POSITION, rate, 0.0005), 0.005)


def test_how_long_a_swaying_hand_waits_does_not_change_its_take():
    for seed in range(12):
        script = Script(HOME).wait(1.2 + seed / 7).take(reach).wait(2)
        (take,) = takes_of(script.stream(POSITION, 20, 0.0002, seed, sway=0.0012))
        assert take.times[-1] < 3


def test_a_turn_on_the_spot_is_a_take():
    stream = session(lambda s: s.go(2, [0, 0, 1.5]), ([0, 0, 0],), takes=2).stream(POSITION)
    turns = Rotation.from_rotvec(stream.points.copy()).as_quat()
    signs = (-1) ** np.arange(len(turns))[:, None]
    poses = np.hstack([0 * stream.points, signs * turns])
    takes = takes_of(Demonstration(stream.times, poses, Space.pose()))
    angles = [Rotation.from_quat(take.points[[0, -1], 3:].copy()).magnitude() for take in takes]
    np.testing.assert_allclose(angles, [[0, 1.5]] * 2, atol=0.01)


def test_bare_channels_are_cut_too():
    script = session(reach, takes=2)
    check(script, script.stream(Space.plain(3), 20), 0.002)


def test_the_move_to_the_first_start_is_left_out():
    script = Script([0.1, -0.2, 0.4]).wait(1).go(2, HOME).wait(1.5)
    for _ in range(2):
        script.take(reach).wait(1.5).go(2, HOME).wait(1.5)
    check(script, script.stream(POSITION, 20), 0.002)


@pytest.mark.parametrize(("rate", "noise"), [(6, 0.001), (30, 0.002)])
@pytest.mark.parametrize("distance", [0.05, 0.15])
def test_a_marker_that_is_carried_into_view_for_each_take_begins_it_at_rest(distance, rate, noise):
    script, hidden = Script(HOME - [2 * distance, 0, 0]), []
    outside = script.here
    for _ in range(2):
        left = script.now
        hidden.append((left - 1e-3, script.go(1, outside).go(1, HOME).now - 0.5))
        script.wait(1.5).take(reach).wait(1.5)
    stream = script.stream(POSITION, rate, noise)
    check(script, without(without(stream, *hidden[0]), *hidden[1]), 0.01)


@pytest.mark.parametrize("idle", [0.2, 1.5])
def test_a_small_first_move_from_a_standstill_is_a_part_of_the_take(idle):
    script = Script(HOME).wait(idle)
    script.take(lambda s: s.go(0.6, HOME + np.array([0, 0, 0.05])).wait(1.2).go(2, GOAL))
    check(script, script.wait(1.5).stream(POSITION, 30, 0.001), 0.01)


def test_the_way_back_is_a_take_if_asked():
    there, back = takes_of(session(reach, takes=1).stream(POSITION), skip_returns=False)
    np.testing.assert_allclose(there.points[[0, -1]], back.points[[-1, 0]], atol=0.002)


def without(stream, first, last):
    kept = (stream.times < first) | (stream.times > last)
    return replace(stream, times=stream.times[kept], points=stream.points[kept])


def test_a_gap_is_bridged_unless_it_hides_a_part_of_the_motion():
    script = Script(HOME).wait(1).take(insert).wait(1)
    check(script, without(script.stream(POSITION), 3.05, 3.95), 0.002)
    steady = Script(HOME).wait(1).take(lambda s: s.go(6, GOAL)).wait(1)
    check(steady, without(steady.stream(POSITION, 6), 3.6, 4.2), 0.003)
    with pytest.warns(EsgpWarning, match="#1 ended because the points stopped"):
        assert len(takes_of(without(steady.stream(POSITION), 3, 5))) == 2


def test_a_motion_that_never_ends_is_cut_off_with_a_reason():
    angles = np.arange(250) / 5
    points = 0.1 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    with pytest.warns(EsgpWarning, match="limit on length"):
        motions = takes_of(Demonstration(angles / 4, points, POSITION), max_duration=5.0)
    assert max(motion.times[-1] for motion in motions) == pytest.approx(5.0, abs=0.06)


def test_a_long_rest_is_not_kept():
    segmenter = Segmenter(POSITION, CutSettings())
    for step in range(1000):
        assert not segmenter.push(Filtered([Observation(step / 20, HOME)]))
    assert len(segmenter.times) < 120


@pytest.mark.parametrize("task", ["REACHING", "PRESSING", "PUSHING"])
def test_real_takes_from_three_starts_are_found_in_one_stream(task, data_dir):
    path = data_dir / "rail_lfd" / task / "1.mat"
    shown = loadmat(path, simplify_cells=True)["dataset"][::2]
    script = Script(shown[0]["pos"][0]).wait(1.5)
    for one, following in zip(shown, [*shown[1:], shown[0]], strict=True):
        ticks = np.arange(one["time"][0], one["time"][-1], 0.002)
        rows = np.column_stack([np.interp(ticks, one["time"], axis) for axis in one["pos"].T])
        script.take(lambda s, rows=rows: s.rows.append(rows))
        script.wait(1.5).go(2.5, following["pos"][0]).wait(1.5)
    stream = script.stream(POSITION, 20, 0.001)
    check(script, stream, 0.01)
    takes = takes_of(stream)
    assert not strays(takes, [take.name for take in takes])
