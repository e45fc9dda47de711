"""One generator for each mode, which must outlive everything that these tests send it."""

import io
import os
import pickle
import sys
import time
import zipfile
from array import array

import numpy as np
import pytest
from support.reaches import reach, skill_of, sweep, typical
from support.ros import Diagnostics, running_graph, set_parameters
from support.streams import PERIOD, Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import Path
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from std_msgs.msg import UInt8MultiArray
from visualization_msgs.msg import MarkerArray

from esgp_ros import SkillLibrary
from esgp_ros.harness.process import NodeProcess, esgp_command
from esgp_ros.imitation.file.archive import MAX_BYTES
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.forecast_messages import from_cloud, from_path
from esgp_ros.nodes.conversions.messages import (
    covariance_of,
    from_pose,
    nanoseconds,
    to_header,
    to_pose,
)
from esgp_ros.nodes.generator import Generator
from esgp_ros.sim.reaches import CUP

REACH = typical(reach)
SHIFT = np.array([1.0, 2.0, 3.0])


class Bench(Outputs):
    def __init__(self, graph, **parameters):
        self.library = SkillLibrary({"reach": skill_of(reach), "sweep": skill_of(sweep)})
        self.library.save(graph.folder / "skills")
        self.graph = graph
        self.node = graph.start("generator", {"model": str(graph.folder / "skills"), **parameters})
        self.hand = Player(graph.publisher(PointStamped, "marker"))
        self.goals = graph.publisher(PoseStamped, "goal")
        super().__init__(graph)

    def reset(self):
        assert self.graph.call("generator/reset").success
        assert self.set(skill="", via="", speed=1, horizon=0).successful
        self.statuses.clear()
        self.wait_until("state", "idle")
        self.setpoints.clear()
        return self

    def set(self, **changes):
        return set_parameters(self.graph, "generator", **changes)

    def mean(self, stamp):
        return from_path(self.at(stamp, self.paths))[1][:, :3]

    def send_goal(self, point, frame="table"):
        self.goals.publish(PoseStamped(header=to_header(0, frame), pose=to_pose(point)))

    def wait_for_end_at(self, point):
        def has_arrived():
            return np.allclose(from_pose(self.paths[-1].poses[-1].pose)[:3], point, atol=0.004)

        self.graph.wait_for(has_arrived, "the trajectory to end at the goal")

    def wait_for_problem(self, words):
        self.graph.wait_for(lambda: words in self.status.get("last problem", ""), repr(words))

    def played(self):
        self.wait_until("state", "finished")
        return np.array([from_pose(setpoint.pose.pose)[:3] for setpoint in self.setpoints])


@pytest.fixture(scope="module")
def follower(tmp_path_factory):
    with running_graph(tmp_path_factory.mktemp("follow")) as graph:
        yield Bench(graph, stale_after=2)


@pytest.fixture(scope="module")
def completer(tmp_path_factory):
    with running_graph(tmp_path_factory.mktemp("complete")) as graph:
        yield Bench(
            graph, mode="complete", frame="table", transform=[*SHIFT.tolist(), 0.0, 0.0, 0.0, 1.0]
        )


@pytest.fixture
def follow(follower):
    return follower.reset()


@pytest.fixture
def complete(completer):
    return completer.reset()


def test_it_follows_the_likeliest_skill_and_gives_each_probability(follow):
    drawings = follow.graph.record(MarkerArray, "trajectory/markers")
    follow.graph.meet("generator")
    prefix = typical(sweep)[:20]
    stamp = follow.hand.begin(prefix)
    expected = follow.library.forecast(prefix)
    np.testing.assert_allclose(follow.mean(stamp), expected.mean, atol=1e-9)
    np.testing.assert_allclose(
        from_cloud(follow.at(stamp, follow.clouds)).covariance, expected.covariance
    )
    follow.wait_until("stamp", str(stamp))
    assert follow.status["skill"] == "sweep"
    for name, probability in follow.library.recognize(prefix).items():
        assert float(follow.status[f"probability/{name}"]) == pytest.approx(probability)
    follow.graph.wait_for(lambda: drawings, "the markers")
    assert {"mean", "samples", "95%"} <= {marker.ns for marker in drawings[-1].markers}
    follow.wait_until("state", "stale")


