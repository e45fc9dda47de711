"""The objects of each take, from their sightings to the model and the learner's folder."""

import logging

import numpy as np
import pytest
from support.teaching import GOAL, HOME, Script

from esgp_ros import Demonstration, EsgpError, Skill, Space, read_demonstrations
from esgp_ros.cli.main import main
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.learner_settings import LearnerSettings
from esgp_ros.live.objects import SeenObjects
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.sightings import Sighting
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching_session import TeachingSession
from esgp_ros.live.timeline import Timeline

TABLE = Space.position("table")
CUPS = GOAL + np.array([[0, 0, 0], [0.1, -0.3, 0], [-0.35, 0.05, 0]])


class Teacher:
    def __init__(self, folder, objects=("cup",)):
        settings, log = LearnerSettings(model=str(folder), skill="reach"), logging.getLogger("test")
        self.learner = TeachingSession(settings, CutSettings(), SkillSettings(), log)
        self.timeline, self.time = Timeline(), 0.0
        self.timeline.seconds(10**18)
        self.learner.seen, self.learner.named_objects = SeenObjects(self.timeline), objects
        self.rng = np.random.default_rng(0)

    def see(self, place):
        stamp = self.timeline.stamp(self.time)
        self.learner.seen.add("cup", Sighting(stamp, stamp, np.asarray(place)))

    def show(self, cup, is_seen=True):
        """The hand reaches the cup, lifts it, and goes back with it."""
        script = Script(HOME).wait(4).go(2, cup).go(0.5, np.add(cup, [0, 0, 0.03])).wait(1)
        for step, point in enumerate(script.go(2, HOME).wait(1).stream(TABLE, 20).points):
            self.time += 0.05
            if is_seen:
                spike = 0.3 * (step % 11 == 0)
                self.see((cup if step < 120 else point) + self.rng.normal(0, 0.001, 3) + spike)
            self.learner.observe(Reading(self.time, point, TABLE))

    def train(self):
        self.learner.prepare_to_train(is_streaming=False)
        return "".join(self.learner.adopt(one, one.learn()) for one in self.learner.training_sets())


def cups_in(model):
    return [one.objects["cup"] for one in Skill.load(model).demonstrations]


def test_takes_that_are_cut_by_rest_keep_the_first_place_through_restarts(tmp_path):
    teacher = Teacher(tmp_path)
    for cup in CUPS[:2]:
        teacher.show(cup)
    teacher.learner.close()
    Teacher(tmp_path).train()
    teacher = Teacher(tmp_path, objects=())
    teacher.show(CUPS[2])
    assert "from 3 demonstrations" in teacher.train()
    np.testing.assert_allclose(cups_in(tmp_path / "reach.esgp"), CUPS, atol=0.002)

    learned = tmp_path / "demonstrations" / "reach" / "learned"
    read = [one.objects["cup"] for one in read_demonstrations(learned, objects="cup")]
    np.testing.assert_allclose(read, CUPS, atol=0.002)
    for words in (["remove", "take-1"], ["add", str(learned / "take-1.csv")]):
        assert not main(["teach", words[0], str(tmp_path / "reach.esgp"), words[1]])
    np.testing.assert_allclose(cups_in(tmp_path / "reach.esgp"), CUPS[[1, 2, 0]], atol=0.002)


def test_a_take_that_lacks_an_object_is_kept_but_not_learned(tmp_path):
    def take(cup, is_seen):
        teacher.learner.start()
        teacher.show(cup, is_seen)
        return teacher.learner.stop()

    teacher = Teacher(tmp_path)
    assert "'cup' was not seen" in take(CUPS[0], False)
    with pytest.raises(EsgpError, match="each take lacks the place of 'cup'"):
        teacher.train()
    teacher.see(CUPS[1])
    assert "not seen" not in take(CUPS[1], False)
    assert "not seen" in take(CUPS[2], False), "a place that is sent once serves one take"
    take(CUPS[2], True)
    assert "not seen" in take(CUPS[0], False), "the stream has stopped"
    assert "take-3 is left out, since it does not say where 'cup' was" in teacher.train()
    np.testing.assert_allclose(cups_in(tmp_path / "reach.esgp"), CUPS[1:], atol=0.002)
    assert teacher.learner.count == 5


def test_a_models_own_takes_are_not_lost_when_it_gains_an_object(tmp_path):
    old = Script(HOME).go(2, GOAL).stream(TABLE, 20)
    Skill.learn([Demonstration(old.times, old.points, TABLE, "a/b")]).save(tmp_path / "reach.esgp")
    teacher = Teacher(tmp_path)
    teacher.show(CUPS[1])
    assert "a/b is left out" in teacher.train()
    [kept] = read_demonstrations(tmp_path / "demonstrations" / "reach" / "new")
    np.testing.assert_allclose(kept.points, old.points)
