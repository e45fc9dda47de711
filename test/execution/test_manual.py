"""The manual and the shipped parameter file say what the code does."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.sim.controller import ControllerSettings
from esgp_ros.sim.settings import SimulatorSettings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "kinds"),
    [("robot.md", [ExecutorSettings]), ("simulator.md", [SimulatorSettings, ControllerSettings])],
)
def test_the_manual_lists_every_parameter_with_its_default(page, kinds):
    path = ROOT / "docs" / page
    text = path.read_text(encoding="utf-8")
    written = re.search(r"^\| Parameter \|.*\n.*\n((\|.*\n)*)", text, re.MULTILINE)[1]
    declared = [one for kind in kinds for one in kind.declared()]
    table = "".join(
        f"| `{one.name}` | `{json.dumps(one.default)}` | {one.help} |\n" for one in declared
    )
    if os.environ.get("ESGP_UPDATE_DOCS"):
        path.write_text(text.replace(written, table), encoding="utf-8")
        pytest.skip("the table was rewritten")
    assert written == table


def test_the_shipped_file_holds_the_defaults():
    shipped = yaml.safe_load((ROOT / "config/executor.yaml").read_text())
    for name, value in shipped["/**/executor"]["ros__parameters"].items():
        assert json.dumps(value) == json.dumps(getattr(ExecutorSettings, name))