def test_a_best_effort_publisher_at_30_hz_is_heard(follow):
    hand = Player(follow.graph.publisher(PointStamped, "marker", profile=qos.sensor()))
    follow.graph.meet("generator")
    hand.stamp = follow.hand.stamp
    steps = np.arange(13) * 2 / 3
    points = np.column_stack([np.interp(steps, range(len(REACH)), axis) for axis in REACH.T])
    first = hand.begin(points[:1], period=33_333_333)
    follow.hand.stamp = hand.send(points[1:], period=33_333_333)
    ending = follow.mean(first + 8 * PERIOD)[-1]
    np.testing.assert_allclose(ending, follow.library.forecast(REACH[:9]).mean[-1], atol=0.01)


def test_the_goal_is_followed_as_it_moves(follow):
    follow.mean(follow.hand.begin(REACH[:12]))
    for shift in (0.05, -0.05):
        goal = CUP + np.array([shift, 0, 0])
        follow.send_goal(goal)
        follow.wait_for_end_at(goal)
    mean = follow.mean(follow.hand.send(REACH[12:14]))
    np.testing.assert_allclose(mean, follow.library.forecast(REACH[:14], goal=goal).mean, atol=2e-3)


def test_parameters_steer_and_impossible_ones_are_refused(follow):
    via = skill_of(reach).forecast(REACH[:3], speed=0.5).mean[39] + [0.03, 0, 0]
    assert follow.set(skill="reach", speed=0.5, via=[2.0, *via.tolist()]).successful
    for wrong in ({"speed": -1}, {"via": [1.0]}, {"skill": "../reach"}, {"mode": "complete"}):
        assert not follow.set(**wrong).successful
    mean = follow.mean(follow.hand.begin(REACH[:3]))
    expected = skill_of(reach).forecast(REACH[:3], via=[(2.0, via)], speed=0.5)
    np.testing.assert_allclose(mean, expected.mean, atol=1e-9)
    np.testing.assert_allclose(mean[39], via, atol=0.004)


def test_an_unfamiliar_motion_gets_no_setpoint(follow):
    follow.mean(follow.hand.begin(REACH[:5] + 10))
    follow.wait_until("state", "unfamiliar")
    ticks = len(follow.statuses) + 5
    follow.graph.wait_for(lambda: len(follow.statuses) > ticks, "a few ticks")
    assert not follow.setpoints


def test_bad_points_are_named_and_leave_no_trace(follow):
    hand = follow.hand
    start = hand.begin(REACH[:2])
    for points, options, words in [
        ([[np.nan, 0, 0]], {}, "NaN"),
        ([[1e300, 0, 0]], {}, "beyond"),
        ([REACH[2]], {"frame": "camera"}, "'camera'"),
        ([[0, np.inf, 0]], {}, "infinity"),
    ]:
        hand.send(points, period=1000, **options)
        follow.wait_for_problem(words)
    follow.send_goal([np.nan, 0, 0])
    follow.wait_for_problem("the goal")
    follow.send_goal(CUP + 0.1, frame="elsewhere")
    follow.wait_for_problem("'elsewhere'")
    for stamp in (0, start, start - 7 * PERIOD):
        hand.stamp = stamp
        hand.send(REACH[5:6], period=0)
    hand.stamp = start
    mean = follow.mean(hand.send(REACH[2:4]))
    np.testing.assert_allclose(mean, follow.library.forecast(REACH[:4]).mean, atol=1e-9)


def test_stamps_that_jump_back_give_the_same_forecast_again(follow):
    passes, start = [], follow.hand.stamp
    for _ in range(2):
        follow.hand.stamp = start
        follow.paths.clear()
        passes.append(follow.mean(follow.hand.begin(REACH[:15])))
    np.testing.assert_array_equal(*passes)


