"""The `simulator` node: a robot in MuJoCo, its cameras, and the people who teach it."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.obstacles import Cylinder
from esgp_ros.io.replay.flow import undiscovered
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.receipts import Receipts, receipt_of
from esgp_ros.nodes.conversions import camera_messages, messages, motion_messages, status_messages
from esgp_ros.nodes.conversions.forecast_messages import from_cloud
from esgp_ros.sim.catalogue import open_programme
from esgp_ros.sim.controller import ControllerSettings, TrajectoryController
from esgp_ros.sim.pacing import Pacer
from esgp_ros.sim.scenes import RATE
from esgp_ros.sim.settings import SimulatorSettings
from esgp_ros.vision.tracking.pairing import SIDES

_PACED = ("tracker", "generator", "executor")
_SUPERVISED = (*_PACED, "learner")
_TRIGGERS = ("learner/start", "learner/stop", "generator/run")
_RECENT = qos.sensor(16)


class Simulator(EsgpNode):
    def __init__(self, **options: Any) -> None:
        # rclpy also destroys a node whose constructor has failed.
        self._open = ExitStack()
        super().__init__("simulator", **options)
        self._settings = settings = self.declare(SimulatorSettings)
        self._show = open_programme(settings, self.get_logger().info)
        self._open.callback(self._show.close)
        self._world = world = self._show.world
        self._world.controller.settings = self.declare(
            ControllerSettings,
            ["speed_scale"],
            partial(setattr, self._world.controller, "settings"),
        )
        self._rig = self._world.rig
        self._pacer = Pacer(_PACED if settings.supervise else ())
        self._receipts = Receipts(self)
        self._absent = ", ".join(_SUPERVISED) if settings.supervise else ""
        self._has_begun = False
        self._is_due = False
        self._enabling: Any = None
        self._reply: Any = None

        self._time = self.advertise(Clock, "/clock")
        self._joints = self.advertise(JointState, "joint_states")
        self._pose = self.advertise(PoseStamped, "pose")
        self._obstacles = self.advertise(MarkerArray, "obstacles", qos.latched())
        self._shown_obstacles = world.obstacles
        self._images = [self.advertise(Image, f"{eye}/image_raw", qos.reliable(4)) for eye in SIDES]
        self._infos = [self.advertise(CameraInfo, f"{eye}/camera_info") for eye in SIDES]
        self._frames = [f"{eye}_eye_optical" for eye in SIDES]
        urdf = String(data=world.robot.urdf)
        self.advertise(String, "robot_description", qos.latched()).publish(urdf)
        controllers = {"joint_trajectory": world.controller, "gripper_trajectory": world.gripper}
        self._commands = [
            self.listen(JointTrajectory, topic, partial(self._play, own), _RECENT, watched=False)
            for topic, own in controllers.items()
        ]
        for kind, topic, callback in (
            (PointStamped, "marker", self._on_sighting),
            (PointCloud2, "trajectory/uncertainty", self._on_forecast),
            (DiagnosticStatus, "generator/status", self._on_generator),
            (DiagnosticStatus, "executor/status", self._on_executor),
        ):
            self.listen(kind, topic, callback, _RECENT, watched=False)
        # Unlike a marker, this answers every pair of images, whatever is in them.
        self.listen(Image, "tracker/debug_image", self._on_sighting, qos.reliable(1), watched=False)
        self._enable = self.create_client(SetBool, "executor/enable")
        self._triggers = {name: self.create_client(Trigger, name) for name in _TRIGGERS}
        self._timer = self.every(1 / RATE / settings.speed, self._on_timer, steady=True)
        self._awaiting = self.every(0.1, self._await_nodes, steady=True)

    def describe(self) -> tuple[str, Mapping[str, object]]:
        if self._absent or self._show.request:
            return "waiting", {"for": self._absent or self._show.request}
        return self._show.act.value, {"simulated seconds": self._world.seconds}

    def destroy_node(self) -> None:
        self._open.close()
        super().destroy_node()

    def _play(self, controller: TrajectoryController, message: Any) -> None:
        stamp = messages.nanoseconds(message.header.stamp) / NANOSECONDS
        times = motion_messages.point_times(message)
        positions = motion_messages.point_values(message, "positions")
        has_velocities = len(message.points[0].velocities)
        velocities = motion_messages.point_values(message, "velocities") if has_velocities else None
        controller.send(
            self._world.seconds, stamp, message.joint_names, times, positions, velocities
        )

    def _on_sighting(self, message: Any) -> None:
        self._answered("tracker", messages.nanoseconds(message.header.stamp))

    def _on_forecast(self, message: Any) -> None:
        self._show.band = from_cloud(message)[1:]

    def _on_generator(self, status: Any) -> None:
        self._show.has_learned = status.message != "no_skill"
        self._answered("generator", status_messages.tick_of(status))

    def _on_executor(self, status: Any) -> None:
        self._show.executor = status_messages.to_executor_report(status)
        self._answered("executor", status_messages.tick_of(status))

    def _await_nodes(self) -> None:
        """Until each has discovered the others, the first teacher's points would be lost."""
        if not self._absent:
            self._awaiting.cancel()
            return
        self._time.publish(Clock(clock=messages.to_stamp(self._world.stamp)))
        self._receipts.refresh()
        heard = {**self._receipts.latest, "simulator": receipt_of(self, {})}
        silent = [name for name in _SUPERVISED if self.resolve_topic_name(name) not in heard]
        counts = self.count_publishers, self.count_subscribers
        self._absent = ", ".join(silent) or undiscovered(heard, *counts)

    def _answered(self, node: str, frame: int) -> None:
        """An answer with no stamp is to the latest frame."""
        self._pacer.hear(node, frame or self._world.stamp)
        self._step_if_ready()

    def _on_timer(self) -> None:
        if self._is_due:
            self._pace(is_waiting=True)
        self._is_due = True
        self._step_if_ready()

    def _pace(self, is_waiting: bool) -> None:
        """A node that is waited for needs the processor, so then it keeps to real time."""
        speed = min(self._settings.speed, 1.0) if is_waiting else self._settings.speed
        period = round(NANOSECONDS / RATE / speed)
        if abs(period - self._timer.timer_period_ns) > 1:
            self._timer.timer_period_ns = period
            self._timer.reset()

    def _step_if_ready(self) -> None:
        if not self._is_due or self._absent:
            return
        if self._has_begun and self._pacer.must_wait(self._world.stamp):
            return
        if self._show.request and not self._has_been_served(self._show.request):
            return
        self._is_due, self._has_begun = False, True
        self._pace(is_waiting=self._show.is_learning)
        # The executor's status may have overtaken its command.
        for subscription in self._commands:
            self.drain(subscription)
        watched = any(publisher.get_subscription_count() for publisher in self._images)
        try:
            images = self._show.step(look=watched)
        except EsgpError as error:
            # The programme cannot go on from here.
            raise SystemExit(f"error: {error}") from error
        self._publish(images)
        if images is None:
            self._pacer.excuse("tracker", self._world.stamp)
        if self._settings.supervise:
            self._supervise()

    def _has_been_served(self, service: str) -> bool:
        """Time stands still until the reply has come."""
        if self._reply is None and self._triggers[service].service_is_ready():
            self._reply = self._triggers[service].call_async(Trigger.Request())
        if self._reply is None or not self._reply.done():
            return False
        reply, self._reply = self._reply.result(), None
        self._show.answer("" if reply.success else reply.message)
        return True

    def _publish(self, images: tuple[Array, Array] | None) -> None:
        stamp, joints = self._world.stamp, self._world.joint_positions
        # Images go first: they can overwrite unread messages in DDS's shared memory.
        if self._world.has_image:
            self._publish_cameras(stamp, images)
        state = JointState(name=list(joints), position=list(joints.values()))
        offset = round(self._world.controller.settings.clock_offset * NANOSECONDS)
        state.header = messages.to_header(max(stamp + offset, 0))
        self._joints.publish(state)
        header = messages.to_header(stamp, self._world.robot.chain.base)
        self._pose.publish(
            PoseStamped(header=header, pose=messages.to_pose(self._world.tip.values))
        )
        if self._world.obstacles is not self._shown_obstacles:
            self._shown_obstacles = self._world.obstacles
            self._obstacles.publish(_to_markers(header, self._shown_obstacles))
        self._time.publish(Clock(clock=messages.to_stamp(stamp)))

    def _publish_cameras(self, stamp: int, images: tuple[Array, Array] | None) -> None:
        headers = [messages.to_header(stamp, frame) for frame in self._frames]
        infos = camera_messages.to_camera_infos(headers[0], self._rig)
        for publisher, info in zip(self._infos, infos, strict=True):
            publisher.publish(info)
        for publisher, header, image in zip(self._images, headers, images or (), strict=False):
            coded = (image[..., :1], "mono8") if self._world.is_monochrome else (image, "bgr8")
            publisher.publish(camera_messages.to_image(header, *coded))

    def _supervise(self) -> None:
        if self._show.is_over:
            raise SystemExit(0)
        # Once it has been granted, never again: a user's stop must stand.
        refused = self._enabling and self._enabling.done() and not self._enabling.result().success
        must_ask = self._show.awaits_enabling and (self._enabling is None or refused)
        if must_ask and self._enable.service_is_ready():
            self._enabling = self._enable.call_async(SetBool.Request(data=True))


def _to_markers(header: Any, obstacles: tuple[Cylinder, ...]) -> MarkerArray:
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, solid in enumerate(obstacles, 1):
        pose = messages.to_pose(solid.pose.values)
        markers.append(marker := Marker(header=header, id=number, type=Marker.CYLINDER, pose=pose))
        marker.scale.x = marker.scale.y = 2 * solid.radius
        marker.scale.z, marker.color.a = solid.height, 1.0
    return MarkerArray(markers=markers)


def main() -> int:
    return run_node(Simulator)
