"""The executor with a UR5e's URDF. The probe keeps the clock, and is an arm that obeys exactly."""

import numpy as np
import pytest
from support.cell import RosCell
from support.robots import least_jerk, ur5e_urdf
from support.ros import running_graph

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.forecast_messages import to_path
from esgp_ros.nodes.conversions.messages import to_duration, to_header
from esgp_ros.nodes.conversions.motion_messages import point_times

SHIFT = np.array([0.05, -0.15, -0.1])


class Bench(RosCell):
    """Here the probe also speaks for the generator."""

    def __init__(self, graph):
        super().__init__(graph, max_age=5)
        self.paths = graph.publisher(Path, "trajectory")
        self.joint_forecasts = graph.publisher(JointTrajectory, "trajectory/joints")
        self.reports = graph.publisher(DiagnosticStatus, "generator/status")
        self.urdfs = graph.publisher(String, "robot_description", profile=qos.latched())
        graph.meet("executor")

    @property
    def tip(self):
        return self.arm.tip

    def vouch(self, stamp, **changes):
        figures = {"stamp": stamp, "forecast": "ok", "position_spread": 0.01, "angle_spread": 0}
        entries = [KeyValue(key=k, value=str(value)) for k, value in (figures | changes).items()]
        self.reports.publish(DiagnosticStatus(message="playing", values=entries))

    def forecast(self, points=None, times=None, frame="base_link", stamp=None, **changes):
        points = least_jerk(self.tip, self.tip + SHIFT, 2)[1] if points is None else points
        times = np.arange(1, len(points) + 1) / 20 if times is None else np.array(times)
        stamp = self.now if stamp is None else stamp
        self.paths.publish(to_path(to_header(stamp, frame), times, points))
        self.vouch(stamp, **changes)

    def joint_forecast(self, names, positions):
        point = JointTrajectoryPoint(positions=positions, time_from_start=to_duration(1))
        header = to_header(self.now)
        self.joint_forecasts.publish(
            JointTrajectory(header=header, joint_names=names, points=[point])
        )
        self.vouch(self.now)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with running_graph(tmp_path_factory.mktemp("executor")) as graph:
        bench = Bench(graph)
        bench.reply_with_no_urdf = bench.try_enabling()
        bench.urdfs.publish(String(data=ur5e_urdf().read_text()))
        yield bench


@pytest.fixture
def bench(started):
    assert started.graph.call("executor/stop").success
    started.run_until_status("in_motion", "false")
    started.run(1)
    started.enable()
    return started


def test_it_cannot_be_enabled_before_it_has_a_urdf(started):
    assert not started.reply_with_no_urdf.success
    assert "no URDF" in started.reply_with_no_urdf.message


def test_a_forecast_becomes_commands_that_a_trajectory_controller_accepts(bench):
    goal = bench.tip + SHIFT
    bench.forecast()
    bench.run_until_status("state", "moving")
    bench.run_until_status("state", "ready")
    bench.run(4)
    assert np.linalg.norm(bench.tip - goal) < 0.002
    bench.assert_within_limits()
    for command in bench.commands:
        assert tuple(command.joint_names) == bench.chain.names
        assert (np.diff(point_times(command)) > 0).all()
        assert not any(command.points[-1].velocities)


def test_a_stop_brakes_before_the_next_tick_and_no_plan_undoes_it(bench):
    start = bench.tip
    bench.forecast(least_jerk(start, start - SHIFT, 4)[1])
    bench.run_until(lambda: np.linalg.norm(bench.tip - start) > 0.05, "the arm to get going")
    sent = len(bench.commands)
    assert bench.graph.call("executor/stop").success
    bench.graph.wait_for(lambda: len(bench.commands) > sent, "the braking, with the clock held")
    sent = len(bench.commands)
    bench.run_until(lambda: bench.forecast() or bench.status["in_motion"] == "false", "a rest")
    bench.run(10)
    assert len(bench.commands) == sent
    assert (bench.status["state"], bench.status["in_motion"]) == ("disabled", "false")
    assert np.linalg.norm(bench.tip - start) < 0.1
    bench.assert_within_limits()


def test_a_distant_start_waits_for_approach_and_so_does_wait(bench):
    start, sent = bench.tip + np.array([-0.15, 0, 0]), len(bench.commands)
    bench.forecast([start, start + 0.01])
    bench.run_until_status("reason", "~/approach")
    waiting = bench.graph.request("executor/wait")
    bench.run(10)
    assert len(bench.commands) == sent
    assert not waiting.done()
    assert bench.graph.call("executor/approach").success
    bench.run_until(waiting.done, "the motion's end")
    assert waiting.result().success
    np.testing.assert_allclose(bench.tip, start + 0.01, atol=0.001)


BAD_INPUT = {
    "NaN or infinity": lambda bench: bench.forecast([bench.tip, [np.nan] * 3]),
    "outside the workspace": lambda bench: bench.forecast([[1e300, 0, 0]]),
    "out of reach": lambda bench: bench.forecast([5 * bench.tip]),
    "frame 'camera'": lambda bench: bench.forecast(frame="camera"),
    "frame ''": lambda bench: bench.forecast(frame=""),
    "1.78e+09 s old": lambda bench: bench.forecast(stamp=1),
    "times must rise": lambda bench: bench.forecast([bench.tip] * 2, times=[0.2, 0.1]),
    "points, not 0": lambda bench: bench.forecast([]),
    "unfamiliar": lambda bench: bench.forecast(forecast="unfamiliar"),
    "too uncertain": lambda bench: bench.forecast(position_spread=1.0),
    "malformed": lambda bench: bench.forecast(position_spread="wide"),
    "positions must have shape": lambda bench: bench.joint_forecast(bench.chain.names, [0.0]),
    "must differ": lambda bench: bench.joint_forecast(["elbow_joint"] * 2, [0.0, 0.0]),
    "beyond its limit": lambda bench: bench.joint_forecast(bench.chain.names, [90.0] * 6),
}


@pytest.mark.parametrize("reason", BAD_INPUT)
def test_bad_input_never_reaches_the_robot(bench, reason):
    sent = len(bench.commands)
    BAD_INPUT[reason](bench)
    bench.run_until_status("reason", reason)
    bench.run(3)
    assert bench.status["state"] == "holding"
    assert len(bench.commands) == sent


def test_bad_joint_states_and_a_new_urdf_are_reported_and_change_nothing(bench):
    bench.states.publish(JointState(name=bench.chain.names, position=[float("nan")] * 6))
    bench.run_until_status("last problem", "far outside the limits")
    bench.urdfs.publish(String(data="<robot/>"))
    bench.run_until_status("last problem", "a new URDF is ignored")
    assert bench.status["state"] == "ready"
    assert not bench.graph.call("executor/wait").success


def test_a_stop_gets_through_a_flood_of_forecasts(bench):
    rng, tip = np.random.default_rng(0), bench.tip
    for _ in range(10):
        for early in range(100):
            bench.forecast(tip + rng.uniform(-0.1, 0.1, (2, 3)), stamp=bench.now - early)
        bench.tick()
    assert bench.graph.call("executor/stop").success
    bench.run_until_status("state", "disabled")
    bench.run(10)
    bench.assert_within_limits()


def test_the_limits_in_force_are_logged(started):
    assert "limits: tip speed 0.25 m/s" in started.executor.output
    assert "workspace: the taught region" in started.executor.output
