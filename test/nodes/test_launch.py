"""What each launch file starts, and with which parameters, as ROS itself reads them."""

import json
import os
import sys

import pytest
import yaml
from support.handover import handover_skill
from support.reaches import reach, skill_of, typical
from support.ros import running_graph
from support.streams import Outputs, Player

# isort: split
import rclpy
from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState
from support.launching import GRAPHS, ROOT, Launch, ros_arguments
from visualization_msgs.msg import MarkerArray

from esgp_ros import EsgpError, Skill, Space
from esgp_ros.nodes.common.configuration import checked_file
from esgp_ros.nodes.conversions.messages import to_header, to_point_stamped, to_pose
from esgp_ros.sim.reaches import with_rests

JOINTS = ["shoulder", "elbow", "wrist"]


@pytest.fixture
def graph(tmp_path):
    with running_graph(tmp_path) as running:
        yield running


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("launch") / "arm.esgp"
    skill_of(reach, Space.joints(JOINTS)).save(path)
    return path


def parameters(graph, file, node, **arguments):
    _, words = ros_arguments(graph.folder, file, **arguments)[node]
    for path in graph.folder.glob("*-*.yaml"):
        checked_file(str(path))
    reader = rclpy.create_node(
        node,
        context=graph.probe.context,
        cli_args=["--ros-args", *words],
        start_parameter_services=False,
        automatically_declare_parameters_from_overrides=True,
    )
    values = {name: own.value for name, own in reader.get_parameters_by_prefix("").items()}
    reader.destroy_node()
    return values


@pytest.mark.parametrize(
    ("file", "node", "name", "default", "configured", "chosen"),
    [
        ("imitate", "generator", "source", "joint_states", "pose", "markers"),
        ("imitate", "generator", "use_sim_time", False, True, False),
        ("teach", "learner", "skill", None, "pick", "1e3"),
        ("teach", "learner", "train_after", None, 2, 0),
        ("replay", "replay", "loop", None, True, False),
        ("replay", "generator", "mode", "follow", "complete", None),
        ("score", "replay", "rate", None, 2.0, 1.0),
        ("sim", "simulator", "animation", "sim.gif", "a.gif", "yes"),
        ("sim", "generator", "mode", None, "complete", "follow"),
    ],
)
def test_an_argument_beats_the_users_file_which_beats_the_defaults(
    graph, model, file, node, name, default, configured, chosen
):
    needed = {"sim": {}, "imitate": {"model": model}, "teach": {}}
    needed = needed.get(file, {"model": model, "input": "takes.csv"})
    assert parameters(graph, file, node, **needed).get(name) == default
    own = f"/{GRAPHS[file].namespace}/{node}".replace("//", "/")
    config = graph.folder / "mine.yaml"
    # Of a user's own sections, the last wins.
    for keys in (["/**"], [f"/**/{node}"], ["/**", f"/**/{node}"], [own, "/**"], ["/**", own]):
        sections = {key: {"ros__parameters": {name: type(configured)()}} for key in keys}
        sections[keys[-1]]["ros__parameters"][name] = configured
        config.write_text(yaml.safe_dump(sections, sort_keys=False))
        assert parameters(graph, file, node, **needed, config=config)[name] == configured
        if chosen is not None:
            text = str(chosen).lower()
            found = parameters(graph, file, node, **needed, config=config, **{name: text})
            assert found[name] == chosen


def test_the_simulators_scene_chooses_the_other_nodes_parameters(graph):
    assert parameters(graph, "sim", "executor")["tip_link"] == "l_hand_dh_frame"
    assert parameters(graph, "sim", "executor", scene="pick_and_place")["tip_link"] == "tcp"


@pytest.mark.parametrize(
    ("arguments", "others"),
    [
        ({}, {"tracker"}),
        ({"tracker": "false", "rviz": "true"}, {"viewer"}),
        ({"source": "pose", "objects": "cup", "executor": "true"}, {"executor"}),
        ({"source": "pose", "objects": "cup=red"}, {"tracker"}),
        ({"source": "joint_states", "partner": "marker"}, {"tracker"}),
    ],
)
def test_the_tracker_starts_only_if_something_needs_it(tmp_path, arguments, others):
    assert ros_arguments(tmp_path, "teach", **arguments).keys() == {"learner", "generator", *others}


