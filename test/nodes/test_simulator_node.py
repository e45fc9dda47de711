"""The simulator alone, as a user's own nodes would meet it."""

import numpy as np
import pytest
from support.ros import Diagnostics, running_graph
from support.simulator import need_simulator

# isort: split
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from esgp_ros.execution.urdf import parse_chain
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.messages import nanoseconds, to_duration
from esgp_ros.sim.scenes import FRAME, ICUB_EXECUTOR

need_simulator()


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    with running_graph(tmp_path_factory.mktemp("simulator")) as graph:
        graph.start("simulator", {"teachers": 0})
        yield graph


def elbow_to(angle):
    point = JointTrajectoryPoint(
        positions=[angle], velocities=[0.0], time_from_start=to_duration(0.5)
    )
    return JointTrajectory(joint_names=["l_elbow"], points=[point])


def test_the_arm_ignores_a_bad_trajectory_and_plays_a_good_one(graph):
    states, diagnostics = graph.record(JointState, "joint_states"), Diagnostics(graph)
    commands = graph.publisher(JointTrajectory, "joint_trajectory")
    graph.meet("simulator")

    def elbow():
        return [state.position[state.name.index("l_elbow")] for state in states]

    commands.publish(elbow_to(float("nan")))
    graph.wait_for(lambda: "NaN" in diagnostics["/simulator"].get("last problem", ""), "a refusal")
    graph.wait_for(elbow, "joint states")
    assert np.ptp(elbow()) < 1e-3
    commands.publish(elbow_to(1.7))
    graph.wait_for(lambda: abs(elbow()[-1] - 1.7) < 0.01, "the elbow to arrive")
    assert np.abs(np.diff(elbow())).max() < 0.1


def test_images_joints_and_the_clock_share_their_stamps_at_20_hz(graph):
    eyes = ("left", "right")
    images = [graph.record(Image, f"{eye}/image_raw") for eye in eyes]
    infos = [graph.record(CameraInfo, f"{eye}/camera_info") for eye in eyes]
    states, clock = graph.record(JointState, "joint_states"), graph.record(Clock, "/clock")
    urdfs = graph.record(String, "robot_description", qos.latched())

    def shared_stamps():
        streams = (*images, *infos, states)
        stamps = [{nanoseconds(one.header.stamp) for one in stream} for stream in streams]
        return sorted({nanoseconds(tick.clock) for tick in clock}.intersection(*stamps))

    # A slow listener may lose images.
    graph.wait_for(lambda: urdfs and sum(np.diff(shared_stamps()) <= 50_000_000) >= 4, "frames")
    assert np.diff(shared_stamps()).min() == 50_000_000
    assert {(image.width, image.height) for eye in images for image in eye} == {(320, 240)}
    projection = infos[1][0].p
    assert -projection[3] / projection[0] == pytest.approx(0.068)
    chain = parse_chain(urdfs[0].data, FRAME, ICUB_EXECUTOR.tip_link)
    assert set(chain.names) <= set(states[0].name)
