"""Model files of simulated motions, as each release wrote them. They must never be rewritten."""

import json
from pathlib import Path

import numpy as np
import pytest

from esgp_ros import Skill

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("name", ["format_1/pour", "format_1/contact", "format_1/wipe"])
def test_it_opens_whole_and_gives_its_forecast(name):
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    skill = Skill.load(FIXTURES / f"{name}.esgp")
    assert (list(skill.space.names), skill.space.frame) == (expected["channels"], expected["frame"])
    assert [len(one.times) for one in skill.demonstrations] == expected["demonstrations"]
    assert skill.report.calibrated

    forecast = skill.forecast(expected["prefix"])
    np.testing.assert_allclose(forecast.mean, expected["mean"], atol=1e-6)
    variances = np.einsum("nii->ni", forecast.covariance)
    np.testing.assert_allclose(variances, expected["variances"], rtol=1e-3)
