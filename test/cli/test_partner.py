"""The commands, for a skill that responds to a partner."""

import io
import json

import numpy as np
import pytest
from support.tables import write_handovers

from esgp_ros import Skill, read_demonstrations
from esgp_ros.cli.main import main
from esgp_ros.evaluation.metrics import rmse

BOTH = ["--select", "person,robot"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("partner")
    model, taught = str(folder / "meet.esgp"), write_handovers(folder / "taught.csv", range(5))
    assert main(["learn", taught, *BOTH, "--observed", "person", "-o", model]) == 0
    return model, write_handovers(folder / "new.csv", [20]), taught


def printed(capsys, *arguments):
    capsys.readouterr()
    assert main(arguments) == 0
    return capsys.readouterr().out


def table(text):
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)[:, 1:7]


def test_forecast_needs_only_the_partner(files, tmp_path, capsys):
    [take] = read_demonstrations(files[1], select="person,robot")
    expected = Skill.load(files[0]).forecast(take.points[:9, :3]).mean
    alone = write_handovers(tmp_path / "alone.csv", [20], ["person"])
    for path in (files[1], alone):
        found = table(printed(capsys, "forecast", files[0], path, "--observe", "9"))
        np.testing.assert_allclose(found, expected, atol=1e-8)


def test_plan_starts_from_the_partner(files, tmp_path, capsys):
    flags = ["--start", "1", "0.01", "0.2", "--plot", str(tmp_path / "plan.png")]
    expected = Skill.load(files[0]).plan([1, 0.01, 0.2]).points
    np.testing.assert_allclose(
        table(printed(capsys, "plan", files[0], *flags)), expected, atol=1e-8
    )
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_shows_the_partner_and_scores_the_response(files, tmp_path, capsys):
    [take] = read_demonstrations(files[1], select="person,robot")
    mean = Skill.load(files[0]).forecast(take.points[:3, :3]).mean
    text = printed(capsys, "evaluate", *files[:2], "--report", str(tmp_path), "--json")
    error = rmse(mean[:, 3:], take.points[3:, 3:])
    assert json.loads(text)["summary"][0]["rmse"] == pytest.approx(error)
    text = printed(capsys, "evaluate", files[2], *BOTH, "--observed", "person")
    assert "errors of the response, robot.x, robot.y, robot.z" in text
