"""A missing file, a key that no node has, or an absurd value is one line that names it."""

from pathlib import Path

import pytest
from support.ros import running_graph

from esgp_ros import EsgpError
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.nodes.common.configuration import checked_file

GOOD = "/**/executor:\n  ros__parameters:\n    max_speed: 0.1\n"


def test_a_file_in_the_home_folder_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    others = "/**/rviz2:\n  ros__parameters:\n    anything: 1\n"
    (tmp_path / "robot.yaml").write_text(GOOD + others)
    path = checked_file("~/robot.yaml")
    assert path == str(tmp_path / "robot.yaml")


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "config").glob("*.yaml")), ids=str
)
def test_the_shipped_files_pass(path):
    assert checked_file(str(path))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No such file"),
        (GOOD.replace("max_speed", "max_sped"), "'max_sped'; did you mean 'max_speed'"),
        (GOOD.replace("executor", "executer"), "no node 'executer'"),
        (GOOD.replace("ros__", "ros_"), "must lie under"),
        (GOOD.replace("    max", "\tmax"), "not valid YAML"),
    ],
)
def test_a_wrong_file_stops_the_launch(tmp_path, text, words):
    if text:
        (tmp_path / "robot.yaml").write_text(text)
    with pytest.raises(EsgpError, match=words):
        checked_file(str(tmp_path / "robot.yaml"))


@pytest.mark.parametrize(
    "absurd",
    [
        {"rotation": (0, 0, 180)},
        {"translation": (500, 0, 0)},
        {"max_speed": 250.0},
        {"max_joint_speed": 60.0},
        {"workspace_min": (0, 0, 0)},
    ],
    ids=str,
)
def test_an_absurd_value_is_refused(absurd):
    with pytest.raises(EsgpError, match=next(iter(absurd))[:-2]):
        ExecutorSettings(**absurd)


def test_a_node_refuses_a_key_that_cannot_be_meant(tmp_path):
    (tmp_path / "robot.yaml").write_text(GOOD + "    mode: complete\n")
    with running_graph(tmp_path) as graph:
        for parameters, arguments, words in (
            (
                {"mode": "complete", "workspace_mn": [0.0]},
                [],
                "no node has the parameter 'workspace_mn'",
            ),
            ({}, ["--params-file", "robot.yaml"], "the executor has no parameter 'mode'"),
        ):
            node = graph.start("executor", parameters, arguments, vital=False)
            assert node.process.wait(90) == 1
            [line] = node.output.splitlines()
            assert words in line
