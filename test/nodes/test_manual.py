"""The manual and config/ against the nodes themselves.

After changing a parameter, rewrite the tables with

    ESGP_UPDATE_DOCS=1 pytest test/nodes/test_manual.py
"""

import json
import os
import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from support.reaches import reach, skill_of
from support.ros import running_graph

# isort: split
from rclpy.parameter import Parameter

from esgp_ros.nodes.common.sources import MESSAGES

ROOT = Path(__file__).parents[2]
LISTENERS = [*({"source": source} for source in MESSAGES), {"objects": ["NAME"]}]
# Between them, a node's variants open every topic that it has.
VARIANTS = {
    "tracker": [{}, {"input": "compressed", "objects": ["NAME=red"]}],
    "learner": LISTENERS,
    "generator": LISTENERS,
    "replay": [
        {"input": ["pose.csv"]},
        {"input": ["markers.csv"]},
        {"input": ["markers.csv"], "objects": "NAME=b"},
    ],
    "scorer": [{"model": "reach.esgp"}],
}
TABLES = {
    "pose.csv": "time,x,y,z,qx,qy,qz,qw,gripper\n0,0,0,0,0,0,0,1,0\n1,1,1,1,0,0,0,1,1",
    "markers.csv": "time,a.x,a.y,a.z,b.x,b.y,b.z\n0,0,0,0,1,1,1\n1,1,1,1,2,2,2",
}
EVERY_NODES = re.compile(r"use_sim_time|qos_overrides|start_type|.*(parameter|_receipt)|/diagnos")
HEADING = "| Parameter | Default | Meaning |\n|---|---|---|\n"


def look_into(node):
    def name_of(absolute):
        return absolute.replace(f"/lab/{node.get_name()}/", "~/").removeprefix("/lab/")

    ends = {("gives", one.topic_name, one.msg_type) for one in node.publishers}
    ends |= {("takes", one.topic_name, one.msg_type) for one in node.subscriptions}
    ends |= {("serves", one.srv_name, one.srv_type) for one in node.services}
    names = [name for name in node.get_parameters_by_prefix("") if not EVERY_NODES.match(name)]
    return SimpleNamespace(
        ends={
            (role, name_of(name), kind.__name__)
            for role, name, kind in ends
            if not EVERY_NODES.match(name) and "type_description" not in name
        },
        defaults={name: node.get_parameter(name).value for name in names},
        descriptors={name: node.describe_parameter(name) for name in names},
    )


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    skill_of(reach).save(folder / "reach.esgp")
    for name, text in TABLES.items():
        (folder / name).write_text(text)
    found = {}
    with running_graph(folder) as graph, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, variants in VARIANTS.items():
            kind = getattr(import_module(f"esgp_ros.nodes.{name}"), name.title())
            for variant in variants:
                overrides = [Parameter(key, value=value) for key, value in variant.items()]
                node = kind(
                    context=graph.probe.context, namespace="lab", parameter_overrides=overrides
                )
                seen = look_into(node)
                node.destroy_node()
                seen.defaults |= {key: type(variant[key])() for key in variant.keys() - {"source"}}
                found.setdefault(name, seen).ends |= seen.ends
    return found


def page_of(name):
    [page] = [one for one in (ROOT / "docs").glob("*.md") if f"\n## {name}\n" in one.read_text()]
    return page


def section(name):
    return re.search(rf"^## {name}\n.*?(?=^## |\Z)", page_of(name).read_text(), re.M | re.S)[0]


def parameter_table(node):
    def row(name, descriptor):
        default = json.dumps([] if node.defaults[name] is None else node.defaults[name])
        choices = descriptor.additional_constraints
        meaning = descriptor.description + (f" ({choices})" if choices else "")
        return f"| `{name}`{'' if descriptor.read_only else ' †'} | `{default}` | {meaning} |\n"

    return HEADING + "".join(row(*entry) for entry in node.descriptors.items())


@pytest.mark.parametrize("name", VARIANTS)
def test_the_manual_has_each_parameter(nodes, name):
    old = section(name)
    written = re.search(re.escape(HEADING) + r"(\|.*\n)*", old)[0]
    table = parameter_table(nodes[name])
    if name == "learner":
        # Those that it shares with the generator are only named.
        for row in parameter_table(nodes["generator"]).splitlines(keepends=True)[2:]:
            shared = re.search(r"`\w+`", row)[0]
            if row.replace("` |", "` † |", 1) in table or row in table:
                assert shared in old.partition("shares")[2].partition(HEADING)[0]
                table = table.replace(row, "").replace(row.replace("` |", "` † |", 1), "")
    if os.environ.get("ESGP_UPDATE_DOCS"):
        page = page_of(name)
        page.write_text(page.read_text().replace(old, old.replace(written, table)))
        pytest.skip("the table was rewritten")
    assert written == table


@pytest.mark.parametrize("name", VARIANTS)
def test_the_manual_has_each_topic_and_service(nodes, name):
    rows = re.findall(r"^\| (takes|gives|serves) \| (.*?) \| (\w+) \|", section(name), re.M)
    written = {
        (role, topic, kind) for role, topics, kind in rows for topic in topics.split("`")[1::2]
    }
    assert written == nodes[name].ends


@pytest.mark.parametrize("name", ["learner", "generator"])
def test_the_shipped_parameter_file_holds_the_defaults(nodes, name):
    shipped = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
    assert shipped[f"/**/{name}"]["ros__parameters"].items() <= nodes[name].defaults.items()


def test_rviz_shows_topics_that_exist(nodes):
    view = yaml.safe_load((ROOT / "config" / "imitation.rviz").read_text())
    given = {
        (topic.replace("~", name), kind)
        for name, node in nodes.items()
        for role, topic, kind in node.ends
        if role != "serves"
    }
    given.add(("viewer/objects", "MarkerArray"))
    for display in view["Visualization Manager"]["Displays"]:
        if "Topic" in display:
            kind = re.sub("(Pose|Covariance)$", r"\1Stamped", display["Class"].split("/")[1])
            assert (display["Topic"]["Value"], kind) in given
