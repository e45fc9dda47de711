"""The synthetic cameras as publishers in a local graph, for the demo and the live benchmark."""

import numpy as np
from sensor_msgs.msg import Image

from esgp_ros.arrays import Array
from esgp_ros.nodes import qos
from esgp_ros.nodes.camera_messages import to_image
from esgp_ros.nodes.local_graph import Diagnostics, LocalGraph
from esgp_ros.nodes.messages import NANOSECONDS, to_header
from esgp_ros.sim.stereo_rig import RATE, Ball, SyntheticRig

PERIOD = round(NANOSECONDS / RATE)
FRAME = "table"
IMAGE_TOPICS = ("left/image_raw", "right/image_raw")


def tracker_parameters(graph: LocalGraph, rig: SyntheticRig) -> dict[str, object]:
    """What a tracker needs to know of `rig`, whose calibration this writes to files."""
    left, right = rig.cameras.save(graph.folder)
    return {
        "left_calibration": str(left),
        "right_calibration": str(right),
        "frame": FRAME,
        "transform": list(rig.to_world.values),
    }


class CameraFeed:
    """Stamps count frames, so the feed may run faster or slower than real time."""

    def __init__(self, graph: LocalGraph, rig: SyntheticRig, rng: np.random.Generator) -> None:
        self.stamp = NANOSECONDS
        self._rig = rig
        self._rng = rng
        self._graph = graph
        self._publishers = [
            graph.publisher(Image, topic, profile=qos.reliable(10)) for topic in IMAGE_TOPICS
        ]

    def render(self, point: Array) -> tuple[Array, Array]:
        return self._rig.render([Ball(point)], self._rng)

    def send(self, pair: tuple[Array, Array]) -> int:
        """Publish the next frame, and return its stamp."""
        self.stamp += PERIOD
        for publisher, image in zip(self._publishers, pair, strict=True):
            publisher.publish(to_image(to_header(self.stamp, "left_optical"), image))
        return self.stamp

    def show_until_heard(self, point: Array, diagnostics: Diagnostics, topic: str) -> None:
        """Show a still marker until the learner and the generator both hear of it on `topic`."""
        pair = self.render(point)

        def is_heard() -> bool:
            self.send(pair)
            self._graph.spin(2 / RATE)
            reports = diagnostics["/learner"], diagnostics["/generator"]
            return all(int(report.get(f"received /{topic}", 0)) for report in reports)

        self._graph.wait_for(is_heard, "the nodes to meet")

    def look_away(self) -> None:
        """Let a second pass with no frames, as when the next person steps up."""
        self.stamp += NANOSECONDS
