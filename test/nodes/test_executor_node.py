"""The executor with a UR5e's URDF. The probe keeps the clock, and is an arm that obeys exactly."""

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from support.robots import UR5E_HOME, least_jerk, ur5e_urdf
from support.ros import EPOCH_NS, Diagnostics, running_graph, values

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from nav_msgs.msg import Path
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from esgp_ros import Skill
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.urdf import read_chain
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.forecast_messages import to_path
from esgp_ros.nodes.conversions.messages import nanoseconds, to_duration, to_header, to_stamp
from esgp_ros.nodes.conversions.motion_messages import point_times, point_values
from esgp_ros.sim.audit import peak_loads

TICK = 50_000_000
SHIFT = np.array([0.05, -0.15, -0.1])
# The watchdogs run on the steady clock, which a busy machine must not trip.
EXECUTOR = {"use_sim_time": True, "base_link": "base_link", "timeout": 600}


class Cell:
    def __init__(self, graph, **parameters):
        self.graph, self.chain = graph, read_chain(ur5e_urdf(), "base_link", "tool0")
        graph.start("executor", EXECUTOR | parameters)
        self.now = EPOCH_NS
        self.clock = graph.publisher(Clock, "/clock")
        self.states = graph.publisher(JointState, "joint_states")
        self.commands = graph.record(JointTrajectory, "joint_trajectory")
        self.statuses = graph.record(DiagnosticStatus, "executor/status")
        graph.meet("executor")

    @property
    def status(self):
        return values(self.statuses[-1])

    @property
    def tip(self):
        return self.chain.forward(self.joints_at(self.now))[:3, 3]

    def joints_at(self, stamp):
        for command in reversed(self.commands):
            if (elapsed := stamp - nanoseconds(command.header.stamp)) >= 0:
                times = point_times(command)
                knots = [point_values(command, field) for field in ("positions", "velocities")]
                return CubicHermiteSpline(times, *knots)(min(elapsed / 1e9, times[-1]))
        return UR5E_HOME

    def tick(self):
        self.now += TICK
        heard, joints = len(self.statuses), self.joints_at(self.now).tolist()
        self.states.publish(
            JointState(header=to_header(self.now), name=self.chain.names, position=joints)
        )

        def has_ticked():
            # The clock is a best-effort topic, so it is repeated.
            self.clock.publish(Clock(clock=to_stamp(self.now)))
            return len(self.statuses) > heard

        self.graph.wait_for(has_ticked, "the executor's tick")

    def run_until(self, condition, what):
        self.graph.wait_for(lambda: self.tick() or condition(), what)

    def run_until_status(self, key, words):
        self.run_until(lambda: words in self.status.get(key, ""), f"{key}: {words}")

    def try_enabling(self):
        return self.graph.call("executor/enable", SetBool.Request(data=True), SetBool)

    def enable(self):
        self.run_until(lambda: self.try_enabling().success, "the executor to be enabled")
        self.run_until_status("state", "ready")

    def run(self, ticks):
        for _ in range(ticks):
            self.tick()

    def assert_within_limits(self, since):
        trace = np.array([self.joints_at(stamp) for stamp in range(since, self.now, TICK // 5)])
        loads = peak_loads(trace, 0.01, self.chain, ExecutorSettings())
        assert max(loads.values()) <= 1, loads


class Bench(Cell):
    """Here the probe also speaks for the generator."""

    def __init__(self, graph):
        super().__init__(graph, max_age=5)
        self.paths = graph.publisher(Path, "trajectory")
        self.joint_forecasts = graph.publisher(JointTrajectory, "trajectory/joints")
        self.outlooks = graph.publisher(DiagnosticStatus, "generator/status")
        self.urdfs = graph.publisher(String, "robot_description", profile=qos.latched())
        graph.meet("executor")

    def vouch(self, stamp, **changes):
        figures = {"stamp": stamp, "forecast": "ok", "position_spread": 0.01, "angle_spread": 0}
        entries = [KeyValue(key=k, value=str(value)) for k, value in (figures | changes).items()]
        self.outlooks.publish(DiagnosticStatus(message="playing", values=entries))

    def forecast(self, points=None, times=None, frame="base_link", stamp=None, **outlook):
        points = least_jerk(self.tip, self.tip + SHIFT, 2)[1] if points is None else points
        times = np.arange(1, len(points) + 1) / 20 if times is None else np.array(times)
        stamp = self.now if stamp is None else stamp
        self.paths.publish(to_path(to_header(stamp, frame), times, points))
        self.vouch(stamp, **outlook)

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
    started.run(6)
    started.enable()
    return started


def test_it_cannot_be_enabled_before_it_has_a_urdf(started):
    assert not started.reply_with_no_urdf.success
    assert "no URDF" in started.reply_with_no_urdf.message


def test_a_forecast_becomes_commands_that_a_trajectory_controller_accepts(bench):
    since, goal = bench.now, bench.tip + SHIFT
    bench.forecast()
    bench.run_until_status("state", "moving")
    bench.run_until_status("state", "ready")
    bench.run(4)
    assert np.linalg.norm(bench.tip - goal) < 0.002
    bench.assert_within_limits(since)
    for command in bench.commands:
        assert tuple(command.joint_names) == bench.chain.names
        assert (np.diff(point_times(command)) > 0).all()
        assert not any(command.points[-1].velocities)


def test_a_stop_brakes_before_the_next_tick_and_no_forecast_undoes_it(bench):
    since, start = bench.now, bench.tip
    bench.forecast()
    bench.run_until(lambda: np.linalg.norm(bench.tip - start) > 0.05, "the arm to get going")
    assert bench.graph.call("executor/stop").success

    def only_brakes():
        speeds = np.abs(point_values(bench.commands[-1], "velocities")).max(axis=1)
        ahead = nanoseconds(bench.commands[-1].header.stamp) + 1e9 * point_times(bench.commands[-1])
        return (np.diff(speeds[ahead > bench.now - 1000]) < 0).all()

    bench.graph.wait_for(only_brakes, "a command that brakes, with the clock held")
    sent = len(bench.commands)
    for _ in range(10):
        bench.forecast()
        bench.tick()
    assert len(bench.commands) == sent
    assert bench.status["state"] == "disabled"
    bench.assert_within_limits(since)


BAD_INPUT = {
    "NaN or infinity": lambda bench: bench.forecast([bench.tip, [np.nan] * 3]),
    "outside the workspace": lambda bench: bench.forecast([[1e300, 0, 0]]),
    "out of reach": lambda bench: bench.forecast([5 * bench.tip]),
    "frame 'camera'": lambda bench: bench.forecast(frame="camera"),
    "frame ''": lambda bench: bench.forecast(frame=""),
    "1.78e+09 s old": lambda bench: bench.forecast(stamp=0),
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


def test_a_stop_gets_through_a_flood_of_forecasts(bench):
    since, rng, tip = bench.now, np.random.default_rng(0), bench.tip
    for _ in range(10):
        for early in range(100):
            bench.forecast(tip + rng.uniform(-0.1, 0.1, (2, 3)), stamp=bench.now - early)
        bench.tick()
    assert bench.graph.call("executor/stop").success
    bench.run_until_status("state", "disabled")
    bench.run(10)
    bench.assert_within_limits(since)


def test_a_skill_taught_by_guiding_the_arm_is_played_by_the_generators_run(tmp_path):
    names, rng = read_chain(ur5e_urdf(), "base_link", "tool0").names, np.random.default_rng(0)
    goal = UR5E_HOME + np.array([0.4, 0.2, -0.3, 0.1, 0.0, 0.5])
    guided = [least_jerk(rng.normal(UR5E_HOME, 0.02), goal, s) for s in (1.8, 1.9, 2, 2.1, 2.2)]
    demonstrations = [Demonstration(t - t[0], q, Space.joints(names)) for t, q in guided]
    Skill.learn(demonstrations, 20.0, 0).save(tmp_path / "guided.esgp")
    generator = {"model": "guided.esgp", "source": "joint_states", "wait_for_motion": True}
    with running_graph(tmp_path) as graph:
        graph.start("generator", {"use_sim_time": True, "stale_after": 600, **generator})
        cell = Cell(graph, urdf=str(ur5e_urdf()), max_age=60)
        graph.meet("generator")
        diagnostics = Diagnostics(graph)
        cell.run_until(
            lambda: int(diagnostics["/executor"].get("received /generator/status", 0)),
            "the executor to hear the generator",
        )
        cell.enable()
        cell.run(5)
        since = cell.now
        assert not cell.commands
        assert graph.call("generator/run").success
        cell.run_until_status("state", "moving")
        cell.run_until_status("state", "ready")
        cell.run(4)
    np.testing.assert_allclose(cell.joints_at(cell.now), goal, atol=0.02)
    cell.assert_within_limits(since)
