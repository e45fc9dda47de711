"""The manual and the shipped parameter file say what the code does."""

import json
import re
from pathlib import Path

import pytest
import yaml

from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.sim.settings import SimulatorSettings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "kind"), [("robot.md", ExecutorSettings), ("simulator.md", SimulatorSettings)]
)
def test_the_manual_lists_every_parameter_with_its_default(page, kind):
    table = (ROOT / "docs" / page).read_text(encoding="utf-8").partition("| Parameter |")[2]
    listed = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", table, re.MULTILINE)
    assert listed == [(one.name, json.dumps(one.default)) for one in kind.declared()]


def test_the_shipped_file_holds_the_defaults():
    shipped = yaml.safe_load((ROOT / "config/executor.yaml").read_text())
    for name, value in shipped["/**/executor"]["ros__parameters"].items():
        assert json.dumps(value) == json.dumps(getattr(ExecutorSettings, name))
