"""From three guided takes to `esgp run` with moved objects, through real nodes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.cell import connect
from support.guided import GRASP, RELEASE, UP, carrying_skill
from support.ros import running_graph

# isort: split
from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3
from visualization_msgs.msg import Marker, MarkerArray

from esgp_ros import EsgpError, Robot
from esgp_ros.nodes.common.tf import Tf2
from esgp_ros.nodes.conversions.messages import to_header, to_pose
from esgp_ros.sim.ideal_arm import GRIPPER

CUP, TRAY = GRASP + np.array([0.03, 0.08, 0]), RELEASE + np.array([-0.04, -0.05, 0])
ON_THE_WAY = (CUP + TRAY) / 2 + UP


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "carry.esgp"
    carrying_skill().save(path)
    return str(path)


@pytest.fixture
def cell(model, tmp_path):
    with running_graph(tmp_path) as graph:
        cell = connect(graph, {"model": model, "source": "tool_pose", "gripper": GRIPPER})
        cell.enable()
        yield cell


def assert_carried(cell, cup, tray):
    grips, cell.grips = cell.grips, []
    assert {is_closing for is_closing, _ in grips} == {True, False}
    assert max(np.linalg.norm(tip - (cup if closes else tray)) for closes, tip in grips) < 0.005
    cell.assert_within_limits()
    tips = cell.chain.forward(np.vstack(cell.arm.trace))[:, :3, 3]
    assert np.linalg.norm(tips - ON_THE_WAY, axis=1).min() > 0.068


def test_a_program_gives_one_place_and_a_topic_the_other(cell, monkeypatch):
    def run(**objects):
        done = pool.submit(robot.run, "carry", objects=objects)
        cell.run_until(lambda: show() or done.done(), "the run to end", 300)
        done.result()

    def show():
        trays.publish(PoseStamped(header=to_header(cell.now, "base_link"), pose=to_pose(TRAY)))

    def send(**fields):
        pose, scale = to_pose(ON_THE_WAY), Vector3(x=0.04, y=0.04, z=0.04)
        marker = Marker(
            header=to_header(0, "base_link"), ns="vase", pose=pose, scale=scale, **fields
        )
        obstacles.publish(MarkerArray(markers=[marker]))

    monkeypatch.setenv("ROS_DOMAIN_ID", str(cell.graph.domain))
    trays = cell.graph.publisher(PoseStamped, "objects/tray")
    obstacles = cell.graph.publisher(MarkerArray, "obstacles")
    cell.graph.meet("generator")
    with Robot(timeout=60) as robot, ThreadPoolExecutor(1) as pool:
        send(type=Marker.MESH_RESOURCE)
        with pytest.raises(EsgpError, match="the obstacle 'vase/0' cannot be checked"):
            run(cup=CUP)
        send(action=Marker.DELETE)
        with pytest.raises(EsgpError, match="the object 'cup' has not been seen"):
            run()
        assert not cell.commands
        send(type=Marker.SPHERE)
        run(cup=CUP)
    assert_carried(cell, CUP, TRAY)


@pytest.mark.skipif(not Tf2.installed(), reason="tf2_ros is not installed")
def test_objects_and_obstacles_may_be_frames_of_tf(cell):
    def show():
        links = [
            TransformStamped(header=to_header(cell.now, "base_link"), child_frame_id=name)
            for name in places
        ]
        for link, place in zip(links, places.values(), strict=True):
            shift = link.transform.translation
            shift.x, shift.y, shift.z = place.tolist()
        frames.publish(kind(transforms=links))

    def call(service):
        reply = cell.graph.request(service)
        cell.run_until(lambda: show() or reply.done(), service, 300)
        assert reply.result().success, reply.result().message

    kind, places = Tf2.installed().message, {"cup": CUP, "tray": TRAY, "vase": ON_THE_WAY}
    frames = cell.graph.publisher(kind, "/tf")
    obstacles = cell.graph.publisher(MarkerArray, "obstacles")
    scale = Vector3(x=0.04, y=0.04, z=0.04)
    vase = Marker(header=to_header(0, "vase"), type=Marker.SPHERE, scale=scale)
    obstacles.publish(MarkerArray(markers=[vase]))
    show()
    call("generator/run")
    places["cup"] = CUP + np.array([0.04, -0.03, 0])
    call("executor/wait")
    assert_carried(cell, places["cup"], TRAY)


def test_joints_with_objects_stop_a_node_with_one_line(model, tmp_path):
    with running_graph(tmp_path) as graph:
        nodes = [
            graph.start(
                "learner", {"model": str(tmp_path), "source": "joint_states", "objects": ["cup"]}
            ),
            graph.start("generator", {"model": model, "source": "joint_states"}),
        ]
        for node in nodes:
            assert node.process.wait(60) == 1
            [line] = node.output.splitlines()
            assert "set source to tool_pose" in line