def test_it_answers_during_a_flood_and_is_right_after_it(follow):
    follow.hand.begin(np.repeat(REACH, 50, axis=0), period=1_000_000)
    assert follow.graph.call("generator/reset").success
    follow.graph.meet("generator")
    mean = follow.mean(follow.hand.begin(REACH[:3]))
    np.testing.assert_allclose(mean, follow.library.forecast(REACH[:3]).mean, atol=1e-9)


def test_a_generator_that_was_held_up_skips_to_the_latest_point(follower):
    graph, model = follower.graph, Parameter("model", value=str(follower.graph.folder / "skills"))
    node = Generator(context=graph.probe.context, namespace="held", parameter_overrides=[model])
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    hand, paths = (
        Player(graph.publisher(PointStamped, "held/marker")),
        graph.record(Path, "held/trajectory"),
    )
    graph.wait_for(lambda: node.count_subscribers("/held/trajectory"), "the subscription")

    def has_answered():
        executor.spin_once(0)
        return paths and nanoseconds(paths[-1].header.stamp) == hand.stamp

    def hold_up():
        once.cancel()
        hand.send(REACH[3:25])
        time.sleep(0.5)

    hand.begin(REACH[:3])
    graph.wait_for(has_answered, "the first forecast")
    once = node.create_timer(0.01, hold_up)
    graph.wait_for(lambda: has_answered() and len(paths) > 1, "the last forecast")
    executor.shutdown()
    node.destroy_node()
    assert len(paths) == 3
    expected = follower.library.forecast(REACH[:25]).mean
    np.testing.assert_allclose(from_path(paths[-1])[1][:, :3], expected, atol=1e-9)


