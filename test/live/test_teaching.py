"""The learner's recording and bookkeeping, with crashes and a full disk."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
from support.reaches import RATE, TABLE, reach, sweep, timed

from esgp_ros import EsgpError, Skill, SkillLibrary, read_demonstrations
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.outliers import Reason
from esgp_ros.live.recorder import Recorder
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching import Teaching
from esgp_ros.sim.reaches import with_rests


class PowerCut(BaseException):
    pass


def show(teaching, person, skill="reach", motion=reach):
    teaching.add(skill, timed(motion(person)[::3]), SkillSettings())


def lessons(teaching, current="reach", **settings):
    return teaching.lessons(current, SkillSettings(**settings))


def train(teaching):
    for lesson in lessons(teaching):
        teaching.adopt(lesson.name, lesson.learn())


def starts(skill):
    return [shown.points[0].tolist() for shown in skill.demonstrations]


def starts_of(*people):
    return [reach(person)[0].tolist() for person in people]


def test_a_demonstration_is_on_disk_at_once_in_a_form_that_users_can_read(tmp_path):
    show(Teaching(tmp_path), 0)
    (shown,) = read_demonstrations(next(tmp_path.rglob("*.csv")), rate=RATE)
    np.testing.assert_allclose(shown.points, reach(0)[::3])
    assert Teaching(tmp_path).count("reach") == 1


def test_a_saved_skill_is_taught_further_and_its_last_demonstration_taken_back(tmp_path):
    model = tmp_path / "reach.esgp"
    Skill.learn([timed(reach(0)[::3])]).save(model)
    teaching = Teaching(model)
    show(teaching, 1)
    show(teaching, 2)
    train(teaching)
    assert starts(Skill.load(model)) == starts_of(0, 1, 2)
    assert not lessons(teaching)
    teaching.discard("reach")
    train(Teaching(model))
    assert starts(Skill.load(model)) == starts_of(0, 1)


@pytest.mark.parametrize("name", ["../outside", "/etc/reach", "..", "a b/ü"])
def test_a_skills_name_is_never_a_path(tmp_path, name):
    teaching = Teaching(tmp_path / "library")
    show(teaching, 0, teaching.skill_name(name))
    train(teaching)
    assert [path.name for path in tmp_path.iterdir()] == ["library"]
    assert list(SkillLibrary.load(tmp_path / "library")) == [name]


def test_only_the_skills_that_changed_are_relearned(tmp_path):
    teaching = Teaching(tmp_path)
    show(teaching, 0)
    train(teaching)
    show(teaching, 0, "sweep", sweep)
    assert [lesson.name for lesson in lessons(teaching)] == ["sweep"]


def test_settings_are_for_the_skill_that_is_being_taught(tmp_path):
    teaching = Teaching(tmp_path)
    show(teaching, 0)
    show(teaching, 0, "wipe", sweep)
    chosen = {one.name: one.settings.rhythmic for one in lessons(teaching, "wipe", rhythmic=True)}
    assert chosen == {"reach": False, "wipe": True}


def test_a_saved_skill_keeps_its_settings_but_for_those_that_are_asked(tmp_path):
    model = tmp_path / "reach.esgp"
    Skill.learn([timed(reach(0)[::3])], rate=10, seed=7).save(model)
    assert not lessons(Teaching(model))
    teaching = Teaching(model)
    for wanted in (True, False):
        (lesson,) = lessons(teaching, latent_input=wanted)
        teaching.adopt("reach", lesson.learn())
        assert Skill.load(model).settings == SkillSettings(rate=10, seed=7, latent_input=wanted)


@pytest.mark.parametrize("renames", range(3))
def test_a_crash_at_any_step_of_saving_loses_nothing_and_doubles_nothing(
    tmp_path, monkeypatch, renames
):
    model = tmp_path / "reach.esgp"
    Skill.learn([timed(reach(0)[::3])]).save(model)
    teaching = Teaching(model)
    show(teaching, 1)
    show(teaching, 2)
    rename, done = Path.replace, []

    def rename_until_the_cut(source, target):
        if len(done) == renames:
            raise PowerCut
        done.append(rename(source, target))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", rename_until_the_cut)
        with pytest.raises(PowerCut):
            train(teaching)
    assert starts(Skill.load(model)) == (starts_of(0, 1, 2) if renames else starts_of(0))
    train(Teaching(model))
    assert starts(Skill.load(model)) == starts_of(0, 1, 2)


def test_a_full_disk_leaves_the_old_model_and_holds_the_new_demonstration(tmp_path, monkeypatch):
    model = tmp_path / "reach.esgp"
    Skill.learn([timed(reach(0)[::3])]).save(model)
    teaching, old = Teaching(model), model.read_bytes()
    show(teaching, 1)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(EsgpError, match="No space left"):
            train(teaching)
        with pytest.raises(EsgpError, match="held in memory"):
            show(teaching, 2)
    assert model.read_bytes() == old
    train(teaching)
    assert starts(Skill.load(model)) == starts_of(0, 1, 2)


def test_a_damaged_demonstration_is_named(tmp_path):
    teaching = Teaching(tmp_path)
    show(teaching, 0)
    file = next(tmp_path.rglob("*.csv"))
    file.write_text("time,x,y,z\n0,1")
    with pytest.raises(EsgpError, match=file.name):
        train(teaching)


def record(recorder, points, start=0.0):
    readings = [Reading(start + step / RATE, point, TABLE) for step, point in enumerate(points)]
    return [episode for reading in readings for episode in recorder.observe(reading)]


def test_between_start_and_stop_a_pause_does_not_cut():
    recorder = Recorder(None, CutSettings())
    recorder.start()
    assert not record(recorder, np.vstack([with_rests(reach(0), 30), reach(0)[::-1]]))
    ((shown, _),) = recorder.stop()
    assert shown.times[-1] > 5
    assert not record(recorder, with_rests(reach(1), 30), start=20.0)


def test_a_long_gap_ends_a_demonstration_with_its_reason():
    recorder = Recorder(None, CutSettings())
    assert not record(recorder, reach(0)[:25])
    ((shown, reason),) = record(recorder, reach(0)[25:28], start=5.0)
    assert (len(shown.points), reason) == (25, Reason.GAP)
