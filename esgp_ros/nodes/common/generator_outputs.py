"""The generator's output topics."""

import time
from collections.abc import Callable

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.timeline import Timeline
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.conversions import forecast_messages
from esgp_ros.nodes.conversions.forecast_markers import no_markers, to_markers
from esgp_ros.nodes.conversions.messages import to_header


class Outputs:
    def __init__(self, node: EsgpNode, timeline: Timeline) -> None:
        self._timeline = timeline
        self._preview_due = 0.0
        self._path = node.advertise(Path, "trajectory")
        self._cloud = node.advertise(PointCloud2, "trajectory/uncertainty")
        self._markers = node.advertise(MarkerArray, "trajectory/markers", qos.reliable(1))
        self._joints = node.advertise(JointTrajectory, "trajectory/joints")
        self._setpoint = node.advertise(PoseWithCovarianceStamped, "setpoint")

    def publish(self, stamped: StampedMotion) -> None:
        header = self._header(stamped)
        if tracks := forecast_messages.tracks(stamped):
            self._path.publish(forecast_messages.to_path(header, tracks[0].times, tracks[0].poses))
            self._cloud.publish(forecast_messages.to_cloud(header, tracks))
        if joints := forecast_messages.to_joint_trajectory(header, stamped):
            self._joints.publish(joints)

    def draw(self, make: Callable[[], StampedMotion | None]) -> None:
        """Samples, previews and markers are costly, so `make` is called only for a subscriber."""
        if self._markers.get_subscription_count():
            stamped = make()
            drawn = to_markers(self._header(stamped), stamped) if stamped else no_markers()
            self._markers.publish(drawn)

    def preview(self, make: Callable[[], StampedMotion | None]) -> None:
        """`draw`, but for a tenth of the node's time at most: a long plan must not starve it."""
        if (began := time.monotonic()) >= self._preview_due:
            self.draw(make)
            self._preview_due = began + 10 * (time.monotonic() - began)

    def send_setpoint(self, stamped: StampedMotion, step: int) -> None:
        if tracks := forecast_messages.tracks(stamped):
            header = self._header(stamped)
            self._setpoint.publish(forecast_messages.to_setpoint(header, tracks[0], step))

    def _header(self, stamped: StampedMotion) -> Header:
        return to_header(self._timeline.stamp(stamped.time), stamped.space.frame)
