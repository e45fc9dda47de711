"""The learner's bookkeeping, with crashes, a full disk and other writers."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.reaches import RATE, reach, sweep, timed

from esgp_ros import EsgpError, Skill, SkillLibrary, read_demonstrations
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.journal import TakeState
from esgp_ros.live.outliers import Reason
from esgp_ros.live.recorder import Recorded
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import Segment
from esgp_ros.live.teaching import Teaching


class PowerCut(BaseException):
    pass


def show(teaching, person, skill="reach", motion=reach):
    take = timed(motion(person)[::3])
    raw = np.column_stack([take.times, take.points])
    segment = Segment(Role.TAKE, take, 0.0, (0.0, take.times[-1]), Reason.END)
    teaching.add(skill, Recorded(segment, raw, is_cut=False), SkillSettings())
    teaching.write()


def changed(teaching, current="reach", **settings):
    return teaching.training_sets(current, SkillSettings(**settings))


def train(teaching):
    for training in changed(teaching):
        teaching.adopt(training, training.learn())


def starts(skill):
    return [shown.points[0].tolist() for shown in skill.demonstrations]


def starts_of(*people):
    return [reach(person)[0].tolist() for person in people]


def test_a_demonstration_is_on_disk_at_once_in_a_form_that_users_can_read(tmp_path):
    show(Teaching(tmp_path), 0)
    (shown,) = read_demonstrations(next(tmp_path.rglob("new/*.csv")), rate=RATE)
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
    assert not changed(teaching)
    teaching.move(teaching.last("reach"), TakeState.DISCARDED)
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
    assert [training.name for training in changed(teaching)] == ["sweep"]


def test_settings_are_for_the_skill_that_is_being_taught(tmp_path):
    teaching = Teaching(tmp_path)
    show(teaching, 0)
    show(teaching, 0, "wipe", sweep)
    chosen = {one.name: one.settings.rhythmic for one in changed(teaching, "wipe", rhythmic=True)}
    assert chosen == {"reach": False, "wipe": True}


def test_a_saved_skill_keeps_its_settings_but_for_those_that_are_asked(tmp_path):
    model = tmp_path / "reach.esgp"
    Skill.learn([timed(reach(0)[::3])], rate=10, seed=7).save(model)
    assert not changed(Teaching(model))
    teaching = Teaching(model)
    for wanted in (True, False):
        (training,) = changed(teaching, latent_input=wanted)
        teaching.adopt(training, training.learn())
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
    file = next(tmp_path.rglob("new/*.csv"))
    file.write_text("time,x,y,z\n0,1")
    with pytest.raises(EsgpError, match=file.name):
        train(teaching)


def test_a_writer_that_is_overtaken_learns_again_and_no_take_is_lost(tmp_path):
    by_folder, by_file = Teaching(tmp_path), Teaching(tmp_path / "reach.esgp")
    show(by_folder, 0)
    show(by_file, 1)
    show(Teaching(tmp_path), 2)
    (overtaken,) = changed(by_folder)
    train(by_file)
    assert not by_folder.adopt(overtaken, overtaken.learn())
    train(by_folder)
    skill = Skill.load(tmp_path / "reach.esgp")
    assert [one.name for one in skill.demonstrations] == ["take-2", "take-1", "take-3"]
    assert starts(skill) == starts_of(1, 0, 2)


def test_the_first_releases_folder_opens_whole_and_is_taught_further(tmp_path):
    """It has two learned takes, a learned one that was then discarded, and a new one."""
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "learner_1", tmp_path / "old")
    teaching = Teaching(folder)
    assert (teaching.skill_name(""), teaching.count("reach")) == ("reach", 3)
    show(teaching, 0)
    assert teaching.last("reach").name == "take-1"
    train(teaching)
    old = [[x, 0, 0.1] for x in (0, 0.01, 0.03)]
    assert starts(Skill.load(folder / "reach.esgp")) == old + starts_of(0)
