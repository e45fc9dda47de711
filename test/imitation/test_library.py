import numpy as np
import pytest
from support.motions import arc, arcs, wiping

from esgp_ros import EsgpError, Skill, SkillLibrary

NAMES = ["left", "../right/ü"]


@pytest.fixture(scope="module")
def library():
    right = [arc(seed, swing=-0.08) for seed in range(6)]
    return SkillLibrary(dict(zip(NAMES, map(Skill.learn, [arcs(), right]), strict=True)))


def test_three_points_that_cannot_tell_say_so(library):
    chances = library.recognize(np.zeros((3, 3)))
    assert sum(chances.values()) == pytest.approx(1)
    assert 0.35 < chances["left"] < 0.65


@pytest.mark.parametrize(("name", "swing"), list(zip(NAMES, [0.08, -0.08], strict=True)))
def test_a_session_follows_the_likeliest_skill(library, name, swing):
    prefix, session = arc(100, swing=swing)[:18], library.session()
    forecast = [session.observe(step / 20, point) for step, point in enumerate(prefix)][-1]
    assert session.skill_name == name
    assert session.probabilities == library.recognize(prefix)
    assert session.probabilities[name] > 0.95
    np.testing.assert_array_equal(forecast.mean, library[name].forecast(prefix).mean)
    np.testing.assert_array_equal(forecast.mean, library.forecast(prefix).mean)


def test_skills_of_other_sizes_and_kinds_are_told_apart():
    library = SkillLibrary(
        {
            "short": Skill.learn([0.3 * motion[:, :2] for motion in arcs()]),
            "long": Skill.learn([motion[:, :2] for motion in arcs()]),
            "wipe": Skill.learn([wiping(range(100))], rhythmic=True),
        }
    )
    new = arc(100)[:25, :2]
    for name, prefix in {"short": 0.3 * new, "long": new, "wipe": wiping(range(15))}.items():
        assert library.recognize(prefix)[name] > 0.9


def test_names_stay_inside_the_folder_and_come_back(library, tmp_path):
    library.save(tmp_path / "skills")
    assert {path.parent.name for path in tmp_path.rglob("*.esgp")} == {"skills"}
    prefix = arc(100)[:9]
    for copy in SkillLibrary.load(tmp_path / "skills"), SkillLibrary.from_bytes(library.to_bytes()):
        assert copy.recognize(prefix) == pytest.approx(library.recognize(prefix))


def test_a_file_named_by_hand_is_replaced_and_not_doubled(library, tmp_path):
    library["left"].save(tmp_path / "reach v1.2.esgp")
    (tmp_path / "._reach v1.2.esgp").write_bytes(b"what macOS leaves on a memory stick")
    SkillLibrary({"reach v1.2": library[NAMES[1]]}).save(tmp_path)
    [saved] = SkillLibrary.load(tmp_path).values()
    assert saved.to_bytes() == library[NAMES[1]].to_bytes()

    saved.save(tmp_path / "reach%20v1.2.esgp")
    with pytest.raises(EsgpError, match="both the skill"):
        SkillLibrary.load(tmp_path)


def test_skills_must_be_alike(library):
    with pytest.raises(EsgpError, match=r"at 20 Hz and 'fast' has .* at 50 Hz"):
        SkillLibrary({**library, "fast": Skill.learn(arcs(1), rate=50)})