def test_the_tracker_gets_the_objects_markers_and_the_others_their_names(graph):
    objects = "cup=aruco:3, tray"
    assert parameters(graph, "teach", "tracker", objects=objects)["objects"] == ["cup=aruco:3"]
    assert parameters(graph, "teach", "learner", objects=objects)["objects"] == ["cup", "tray"]


def test_a_wrong_argument_is_named(tmp_path):
    with pytest.raises(EsgpError, match="executor:=yes must be true or false"):
        ros_arguments(tmp_path, "imitate", executor="yes")


def test_teach_learns_and_hands_over_in_a_namespace(graph):
    model = graph.folder / "my reach.esgp"
    with Launch(graph, "teach", model=model, train_after=2, namespace="lab"):
        hand = Player(graph.publisher(PointStamped, "lab/marker", listeners=2))
        paths = graph.record(Path, "lab/trajectory")
        for node in ("tracker", "learner", "generator"):
            graph.meet(f"lab/{node}")
        for person in range(2):
            hand.begin(with_rests(reach(person), 20))

        def is_forecast():
            hand.begin(reach(0)[:3])
            graph.spin(0.5)
            return paths

        graph.wait_for(is_forecast, "a forecast")
    assert len(Skill.load(model).demonstrations) == 2


def test_imitate_listens_to_the_source_that_suits_the_model(graph, model):
    def build(header, point):
        return JointState(header=header, name=JOINTS, position=point.tolist())

    with Launch(graph, "imitate", model=model):
        arm = Player(graph.publisher(JointState, "joint_states"), build)
        outputs = Outputs(graph)
        stamp = arm.begin(typical(reach)[:3], frame="")
        assert outputs.at(stamp, outputs.joints).joint_names == JOINTS
        assert graph.call("generator/run").success
        outputs.wait_until("state", "finished")
        assert "tracker" not in graph.probe.get_node_names()


def test_rviz_starts_in_the_frame_of_the_points_and_is_shown_the_objects(graph):
    """RViz needs a display, so a script stands in for it, and notes its arguments."""
    noted, rviz = graph.folder / "arguments.json", graph.folder / "rviz2"
    rviz.write_text(
        f"#!{sys.executable}\nimport json, pathlib, sys, time\n"
        "pathlib.Path('partial').write_text(json.dumps(sys.argv))\n"
        f"pathlib.Path('partial').rename({str(noted)!r})\ntime.sleep(300)"
    )
    rviz.chmod(0o755)
    graph.environment["PATH"] = f"{graph.folder}{os.pathsep}{os.environ['PATH']}"
    header = to_header(1, "left_eye")
    hand = graph.publisher(PointStamped, "lab/marker", listeners=0)
    cup = graph.publisher(PoseStamped, "lab/objects/cup", listeners=0)

    def send():
        hand.publish(to_point_stamped(header, [0, 0, 1]))
        cup.publish(PoseStamped(header=header, pose=to_pose([0.1, 0.2, 0.3])))

    graph.probe.create_timer(0.1, send)
    options = {"rviz": "true", "tracker": "false", "namespace": "lab", "obstacles": "/scene"}
    with Launch(graph, "imitate", **options):
        drawn = graph.record(MarkerArray, "lab/viewer/objects")
        graph.wait_for(lambda: drawn and noted.exists(), "RViz and the objects")
    ball, label = drawn[-1].markers
    assert (ball.pose.position.y, ball.header.frame_id, label.text) == (0.2, "left_eye", "cup")
    _, _, view, *rest = json.loads(noted.read_text())
    assert (graph.folder / view).read_text() == (ROOT / "config/imitation.rviz").read_text()
    assert " ".join(rest).startswith("-f left_eye --ros-args -r __ns:=/lab -r obstacles:=/scene")


def test_a_model_with_a_partner_gives_both_sources(graph):
    handover_skill().save(model := graph.folder / "handover.esgp")
    found = parameters(graph, "imitate", "generator", model=model)
    assert (found["source"], found["partner"]) == ("tool_pose", "marker")
