"""The launch files under the real `ros2 launch`, which only a full ROS 2 install has."""

import shutil
import signal

import pytest
from support.reaches import reach, skill_of, typical
from support.ros import running_graph
from support.streams import Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState

from esgp_ros import Skill, Space
from esgp_ros.harness.process import NodeProcess
from esgp_ros.sim.reaches import with_rests

pytest.importorskip("launch_ros")


@pytest.fixture
def graph(tmp_path):
    with running_graph(tmp_path) as running:
        yield running


@pytest.fixture
def launch(graph):
    started = []

    def start(file, *arguments):
        command = [shutil.which("ros2"), "launch", "--noninteractive", "esgp_ros", file, *arguments]
        started.append(NodeProcess(command, graph.folder / "launch.log", graph.environment))

    yield start
    (launcher,) = started
    code = launcher.stop(signal.SIGINT)
    print(launcher.output)
    assert code == 0
    assert "Traceback" not in launcher.output


def test_teach_learns_and_hands_over_in_a_namespace(graph, launch):
    model = graph.folder / "my reach.esgp"
    launch("teach.launch.py", f"model:={model}", "train_after:=2", "namespace:=lab")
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


def test_imitate_listens_to_the_source_that_suits_the_model(graph, launch):
    def build(header, point):
        return JointState(header=header, name=names, position=point.tolist())

    names = ["shoulder", "elbow", "wrist"]
    skill_of(reach, Space.joints(names)).save(graph.folder / "arm.esgp")
    launch("imitate.launch.py", "model:=arm.esgp")
    arm = Player(graph.publisher(JointState, "joint_states"), build)
    outputs = Outputs(graph)
    assert outputs.at(arm.begin(typical(reach)[:3], frame=""), outputs.joints).joint_names == names
    assert graph.call("generator/run").success
    outputs.wait_until("state", "finished")
    assert "tracker" not in graph.probe.get_node_names()
