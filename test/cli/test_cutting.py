"""`--cut` as a user meets it, and what the commands do to keep every take."""

import logging
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from support.teaching import GOAL, HAND, HOME, Script, pick_and_place, reach, session

from esgp_ros import Demonstration, Skill, Space, read_demonstrations
from esgp_ros.cli.main import main
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.learner_settings import LearnerSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching_session import TeachingSession

POSITION = Space.position()


@pytest.fixture
def esgp(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        assert main(list(map(str, arguments))) == code
        return "".join(capsys.readouterr())

    return run


def write(name, stream):
    Path(name).parent.mkdir(exist_ok=True)
    rows, header = np.column_stack([stream.times, stream.points]), ["time", *stream.space.names]
    np.savetxt(name, rows, "%.6g", ",", header=",".join(header), comments="")
    return name


def names(model):
    return [take.name for take in Skill.load(model).demonstrations]


def test_inspect_shows_and_draws_the_takes_that_learn_then_uses(esgp, tmp_path):
    script = session(pick_and_place(1.0, 0, 1), (HOME, 1), takes=2)
    path = write(tmp_path / "$day$.csv", script.stream(HAND, 20))
    shown = esgp("inspect", path, "--cut", "--plot", "cut.png")
    assert shown.count("left out: the way back") == 2
    assert "would use 2 demonstrations" in shown
    picture = imread("cut.png")
    is_green = (picture[..., 1] - picture[..., 0] > 0.1).mean(axis=0) > 0.5
    assert 0.4 < is_green.mean() < 0.7
    esgp("learn", path, "--cut", "--skip-returns", "-o", "m.esgp")
    assert names("m.esgp") == ["$day$.csv#1", "$day$.csv#2"]
    assert all(f" s  {name}\n" in shown for name in names("m.esgp"))
    esgp("inspect", "m.esgp", "--plot", "takes.png")
    assert ".png" in esgp("inspect", path, "--plot", path, code=1)


@pytest.mark.parametrize(("space", "noise"), [(POSITION, 0.0), (Space.joints("abc"), 0.0005)])
def test_inspect_shows_what_the_learner_kept_of_its_raw_files(esgp, tmp_path, space, noise):
    settings = LearnerSettings(model=str(tmp_path), skill="a b")
    learner = TeachingSession(settings, CutSettings(), SkillSettings(), logging.getLogger())

    def play(script):
        stream = script.stream(space, 20, noise)
        # Joints pass through π, where their readings wrap.
        wrapped = (stream.points + 2.65 + np.pi) % (2 * np.pi) - np.pi
        points = stream.points if space == POSITION else wrapped
        for time, point in zip(stream.times, points, strict=True):
            learner.observe(Reading(1.8e9 + time, point, space))

    play(session(reach, takes=2))
    for _ in range(2):
        learner.start()
        play(Script(HOME).wait(3).go(2, GOAL).wait(1).go(2, HOME).wait(2))
        learner.stop()
    learner.discard()
    learner.start()
    play(Script(HOME).wait(1))
    with pytest.raises(EsgpError):
        learner.stop()

    (raw,) = tmp_path.glob("demonstrations/*/raw")
    shown = esgp("inspect", raw, "--cut", "--plot", "cut.png")
    spans = re.findall(r"(\S+) to +(\S+) s  take-\d, new", shown)
    durations = [take.times[-1] for take in learner.teaching.demonstrations("a b")]
    np.testing.assert_allclose(np.diff(np.array(spans, float))[:, 0], durations, atol=0.011)
    np.testing.assert_allclose(np.array(spans[2], float), [3, 8], atol=0.3)
    assert "take-4, discarded" in shown
    assert "0.00 to    1.00 s  left out" in shown
    assert "the learner kept 3 takes" in shown
    esgp("inspect", raw / "take-3.csv", "--cut", "--plot", "one.png")
    picture = imread("one.png")
    assert 0.35 < ((picture[..., 1] - picture[..., 0] > 0.1).mean(axis=0) > 0.5).mean() < 0.5
    assert "the way back" in esgp("inspect", raw / "take-3.csv", "--cut", "--max-pause", 2)


@pytest.mark.parametrize("profile", [lambda u: u**3 * (10 - 15 * u + 6 * u**2), lambda u: u**2])
def test_a_brisk_reach_and_a_hard_stop_are_one_demonstration(esgp, profile):
    times = np.arange(0, 4, 1 / 120)
    points = profile(np.clip((times - 1.2) / 0.6, 0, 1))[:, None] * [0.5, 0, 0]
    esgp("learn", write("a.csv", Demonstration(times, points, POSITION)), "--cut", "-o", "m.esgp")
    (take,) = Skill.load("m.esgp").demonstrations
    np.testing.assert_allclose(take.points[[0, -1], 0], [0, 0.5], atol=0.003)


def test_a_real_bag_of_unrelated_moves_is_refused_with_what_was_found(esgp, data_dir):
    bag = data_dir / "bags" / "abitobot_jointstate"
    refusal = esgp("learn", bag, "--cut", "-o", "m.esgp", code=1)
    assert "share no motion" in refusal
    assert "abitobot_jointstate#1 moves wheel" in refusal
    assert not Path("m.esgp").exists()


def test_a_motionless_file_is_not_learned(esgp):
    moving = write("a.csv", Script(HOME).take(reach).stream(POSITION, 20))
    still = write("b.csv", Script(HOME).wait(2.3).stream(POSITION, 20, 0.0005, sway=0.0012))
    assert "b.csv: nothing moves" in esgp("learn", moving, still, "-o", "m.esgp")
    assert "nothing moves in b.csv" in esgp("teach", "add", "m.esgp", still, code=1)
    assert names("m.esgp") == ["a.csv"]
    assert "would use 1 demonstration" in esgp("inspect", moving, still)
    assert "--rest-radius" in esgp("learn", still, "-o", "n.esgp", code=1)
    esgp("learn", still, "--rest-radius", 0.0001, "-o", "n.esgp")
    with pytest.warns(EsgpWarning, match="b.csv: nothing moves"):
        assert len(read_demonstrations([moving, still])) == 1


def test_a_model_with_the_only_copy_of_its_takes_is_kept(esgp):
    first = write("a.csv", Script(HOME).take(reach).stream(POSITION, 20))
    second = write("b.csv", Script(HOME + 0.01).take(reach).stream(POSITION, 20))
    esgp("learn", first, "-o", "m.esgp")
    assert "kept as" not in esgp("learn", first, "-o", "m.esgp")
    assert "kept as m.esgp.1" in esgp("learn", second, "-o", "m.esgp")
    esgp("learn", first, "-o", "m.esgp")
    assert [names(name) for name in ("m.esgp.1", "m.esgp.2")] == [["a.csv"], ["b.csv"]]


def test_a_take_is_removed_by_its_short_name_or_by_its_path(esgp):
    for number, day in enumerate(("one", "two", "three")):
        write(f"{day}/a.csv", Script(HOME + number / 100).take(reach).stream(POSITION, 20))
    esgp("learn", "one/a.csv", "-o", "m.esgp")
    esgp("teach", "add", "m.esgp", "two/a.csv")
    esgp("teach", "add", "m.esgp", "three/a.csv")
    esgp("teach", "remove", "m.esgp", "two/a.csv")
    assert names("m.esgp") == ["a.csv", "three/a.csv"]
    esgp("teach", "remove", "m.esgp", "one/a.csv")
    assert names("m.esgp") == ["three/a.csv"]
