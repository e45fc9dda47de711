"""The learner's requests, in the middle of what a teacher does."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from support.teaching import GOAL, HAND, HOME, PLACE, UP, Script, insert, press, reach, session

from esgp_ros import EsgpError, Space
from esgp_ros.errors import EsgpWarning
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.learner_settings import LearnerSettings
from esgp_ros.live.reports import ExecutorReport, ExecutorState
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching_session import TeachingSession

TABLE = Space.position("table")
ELSEWHERE = [0.1, -0.2, 0.5]
SWAYING = {"sway": 0.0012, "noise": 0.0005}


@pytest.fixture
def learner(tmp_path):
    settings = LearnerSettings(model=str(tmp_path), skill="reach")
    return TeachingSession(settings, CutSettings(), SkillSettings(), logging.getLogger("learner"))


def play(learner, script, first=0.0, last=np.inf, delay=0.0, space=TABLE, **faults):
    stream = script.stream(space, 20, **faults)
    for time, point in zip(stream.times, stream.points, strict=True):
        if first <= time < last:
            learner.observe(Reading(time + delay, point, space))


def check(learner, script, takes):
    shown = learner.teaching.demonstrations("reach")
    assert len(shown) == len(takes)
    assert max(script.miss(one, take) for one, take in zip(shown, takes, strict=True)) < 0.003


def train(learner):
    learner.prepare_to_train(is_streaming=False)
    return "".join(learner.adopt(one, one.learn()) for one in learner.training_sets())


def raw(learner, name):
    folder = learner.teaching.journal.folder
    return np.loadtxt(folder / "reach" / "raw" / name, delimiter=",", skiprows=1)


@pytest.mark.parametrize(
    "perform",
    [
        press,
        lambda s: s.go(2, GOAL).wait(5).go(0.5, GOAL + np.array([0, 0, 0.005])),
        lambda s: s.go(2, GOAL).wait(1).go(2, HOME),
    ],
)
def test_between_start_and_stop_only_idling_is_trimmed(learner, perform):
    script = Script(HOME).wait(2).take(perform).wait(2)
    learner.start()
    play(learner, script, last=0.5)
    learner.observe(Reading(0.47, HOME + 1, TABLE))
    with pytest.warns(EsgpWarning, match="spike"):
        play(learner, script, first=0.5)
    assert "take-1" in learner.stop()
    check(learner, script, [0])
    assert learner.teaching.demonstrations("reach")[0].times[-1] <= script.now - 3.8
    assert len(raw(learner, "take-1.csv")) == len(script.stream(TABLE, 20).times) + 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "ending",
    [
        lambda s: s,
        lambda s: s.wait(2).go(0.5, GOAL - 0.05 * UP),
        lambda s: s.wait(1).go(0.4, GOAL - 0.08 * UP).wait(0.4).go(0.4, GOAL),
    ],
    ids=["none", "an insertion of 5 mm", "a press of 8 mm"],
)
def test_sway_is_idling_and_a_small_last_move_is_not(learner, ending, seed):
    script = Script(HOME).wait(5).take(lambda s: ending(s.go(2, GOAL))).wait(4)
    learner.start()
    play(learner, script, seed=seed, **SWAYING)
    learner.stop()
    (take,) = learner.teaching.demonstrations("reach")
    assert -0.4 < take.times[-1] - (script.now - 9) < 1
    assert script.miss(take, 0) < 0.004


@pytest.mark.parametrize(
    ("is_robot", "joints", "takes"),
    [(True, (), [0, 2]), (False, TABLE.names, [0, 2]), (False, ("elbow",), [0, 1, 2])],
)
def test_what_the_executor_plays_is_no_take(learner, is_robot, joints, takes):
    script, ends = Script(HOME), [0.0]
    for _ in range(3):
        script.wait(4).take(reach).wait(4).go(2, HOME).wait(1)
        ends.append(script.now)
    for at, state in enumerate(["disabled", "ready", "disabled"]):
        learner.hear(ExecutorReport(ExecutorState(state), joints=joints), is_robot)
        play(learner, script, ends[at], ends[at + 1])
    learner.close()
    check(learner, script, takes)


def test_a_dropout_does_not_end_a_take_and_a_hidden_part_is_not_learned(learner):
    script = Script(HOME).wait(1).take(lambda s: s.go(4, GOAL)).wait(1)
    learner.start()
    play(learner, script, last=2.5)
    play(learner, script, first=3.2)
    learner.stop()
    learner.start()
    play(learner, script, last=2.5)
    play(learner, script, first=4)
    with pytest.raises(EsgpError, match=r"hides a part.*left-out-1"):
        learner.stop()
    check(learner, script, [0])
    np.testing.assert_allclose(raw(learner, "left-out-1.csv")[[0, -1], 1:], [HOME, GOAL])


@pytest.mark.parametrize("moment", [9.5, 11.3, 12.0, 13.8])
def test_discard_takes_back_the_take_and_the_way_back_is_never_learned(learner, moment):
    """In the take, in the rest after it, on the way back, and at the start again."""
    script = session(reach)
    play(learner, script, last=moment)
    assert "discarded take-2" in learner.discard()
    play(learner, script, first=moment)
    check(learner, script, [0, 2])


@pytest.mark.parametrize("seen", [[], [(0, 2.5), (4, 6)]], ids=["no points", "a hidden part"])
def test_discard_after_a_failed_stop_spares_the_take_before(learner, seen):
    script = Script(HOME).wait(1).take(lambda s: s.go(4, GOAL)).wait(1)
    learner.start()
    play(learner, script)
    learner.stop()
    learner.start()
    for span in seen:
        play(learner, script, *span)
    with pytest.raises(EsgpError):
        learner.stop()
    assert "still has 1" in learner.discard()
    check(learner, script, [0])
    assert "discarded take-1" in learner.discard()


@pytest.mark.parametrize("seconds", [0.2, 0.5, 2.3, 8])
def test_a_motionless_take_is_refused_and_its_points_are_kept(learner, seconds):
    learner.start()
    play(learner, Script(HOME, 0.04).wait(seconds), space=HAND, **SWAYING)
    with pytest.raises(EsgpError, match=r"nothing moves.*left-out-1"):
        learner.stop()
    assert learner.count == 0
    assert len(raw(learner, "left-out-1.csv")) == 1 + round(20 * seconds)


@pytest.mark.parametrize("end", [(HOME, 0.03), (HOME, 1), (HOME - 0.06 * UP, 0.04)])
@pytest.mark.parametrize("idle", [0, 2])
def test_a_gripper_alone_or_a_small_move_alone_is_a_take(learner, end, idle):
    script = Script(HOME, 0.04).wait(idle).go(0.6, *end).wait(idle)
    learner.start()
    play(learner, script, space=HAND, **SWAYING)
    learner.stop()
    assert "from 1 demonstration" in train(learner)


def test_a_stored_motionless_take_is_left_out_of_the_fit(learner):
    play(learner, session(reach, takes=2))
    still = Script(HOME).wait(2).stream(TABLE, 20, **SWAYING)
    rows = np.column_stack([still.times, still.points])
    learner.teaching.journal.add("reach", replace(still, name="take-3"), rows, is_cut=False)
    report = train(learner)
    assert "from 2 demonstrations" in report
    assert "take-3 is left out, since nothing moves" in report


def test_a_take_that_is_too_short_leaves_its_points(learner):
    learner.start()
    play(learner, Script(HOME).go(0.1, HOME + 0.05))
    with pytest.raises(EsgpError, match=r"under 4 steps.*left-out-1"):
        learner.stop()
    assert len(raw(learner, "left-out-1.csv")) == 3


def test_discard_after_a_second_stop_takes_back_the_take(learner):
    learner.start()
    play(learner, Script(HOME).take(reach))
    learner.stop()
    with pytest.raises(EsgpError, match="nothing was recorded"):
        learner.stop()
    assert "discarded take-1" in learner.discard()


@pytest.mark.parametrize("rest", [0.0, 1.5, 5.0])
def test_the_move_before_the_first_start_is_not_learned(learner, rest):
    play(learner, Script(ELSEWHERE).wait(1).go(2, HOME).wait(rest))
    learner.start()
    assert learner.count == 0
    script = Script(HOME).take(reach)
    play(learner, script, delay=20)
    assert "demonstration 1 " in learner.stop()
    check(learner, script, [0])


@pytest.mark.parametrize("count", [1, 2])
def test_real_takes_before_the_first_start_are_kept(learner, count):
    script = session(reach, takes=count)
    play(learner, script)
    learner.start()
    play(learner, Script(HOME).take(reach), delay=50)
    learner.stop()
    check(learner, script, [0] * (count + 1))


@pytest.mark.parametrize("moment", [2.5, 4.45, 6.9])
def test_a_take_goes_on_after_it_was_saved_for_training(learner, moment):
    """In the reach, in the dwell, and in the rest after it."""
    script = session(insert, takes=1)
    play(learner, script, last=moment)
    train(learner)
    play(learner, script, first=moment)
    train(learner)
    (take,) = learner.teaching.library["reach"].demonstrations
    assert script.miss(take, 0) < 0.002
    assert take.name == ("take-1" if moment > 6 else "take-2")


def test_a_stray_piece_is_left_out_and_unrelated_pieces_are_refused(learner):
    play(learner, Script(ELSEWHERE).wait(1).go(2, PLACE).wait(4).go(2, [0.9, -0.3, 0.05]).wait(4))
    with pytest.raises(
        EsgpError, match=r"2 of the 2 pieces share no motion.*take-2 moves x by 0.35 m"
    ):
        train(learner)
    play(learner, session(reach), delay=50)
    report = train(learner)
    assert "from 3 demonstrations" in report
    assert "take-1 is left out" in report


def test_closing_saves_the_take_that_has_just_been_shown(learner):
    script = Script(HOME).wait(1).take(reach).wait(1)
    play(learner, script)
    learner.close()
    check(learner, script, [0])


def test_a_twitch_that_is_too_short_to_learn_does_not_fail_training(learner):
    play(learner, session(reach, takes=1))
    play(learner, Script(HOME).go(0.1, HOME + 0.05), delay=20)
    assert "from 1 demonstration" in train(learner)


def test_a_small_motion_that_is_replayed_gives_a_take_each_time(learner):
    script = Script(HOME).take(
        lambda s: s.go(0.6, HOME + np.array([0.042, 0, 0])).go(0.2, HOME + np.array([0.035, 0, 0]))
    )
    for delay in (0, 1.8):
        play(learner, script, delay=delay)
    learner.close()
    check(learner, script, [0, 0])
