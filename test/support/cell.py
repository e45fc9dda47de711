"""An ideal UR5e with a gripper, played by the probe for real nodes. It keeps the clock too."""

from operator import gt

import numpy as np

from support.ros import EPOCH_NS, Diagnostics, values

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.geometry.transform import Transform
from esgp_ros.harness.process import NodeProcess, esgp_command
from esgp_ros.nodes.conversions.messages import nanoseconds, to_header, to_pose, to_stamp
from esgp_ros.nodes.conversions.motion_messages import point_times, point_values
from esgp_ros.nodes.conversions.status_messages import tick_of
from esgp_ros.sim.audit import peak_loads
from esgp_ros.sim.controller import ControllerSettings
from esgp_ros.sim.ideal_arm import STEP, IdealArm
from support.robots import UR5E_HOME, ur5e, ur5e_urdf

# The watchdogs run on the steady clock, which a busy machine must not trip.
EXECUTOR = {"use_sim_time": True, "base_link": "base_link", "timeout": 600}
GENERATOR = {"use_sim_time": True, "stale_after": 600}


class RosCell:
    def __init__(self, graph, **parameters):
        self.graph, self.chain = graph, ur5e()
        self.executor = graph.start("executor", EXECUTOR | parameters)
        self.arm = IdealArm(self.chain, UR5E_HOME, EPOCH_NS, ControllerSettings())
        self.clock = graph.publisher(Clock, "/clock")
        self.states = graph.publisher(JointState, "joint_states")
        self.poses = graph.publisher(PoseStamped, "pose", listeners=0)
        self.commands = graph.record(JointTrajectory, "joint_trajectory")
        self.gripper_commands = graph.record(JointTrajectory, "gripper_trajectory")
        self.statuses = graph.record(DiagnosticStatus, "executor/status")
        self.grips, self._in_step = [], []
        self._obeyed = [0, 0]
        graph.meet("executor")

    @property
    def now(self):
        return self.arm.now

    @property
    def status(self):
        return values(self.statuses[-1])

    def tick(self):
        self._obey()
        opening = self.arm.opening
        self.arm.advance(10)
        if self.arm.opening != opening:
            self.grips.append((self.arm.opening < opening, self.arm.tip))
        names, positions, stamp = self.arm.joint_state
        self.states.publish(JointState(header=to_header(stamp), name=names, position=positions))
        frame = self.chain.forward(self.arm.pose)
        pose = to_pose(Transform(frame[:3, :3], frame[:3, 3]).values)
        self.poses.publish(PoseStamped(header=to_header(stamp, "base_link"), pose=pose))
        heard = [len(statuses) for statuses in self._in_step]

        def has_ticked():
            # The clock is a best-effort topic, so it is repeated.
            self.clock.publish(Clock(clock=to_stamp(self.now)))
            # A stop or a result gives a status too, so the status must be of this very tick.
            is_fresh = self.statuses and tick_of(self.statuses[-1]) == self.now
            return is_fresh and all(map(gt, map(len, self._in_step), heard))

        self.graph.wait_for(has_ticked, "the nodes' tick")

    def keep_in_step(self, node):
        """From now on, time waits for this node's status too, however slow it is."""
        self._in_step.append(self.graph.record(DiagnosticStatus, f"{node}/status"))
        self.graph.meet(node)

    def run(self, ticks):
        for _ in range(ticks):
            self.tick()

    def run_until(self, condition, what, seconds=60):
        self.graph.wait_for(lambda: self.tick() or condition(), what, seconds)

    def run_until_status(self, key, words):
        self.run_until(lambda: words in self.status.get(key, ""), f"{key}: {words}")

    def call(self, service):
        """The reply, while time goes on."""
        reply = self.graph.request(service)
        self.run_until(reply.done, f"the reply of {service}", 300)
        return reply.result()

    def try_enabling(self):
        return self.graph.call("executor/enable", SetBool.Request(data=True), SetBool)

    def enable(self):
        self.run_until(lambda: self.try_enabling().success, "the executor to be enabled")
        self.run_until_status("state", "ready")

    def assert_within_limits(self, **limits):
        loads = peak_loads(np.vstack(self.arm.trace), STEP, self.chain, ExecutorSettings(**limits))
        assert max(loads.values()) <= 1, loads

    def _obey(self):
        for message in self.commands[self._obeyed[0] :]:
            knots = [point_values(message, field) for field in ("positions", "velocities")]
            stamp = nanoseconds(message.header.stamp)
            self.arm.obey(Command(message.joint_names, stamp, point_times(message), *knots))
        for message in self.gripper_commands[self._obeyed[1] :]:
            [positions], [seconds] = point_values(message, "positions"), point_times(message)
            self.arm.obey(GripperCommand(message.joint_names, positions, seconds))
        self._obeyed = [len(self.commands), len(self.gripper_commands)]


def connect(graph, generator, **executor):
    graph.start("generator", GENERATOR | generator)
    cell = RosCell(graph, urdf=str(ur5e_urdf()), **executor)
    cell.keep_in_step("generator")
    heard = Diagnostics(graph)
    cell.run_until(
        lambda: (
            int(heard["/executor"].get("received /generator/status", 0))
            and int(heard["/generator"].get("received /executor/status", 0))
            and int(heard["/generator"].get(f"received /{generator['source']}", 0))
        ),
        "the nodes to hear each other",
    )
    return cell


def esgp_run(cell, *arguments):
    command = esgp_command("run", "--timeout", "60", *arguments)
    return NodeProcess(command, cell.graph.folder / "run.log", cell.graph.environment)


def exit_code(cell, program):
    cell.run_until(lambda: program.process.poll() is not None, "esgp run to end")
    return program.process.returncode
