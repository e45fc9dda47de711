"""The synthetic cameras as publishers in a local graph, for the demo and the live benchmark."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import Image

from esgp_ros.arrays import Array
from esgp_ros.harness.local_graph import Diagnostics, LocalGraph, lossless
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.camera_messages import to_image
from esgp_ros.nodes.conversions.messages import nanoseconds, to_header
from esgp_ros.sim.stereo_rig import RATE, Ball, SyntheticRig

PERIOD = round(NANOSECONDS / RATE)
Pair = tuple[Array, Array]
_IMAGE_TOPICS = ("left/image_raw", "right/image_raw")
# Fewer than the tracker's queue holds, and more than it would reject in a row.
_FRAMES_IN_FLIGHT = 4


class CameraFeed:
    """Starts a tracker, and shows it a marker. Stamps count frames, so any pace will do.

    `rush` needs a `reliable` feed. Otherwise the tracker listens as it does by default.
    """

    def __init__(
        self, graph: LocalGraph, rig: SyntheticRig, rng: np.random.Generator, reliable: bool
    ) -> None:
        left, right = rig.cameras.save(graph.folder)
        placed = {"frame": "table", "transform": list(rig.to_world.values)}
        calibrated = {"left_calibration": str(left), "right_calibration": str(right)}
        overrides = lossless(*_IMAGE_TOPICS) if reliable else {}
        self.tracker = graph.start("tracker", {**placed, **calibrated, **overrides})
        self.stamp = NANOSECONDS
        self.tracked: deque[PointStamped] = deque(maxlen=100)
        self.diagnostics = Diagnostics(graph)
        self._graph = graph
        self._rig = rig
        self._rng = rng
        graph.probe.create_subscription(PointStamped, "marker", self._on_marker, qos.reliable())
        self._publishers = [
            graph.publisher(Image, topic, profile=qos.reliable(10)) for topic in _IMAGE_TOPICS
        ]

    def render(self, point: Array) -> Pair:
        return self._rig.render([Ball(point)], self._rng)

    def send(self, pair: Pair) -> int:
        """Publish the next frame, and return its stamp."""
        self.stamp += PERIOD
        for publisher, image in zip(self._publishers, pair, strict=True):
            publisher.publish(to_image(to_header(self.stamp, "left_optical"), image))
        return self.stamp

    def look_away(self) -> None:
        """Let a second pass with no frames, as when the next person steps up."""
        self.stamp += NANOSECONDS

    def show_until_heard(self, point: Array) -> None:
        """Show a still marker until the learner and the generator both hear of it."""
        pair = self.render(point)

        def is_heard() -> bool:
            self.send(pair)
            self._graph.spin(2 / RATE)
            reports = self.diagnostics["/learner"], self.diagnostics["/generator"]
            return all(int(report.get("received /marker", 0)) for report in reports)

        self._graph.wait_for(is_heard, "the nodes to meet")

    def rush(self, pairs: Iterable[Pair]) -> None:
        """Send one motion as fast as the tracker takes it, and wait for its last point."""
        self.look_away()
        for number, pair in enumerate(pairs):
            self.send(pair)
            if number >= _FRAMES_IN_FLIGHT:
                self._wait_for(self.stamp - _FRAMES_IN_FLIGHT * PERIOD)
        self._wait_for(self.stamp)

    def _on_marker(self, message: PointStamped) -> None:
        self.tracked.append(message)

    def _wait_for(self, stamp: int) -> None:
        self._graph.wait_for(
            lambda: self.tracked and nanoseconds(self.tracked[-1].header.stamp) >= stamp,
            "the tracker",
        )