def zip_bomb():
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("big.esgp", "w") as member,
    ):
        for _ in range(MAX_BYTES // 2**20 + 1):
            member.write(bytes(2**20))
    return buffer.getvalue()


def test_bad_skills_are_refused_and_the_old_ones_stay(follow):
    skills = follow.graph.publisher(UInt8MultiArray, "skills", profile=qos.latched())
    for content, words in [
        (follow.library.to_bytes()[:-50], "damaged"),
        (zip_bomb(), "the limit"),
        (pickle.dumps({"reach": 1}), "not a model"),
    ]:
        skills.publish(UInt8MultiArray(data=array("B", content)))
        follow.wait_for_problem(words)
    mean = follow.mean(follow.hand.begin(REACH[:3]))
    np.testing.assert_allclose(mean, follow.library.forecast(REACH[:3]).mean, atol=1e-9)


def test_new_skills_wait_until_the_motion_is_over(follow):
    skills = follow.graph.publisher(UInt8MultiArray, "skills", profile=qos.latched())
    renamed = SkillLibrary({"grasp": skill_of(reach)})
    for library, names in ((renamed, "grasp"), (follow.library, "reach, sweep")):
        before = follow.status["skills"]
        follow.mean(follow.hand.begin(REACH[:15]))
        skills.publish(UInt8MultiArray(data=array("B", library.to_bytes())))
        follow.wait_until("next skills", names)
        follow.wait_until("stamp", str(follow.hand.send(REACH[15:17])))
        assert follow.status["skills"] == before
        follow.mean(follow.hand.begin(REACH[:3]))
        follow.wait_until("skills", names)


def test_silence_is_reported_with_the_counts(follow):
    diagnostics = Diagnostics(follow.graph)
    follow.graph.wait_for(lambda: diagnostics["/generator"].get("silent") == "/marker", "silence")
    assert "no input on /marker for 5 s; received /marker: " in follow.node.output


def test_complete_plays_the_plan_for_points_in_another_frame_one_setpoint_a_step(complete):
    prefix = REACH[: 1 + np.argmax(np.linalg.norm(REACH - REACH[0], axis=1) > 0.04)]
    stamp, session = complete.hand.begin(prefix - SHIFT, frame="camera"), complete.library.session()
    session.observe_all((step / 20, point, None) for step, point in enumerate(prefix))
    expected = session.plan()
    np.testing.assert_allclose(complete.played(), expected.points, atol=1e-7)
    np.testing.assert_allclose(complete.mean(stamp), expected.points, atol=1e-7)
    stamps = [nanoseconds(setpoint.header.stamp) - stamp for setpoint in complete.setpoints]
    np.testing.assert_allclose(stamps, expected.times * 1e9, atol=2)
    last = complete.setpoints[-1]
    assert last.header.frame_id == "table"
    np.testing.assert_allclose(covariance_of(last)[:3, :3], expected.covariance[-1], atol=1e-9)


def test_run_plays_from_the_latest_point_to_a_goal_in_another_frame(complete):
    assert complete.set(skill="reach", speed=2).successful
    complete.mean(complete.hand.begin(REACH[[0, 0, 0]]))
    goal = CUP + np.array([0.06, 0, 0])
    assert complete.graph.call("generator/run").success
    complete.send_goal(goal - SHIFT, frame="camera")
    complete.wait_for_end_at(goal)
    complete.statuses.clear()
    setpoints = complete.played()
    np.testing.assert_allclose(setpoints[0], REACH[0], atol=0.015)
    np.testing.assert_allclose(setpoints[-1], goal, atol=0.004)
    assert np.linalg.norm(np.diff(setpoints, axis=0), axis=1).max() < 0.08


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_while_a_node_is_built_is_quiet(follower, tmp_path, name):
    program = f"""
import signal, sys, time
from esgp_ros.nodes.common.base import EsgpNode, run_node
def make():
    node = EsgpNode("brief")
    signal.raise_signal(signal.{name})
    time.sleep(0.2)
    node.get_logger().info("the start-up went on")
    return node
sys.exit(run_node(make))
"""
    command = [sys.executable, "-c", program]
    node = NodeProcess(command, tmp_path / "brief.log", follower.graph.environment)
    assert (node.process.wait(90), node.output) == (0, "")


@pytest.mark.parametrize(
    ("timer", "is_interrupted", "code"),
    [("create_timer", True, 0), ("create_timer", False, 1), ("every", True, 0)],
)
def test_an_error_is_quiet_only_if_a_signal_caused_it(
    follower, tmp_path, timer, is_interrupted, code
):
    # This is what pybind11 and ctypes make of an interrupt that lands in a call.
    program = f"""
import signal, sys
from esgp_ros.nodes.common.base import EsgpNode, run_node
def take():
    try:
        if {is_interrupted}:
            signal.getsignal(signal.SIGINT)()
    finally:
        raise RuntimeError("Unable to convert call argument")
def make():
    node = EsgpNode("brief")
    node.{timer}(1.0, take)
    node.create_timer(5, lambda: sys.exit(2))
    return node
sys.exit(run_node(make))
"""
    command = [sys.executable, "-c", program]
    node = NodeProcess(command, tmp_path / "brief.log", follower.graph.environment)
    assert node.process.wait(90) == code
    assert ("Traceback" in node.output) != is_interrupted


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_during_the_imports_is_quiet(follower, tmp_path, name):
    (tmp_path / "numpy.py").write_text(f"import signal\nsignal.raise_signal(signal.{name})\n")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    environment = follower.graph.environment | {"PYTHONPATH": path}
    node = NodeProcess(esgp_command("node", "generator"), tmp_path / "generator.log", environment)
    assert (node.process.wait(90), node.output) == (0, "")


def test_a_missing_parameter_file_is_named_with_no_traceback(follower):
    node = follower.graph.start("generator", {}, ["--params-file", "absent.yaml"], vital=False)
    assert node.process.wait(90) == 1
    assert "absent.yaml" in node.output.splitlines()[-1]
    assert "Traceback" not in node.output


def test_a_wrong_start_is_one_line(follower):
    parameters = {"model": "absent.esgp"}
    node = follower.graph.start("generator", parameters, ["-r", "__ns:=/other"], vital=False)
    assert node.process.wait(90) == 1
    (line,) = node.output.splitlines()
    assert "absent.esgp" in line
