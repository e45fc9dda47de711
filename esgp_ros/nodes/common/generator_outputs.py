"""The generator's output topics."""

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from esgp_ros.live.playback import Plan
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.conversions import forecast_messages
from esgp_ros.nodes.conversions.forecast_markers import no_markers, to_markers
from esgp_ros.nodes.conversions.messages import to_header


class Outputs:
    def __init__(self, node: EsgpNode) -> None:
        self._path = node.advertise(Path, "trajectory")
        self._cloud = node.advertise(PointCloud2, "trajectory/uncertainty")
        self._markers = node.advertise(MarkerArray, "trajectory/markers", qos.reliable(1))
        self._joints = node.advertise(JointTrajectory, "trajectory/joints")
        self._setpoint = node.advertise(PoseWithCovarianceStamped, "setpoint")

    def publish(self, plan: Plan, stamp: int) -> None:
        header = to_header(stamp, plan.space.frame)
        if tracks := forecast_messages.tracks(plan.forecast, plan.space):
            self._path.publish(forecast_messages.to_path(header, tracks[0].times, tracks[0].poses))
            self._cloud.publish(forecast_messages.to_cloud(header, tracks))
        if joints := forecast_messages.to_joint_trajectory(header, plan.forecast, plan.space):
            self._joints.publish(joints)

    def draw(self, plan: Plan | None, stamp: int) -> None:
        if self._markers.get_subscription_count():
            drawn = to_markers(to_header(stamp, plan.space.frame), plan) if plan else no_markers()
            self._markers.publish(drawn)

    def send_setpoint(self, plan: Plan, stamp: int, step: int) -> None:
        if tracks := forecast_messages.tracks(plan.forecast, plan.space):
            header = to_header(stamp, plan.space.frame)
            self._setpoint.publish(forecast_messages.to_setpoint(header, tracks[0], step))
