"""A handover that is taught by guiding the arm's joints, and answered by real nodes."""

import numpy as np
from support.cell import connect
from support.guided import HOME
from support.handover import GAP, OFFER, START, handover_skill, offer, reach
from support.robots import UR5E_HOME, ur5e
from support.ros import EPOCH_NS, running_graph, values

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState

from esgp_ros import Skill
from esgp_ros.execution import ik
from esgp_ros.harness.local_graph import lossless
from esgp_ros.nodes.conversions.messages import to_header, to_point_stamped

SOURCES = {"source": "joint_states", "partner": "marker"}


def teach(graph, model):
    """The joints are stamped half way between the person's points."""
    graph.start(
        "learner", {"model": model} | SOURCES | lossless("joint_states") | lossless("marker")
    )
    arm, hand = graph.publisher(JointState, "joint_states"), graph.publisher(PointStamped, "marker")
    graph.meet("learner")
    rng, stamp = np.random.default_rng(0), EPOCH_NS
    for _ in range(5):
        person, robot = offer(rng)
        assert graph.call("learner/start").success
        stamp += 2 * 10**9
        for point, pose in zip(
            person, ik.follow(ur5e(), UR5E_HOME, robot, None, 1.0)[0], strict=True
        ):
            stamp += 50_000_000
            header = to_header(stamp - 25_000_000)
            arm.publish(JointState(header=header, name=ur5e().names, position=pose.tolist()))
            hand.publish(to_point_stamped(to_header(stamp, "camera"), point))
        assert graph.call("learner/stop").success
    assert graph.call("learner/train").success


def test_a_guided_arm_learns_to_meet_a_hand(tmp_path):
    model = str(tmp_path / "handover.esgp")
    with running_graph(tmp_path) as graph:
        teach(graph, model)
    skill = Skill.load(model)
    assert skill.observed_space.names == ("partner.x", "partner.y", "partner.z")
    for end in (take.points[-1] for take in skill.demonstrations):
        np.testing.assert_allclose(ur5e().forward(end[:6])[:3, 3], end[6:] + GAP, atol=0.01)

    with running_graph(tmp_path) as graph:
        cell = connect(graph, {"model": model} | SOURCES)
        hand = graph.publisher(PointStamped, "marker")
        statuses = graph.record(DiagnosticStatus, "generator/status")
        graph.meet("generator")
        cell.enable()

        def has_kept_up():
            status = values(statuses[-1])
            return status["state"] != "following" or cell.now - int(status["stamp"]) < 2 * 10**8

        def show(points):
            for point in points:
                hand.publish(to_point_stamped(to_header(cell.now, "camera"), point))
                cell.tick()
                graph.wait_for(lambda: statuses and has_kept_up(), "the forecast")

        show([START] * 20)
        np.testing.assert_allclose(cell.arm.tip, HOME, atol=1e-9)
        show([*reach(START, OFFER, 40), *[OFFER] * 40])
        assert cell.status["result"] == "succeeded"
        assert np.linalg.norm(cell.arm.tip - OFFER - GAP) < 0.03
        cell.assert_within_limits()


def test_a_generator_that_cannot_answer_says_so_in_one_line(tmp_path):
    handover_skill().save(model := tmp_path / "handover.esgp")
    with running_graph(tmp_path) as graph:
        for parameters, words in (
            ({"source": "pose"}, "set partner to the person's topic"),
            ({"partner": "marker"}, "with the source marker, choose one of"),
        ):
            node = graph.start("generator", {"model": str(model)} | parameters)
            assert node.process.wait(60) == 1
            [line] = node.output.splitlines()
            assert words in line
