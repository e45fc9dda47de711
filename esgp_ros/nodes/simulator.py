"""The `simulator` node: the iCub in MuJoCo, its eyes, and the people whom it watches."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PointStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from std_msgs.msg import String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.conversions import camera_messages, messages, motion_messages, status_messages
from esgp_ros.nodes.conversions.forecast_messages import from_cloud
from esgp_ros.sim.controller import ControllerSettings
from esgp_ros.sim.demonstrators import RATE
from esgp_ros.sim.pacing import Pacer
from esgp_ros.sim.settings import SimulatorSettings

_SUPERVISED = ("tracker", "learner", "generator", "executor")


class Simulator(EsgpNode):
    def __init__(self, **options: Any) -> None:
        # rclpy also destroys a node whose constructor has failed.
        self._open = ExitStack()
        super().__init__("simulator", **options)
        self._settings = settings = self.declare(SimulatorSettings)
        # Imported here, so that a missing MuJoCo is one line of advice.
        from esgp_ros.sim.icub import EYES, urdf_text
        from esgp_ros.sim.programme import Programme

        self._show = self._open.enter_context(closing(Programme(settings, self.get_logger().info)))
        self._world = self._show.world
        self._world.controller.settings = self.declare(
            ControllerSettings,
            ["speed_scale"],
            partial(setattr, self._world.controller, "settings"),
        )
        self._rig = self._world.rig
        self._pacer = Pacer()
        self._absent = set(_SUPERVISED if settings.supervise else ())
        self._is_due = False
        self._enabling: Any = None

        self._time = self.advertise(Clock, "/clock")
        self._joints = self.advertise(JointState, "joint_states")
        self._images = [self.advertise(Image, f"{eye}/image_raw", qos.reliable(4)) for eye in EYES]
        self._infos = [self.advertise(CameraInfo, f"{eye}/camera_info") for eye in EYES]
        self._frames = [f"{eye}_eye_optical" for eye in EYES]
        self.advertise(String, "robot_description", qos.latched()).publish(String(data=urdf_text()))
        for kind, topic, callback in (
            (JointTrajectory, "joint_trajectory", self._on_trajectory),
            (PointStamped, "marker", self._on_marker),
            (PointCloud2, "trajectory/uncertainty", self._on_forecast),
            (DiagnosticStatus, "generator/status", self._on_generator),
            (DiagnosticStatus, "executor/status", self._on_executor),
            (DiagnosticArray, "/diagnostics", self._on_diagnostics),
        ):
            self.listen(kind, topic, callback, qos.sensor(16), watched=False)
        self._enable = self.create_client(SetBool, "executor/enable")
        self.every(1 / RATE / settings.speed, self._on_timer, steady=True)

    def describe(self) -> tuple[str, Mapping[str, object]]:
        if self._absent:
            return "waiting", {"for": ", ".join(sorted(self._absent))}
        return self._show.act.value, {"simulated seconds": self._world.stamp / messages.NANOSECONDS}

    def destroy_node(self) -> None:
        self._open.close()
        super().destroy_node()

    def _on_trajectory(self, message: Any) -> None:
        now = self._world.stamp / messages.NANOSECONDS
        stamp = messages.nanoseconds(message.header.stamp) / messages.NANOSECONDS
        times = motion_messages.point_times(message)
        positions = motion_messages.point_values(message, "positions")
        has_velocities = len(message.points[0].velocities)
        velocities = motion_messages.point_values(message, "velocities") if has_velocities else None
        self._world.controller.send(now, stamp, message.joint_names, times, positions, velocities)

    def _on_marker(self, _: Any) -> None:
        self._answered("tracker")

    def _on_forecast(self, message: Any) -> None:
        self._show.band = from_cloud(message)[1:]

    def _on_generator(self, status: Any) -> None:
        self._show.has_learned = status.message != "no_skill"
        self._answered("generator")

    def _on_executor(self, status: Any) -> None:
        self._show.executor = status_messages.to_executor_report(status)
        # A result is reported at once, between ticks, and is no answer to this frame.
        if status_messages.tick_of(status) >= self._world.stamp:
            self._answered("executor")

    def _on_diagnostics(self, report: Any) -> None:
        heard = {status.name for status in report.status}
        self._absent = {name for name in self._absent if self.resolve_topic_name(name) not in heard}

    def _answered(self, node: str) -> None:
        self._pacer.hear(node, self._world.stamp)
        self._step_if_ready()

    def _on_timer(self) -> None:
        self._is_due = True
        self._step_if_ready()

    def _step_if_ready(self) -> None:
        if not self._is_due or self._absent or self._pacer.must_wait(self._world.stamp):
            return
        self._is_due = False
        watched = any(publisher.get_subscription_count() for publisher in self._images)
        try:
            images = self._show.step(look=watched)
        except EsgpError as error:
            # The programme cannot go on from here.
            raise SystemExit(f"error: {error}") from error
        self._publish(images)
        if self._world.marker is None:
            self._pacer.excuse("tracker", self._world.stamp)
        if self._settings.supervise:
            self._supervise()

    def _publish(self, images: tuple[Array, Array] | None) -> None:
        stamp, joints = self._world.stamp, self._world.joint_positions
        state = JointState(name=list(joints), position=list(joints.values()))
        offset = round(self._world.controller.settings.clock_offset * messages.NANOSECONDS)
        state.header = messages.to_header(max(stamp + offset, 0))
        self._joints.publish(state)
        self._time.publish(Clock(clock=messages.to_stamp(stamp)))
        headers = [messages.to_header(stamp, frame) for frame in self._frames]
        infos = camera_messages.to_camera_infos(headers[0], self._rig)
        for publisher, info in zip(self._infos, infos, strict=True):
            publisher.publish(info)
        for publisher, header, image in zip(self._images, headers, images or (), strict=False):
            publisher.publish(camera_messages.to_image(header, image))

    def _supervise(self) -> None:
        if self._show.is_over:
            raise SystemExit(0)
        # Once it has been granted, never again: a user's stop must stand.
        refused = self._enabling and self._enabling.done() and not self._enabling.result().success
        must_ask = self._show.awaits_enabling and (self._enabling is None or refused)
        if must_ask and self._enable.service_is_ready():
            self._enabling = self._enable.call_async(SetBool.Request(data=True))


def main() -> int:
    return run_node(Simulator)
