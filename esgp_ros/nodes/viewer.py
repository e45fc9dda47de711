"""The viewer node: starts RViz in the frame of the points, and draws the objects for it.

RViz drops whatever it cannot transform into its fixed frame, and a lab may have no TF at all.
"""

import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from esgp_ros.errors import EsgpError
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.sources import MESSAGES
from esgp_ros.nodes.common.state_topic import StateTopic
from esgp_ros.nodes.conversions import messages
from esgp_ros.settings import Settings, setting

# The image is in the camera's frame, and comes even if the marker is not found.
_FRAMED = {**MESSAGES, "tracker/debug_image": Image}
_PATIENCE_SECONDS, _USUAL_FRAME = 10.0, "base_link"
_GREEN = ColorRGBA(r=0.0, g=0.62, b=0.45, a=1.0)
_SIZE = 0.03  # metres, of an object's ball and of its name


@dataclass(frozen=True)
class ViewerSettings(Settings):
    view: str = setting("", "RViz's configuration file")
    frame: str = setting("", "RViz's fixed frame; empty takes that of the first point or image")


class Viewer(EsgpNode):
    def __init__(self, **options: Any) -> None:
        # rclpy destroys a node even if its construction fails.
        self._rviz: subprocess.Popen[bytes] | None = None
        super().__init__("viewer", **options)
        settings = self.declare(ViewerSettings)
        self._view, self._frame = settings.view, settings.frame
        if not self._view:
            raise EsgpError("set the parameter view to an RViz file, such as config/imitation.rviz")
        if not shutil.which("rviz2"):
            raise EsgpError("rviz2 is not on the PATH; install it, and source ROS 2")
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._inputs = [
            self.listen(kind, topic, self._on_framed, qos.sensor(1), watched=False)
            for topic, kind in _FRAMED.items()
        ]
        self._objects: dict[str, StateTopic] = {}
        self._drawn: dict[str, list[Marker]] = {}
        self._output = self.advertise(MarkerArray, "~/objects")
        self.every(0.1, self._tick, steady=True)
        self.every(1.0, self._find_objects, steady=True)

    def destroy_node(self) -> None:
        if self._rviz:
            self._rviz.terminate()
        super().destroy_node()

    def _on_framed(self, message: Any) -> None:
        self._frame = self._frame or message.header.frame_id

    def _tick(self) -> None:
        if self._rviz is None:
            if self._frame or time.monotonic() > self._deadline:
                self._start_rviz(self._frame or _USUAL_FRAME)
        elif self._rviz.poll() is not None:
            raise SystemExit(0)
        elif self._drawn:
            markers = [marker for own in self._drawn.values() for marker in own]
            self._output.publish(MarkerArray(markers=markers))

    def _start_rviz(self, frame: str) -> None:
        self.get_logger().info(f"starting RViz in the frame {frame!r}")
        command = ["rviz2", "-d", self._view, "-f", frame, "--ros-args"]
        command += ["-r", f"__ns:={self.get_namespace()}"]
        command += ["-r", f"obstacles:={self.resolve_topic_name('obstacles')}"]
        command += ["-p", f"use_sim_time:={self.get_parameter('use_sim_time').value}"]
        self._rviz = subprocess.Popen(command)
        while self._inputs:
            self.destroy_subscription(self._inputs.pop())

    def _find_objects(self) -> None:
        for topic, _ in self.get_topic_names_and_types():
            folder, _, name = topic.rpartition("/")
            if folder == self.resolve_topic_name("objects") and name not in self._objects:
                receive = partial(self._on_object, name)
                self._objects[name] = StateTopic(self, PoseStamped, topic, receive)

    def _on_object(self, name: str, message: Any) -> None:
        place, size = messages.from_point(message.pose.position), Vector3(x=_SIZE, y=_SIZE, z=_SIZE)
        # With no stamp, RViz takes the latest transform.
        header = Header(frame_id=message.header.frame_id)
        marker = partial(Marker, header=header, ns=name, scale=size, color=_GREEN)
        above = messages.to_pose([*place[:2], place[2] + 1.5 * _SIZE])
        self._drawn[name] = [
            marker(id=0, type=Marker.SPHERE, pose=messages.to_pose(place)),
            marker(id=1, type=Marker.TEXT_VIEW_FACING, pose=above, text=name),
        ]


def main() -> int:
    return run_node(Viewer)
