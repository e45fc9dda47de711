"""A probe that plays motions to the learner and the generator, and hears what comes back."""

from support.ros import EPOCH_NS, values

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2
from trajectory_msgs.msg import JointTrajectory

from esgp_ros.nodes.conversions.messages import nanoseconds, to_header, to_point_stamped

PERIOD = 50_000_000


class Player:
    """Publishes points at once, with stamps 20 Hz apart. `build` makes a point's message."""

    def __init__(self, publisher, build=to_point_stamped):
        self.publisher = publisher
        self.build = build
        self.stamp = EPOCH_NS

    def send(self, points, frame="table", period=PERIOD):
        for point in points:
            self.stamp += period
            self.publisher.publish(self.build(to_header(self.stamp, frame), point))
        return self.stamp

    def begin(self, points, **options):
        """Send the start of a new motion, after a gap."""
        self.stamp += 100 * PERIOD
        return self.send(points, **options)


class Outputs:
    """All that a generator publishes."""

    def __init__(self, graph):
        self._graph = graph
        self.paths = graph.record(Path, "trajectory")
        self.clouds = graph.record(PointCloud2, "trajectory/uncertainty")
        self.joints = graph.record(JointTrajectory, "trajectory/joints")
        self.setpoints = graph.record(PoseWithCovarianceStamped, "setpoint")
        self.statuses = graph.record(DiagnosticStatus, "generator/status")
        graph.meet("generator")

    @property
    def status(self):
        return values(self.statuses[-1]) if self.statuses else {}

    def wait_until(self, key, value):
        self._graph.wait_for(lambda: self.status.get(key) == value, f"{key} to be {value}")

    def at(self, stamp, messages):
        """The latest of `messages` that forecasts from the point with this stamp."""

        def matching():
            return [one for one in messages if abs(nanoseconds(one.header.stamp) - stamp) < 1000]

        self._graph.wait_for(matching, "the forecast")
        return matching()[-1]
