"""Model files of simulated motions, as each release wrote them. They must never be rewritten."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from support.motions import rmse, touching, turning, wiping

from esgp_ros import Skill

FIXTURES = Path(__file__).parents[1] / "fixtures"
# New motions of each kind, and the RMSE on them of the release that wrote format 1.
NEW_MOTIONS = {
    "pour": (turning, 0.01075),
    "contact": (touching, 0.00760),
    "wipe": (lambda seed: wiping(range(60), phase=seed / 7), 0.00461),
}


def error_of(skill, motion_of):
    errors = [
        rmse(skill.forecast(motion[:shown]).mean[:, :3], motion[shown : shown + 40, :3])
        for motion in map(motion_of, range(100, 120))
        for shown in (3, 10, 20)
    ]
    return np.mean(errors)


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("format_*/*.esgp")), ids=lambda f: f.stem)
def test_it_opens_whole_and_stays_so_when_saved_again(file):
    loaded = Skill.load(file)
    with np.load(file) as stored:
        header = json.loads(stored["skill.json"])
        for skill in loaded, Skill.from_bytes(loaded.to_bytes()):
            settings = json.loads(json.dumps(asdict(skill.settings)))
            assert settings == {"observed": [], **header["settings"]}
            assert json.loads(json.dumps(asdict(skill.space))) == header["space"]
            assert [one.name for one in skill.demonstrations] == header["demonstrations"]
            for index, one in enumerate(skill.demonstrations):
                np.testing.assert_array_equal(one.times, stored[f"demonstrations/{index}/times"])
                np.testing.assert_array_equal(one.points, stored[f"demonstrations/{index}/points"])


@pytest.mark.parametrize("name", NEW_MOTIONS)
def test_format_1_forecasts_no_worse_than_it_did(name):
    skill = Skill.load(FIXTURES / "format_1" / f"{name}.esgp")
    motion_of, released = NEW_MOTIONS[name]
    assert skill.report.calibrated
    assert error_of(skill, motion_of) <= released


@pytest.mark.parametrize("name", NEW_MOTIONS)
def test_format_2_keeps_the_model_that_it_was_learned_with(name):
    """These were learned with parameters that are not the defaults."""
    skill = Skill.load(FIXTURES / "format_2" / f"{name}.esgp")
    expected = json.loads((FIXTURES / "format_2" / f"{name}.json").read_text())
    prefix = skill.demonstrations[0].points[:12]
    np.testing.assert_allclose(skill.forecast(prefix).mean[::8], expected["mean"], atol=1e-5)
    np.testing.assert_allclose(skill.plan(prefix).points[::8], expected["plan"], atol=1e-5)
    assert skill.forecast(prefix).radius(0.5) == pytest.approx(expected["radius"])
