"""The replay node: plays a table or a bag on the graph's input topics, with /clock."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import PointStamped
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from esgp_ros.errors import EsgpError, needing_file_libraries
from esgp_ros.io.folders import find_recordings, is_bag
from esgp_ros.io.replay.flow import Backlog, undiscovered
from esgp_ros.io.replay.player import MOST_CUES_AT_ONCE, Player
from esgp_ros.io.replay.playlist import Cue, Points
from esgp_ros.io.settings import ReadSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.receipts import Receipts
from esgp_ros.nodes.common.sources import MESSAGES
from esgp_ros.nodes.conversions import messages
from esgp_ros.nodes.conversions.cue_messages import cue_messages
from esgp_ros.settings import Settings, setting

if TYPE_CHECKING:
    from esgp_ros.io.replay.cameras import Cameras

_CAMERA_MESSAGES = {
    kind.__name__: kind for kind in (CameraInfo, CompressedImage, Image, PointStamped)
}
_TRACKER_OUTPUTS = ("marker", "marker/pose", "markers")
_IMAGE_QUEUE = 100
_TICK_SECONDS = 0.01
_RECEIPT_SECONDS = 0.1
# Other packages' nodes give no receipt, and learn of a match a little after the publisher does.
_SETTLE_SECONDS = 1.0
_QUIET_WAIT_SECONDS = 10.0


@dataclass(frozen=True)
class ReplaySettings(Settings):
    input: tuple[str, ...] = setting((), "the tables, bags or folders to play, in turn")
    rate: float = setting(1.0, "2 plays twice as fast; the stamps stay as they are", above=0.0)
    cut: bool = setting(False, "cut each recording at its rests, and play the motions alone")
    pause: float = setting(2.0, "seconds of silence after each demonstration", above=0.0)
    loop: bool = setting(False, "start again at the end, with the same stamps")
    cameras: bool = setting(True, "play a bag's stereo pair for a tracker; false tracks it here")
    observed: tuple[str, ...] = setting((), "a partner's markers, to play apart from the robot's")
    channels: tuple[str, ...] = setting((), "a skill's, to find in a table if select is empty")
    wait_for: str = setting("", "nodes that must be listening first, with commas between")


class Replay(EsgpNode):
    def __init__(self, **options: Any) -> None:
        # rclpy destroys a node even if its construction fails.
        self._resources = ExitStack()
        super().__init__("replay", **options)
        self._settings = self.declare(ReplaySettings)
        self._source = self._open(self.declare(ReadSettings), self.declare(CutSettings))
        self._player = Player(self._source, self._settings.pause, self._settings.loop)
        self._clock_output = self.advertise(Clock, "/clock")
        self._outputs = {
            topic: self.advertise(
                kind, topic, qos.reliable(_IMAGE_QUEUE if "image" in topic else qos.STREAM_DEPTH)
            )
            for topic, kind in self._topics().items()
        }
        self._played = 0
        self._receipts = Receipts(self)
        self._backlog: Backlog | None = None  # None until it plays
        self._moved_at = self._unready_at = self._ticked_at = time.monotonic()
        # Not `every`, which carries on after an error: a bag that turns out damaged must end this.
        self.create_timer(_TICK_SECONDS, self._tick, clock=self._steady_clock)
        self.every(_RECEIPT_SECONDS, self._receipts.refresh, steady=True)

    def describe(self) -> tuple[str, dict[str, object]]:
        return "playing" if self._backlog else "waiting", {"messages": self._played}

    def destroy_node(self) -> None:
        self._resources.close()
        super().destroy_node()

    def _open(self, reading: ReadSettings, cutting: CutSettings) -> "Points | Cameras":
        settings = self._settings
        if not settings.input:
            raise EsgpError("there is nothing to play; set the parameter input to a table or a bag")
        paths = find_recordings([Path(name).expanduser() for name in settings.input])
        cameras = None
        if settings.cameras and is_bag(paths[0]):
            with needing_file_libraries():
                from esgp_ros.io.replay.cameras import find_cameras
            cameras = find_cameras(paths, reading, self._resources)
        if cameras and settings.cut:
            raise EsgpError("cameras are played whole; set cameras or cut to false")
        cutting_if_asked = cutting if settings.cut else None
        return cameras or Points(
            paths, reading, cutting_if_asked, settings.pause, settings.channels
        )

    def _tick(self) -> None:
        now = time.monotonic()
        # After a stall, playing goes on from where it was, and does not flood the graph.
        elapsed, self._ticked_at = min(now - self._ticked_at, 10 * _TICK_SECONDS), now
        if self._backlog:
            awaited = self._play(self._backlog, elapsed * self._settings.rate)
        else:
            awaited = self._prepare(now)
        if not awaited:
            self._moved_at = now
        elif now - self._moved_at > _QUIET_WAIT_SECONDS:
            self.complain(f"waiting for {awaited}")

    def _prepare(self, now: float) -> str:
        """Start once the graph is connected. Returns what that waits for."""
        if absent := self._absent():
            self._unready_at = now
            return absent
        self._clock_output.publish(Clock(clock=messages.to_stamp(self._player.clock)))
        if now - self._unready_at > _SETTLE_SECONDS:
            tracked = () if isinstance(self._source, Points) else _TRACKER_OUTPUTS
            topics = {self.resolve_topic_name(topic) for topic in (*self._outputs, *tracked)}
            self._backlog = Backlog(self._receipts.latest, topics)
            self.get_logger().info(f"playing on {', '.join(self._outputs)}")
        return ""

    def _absent(self) -> str:
        """Who has yet to subscribe, or to discover another node, if anyone."""
        matched = {topic: out.get_subscription_count() for topic, out in self._outputs.items()}
        known = {topic: self.count_subscribers(self.resolve_topic_name(topic)) for topic in matched}
        if not any(matched.values()):
            return f"a subscriber on {' or '.join(matched)}"
        if late := [topic for topic in matched if matched[topic] < known[topic]]:
            return f"a subscriber on {late[0]} to match; is its QoS compatible?"
        listening = {
            info.node_name
            for topic in (*MESSAGES, *self._outputs)
            for info in self.get_subscriptions_info_by_topic(self.resolve_topic_name(topic))
        }
        awaited = self._settings.wait_for.replace(",", " ").split()
        if absent := [name for name in awaited if name not in listening] + self._receipts.silent:
            return " and ".join(absent)
        return undiscovered(self._receipts.latest, self.count_publishers, self.count_subscribers)

    def _play(self, backlog: Backlog, seconds: float) -> str:
        """Play as much as the listeners have room for. Returns whom it waits for."""
        room = backlog.room(self._receipts.latest, MOST_CUES_AT_ONCE)
        is_idle = not backlog.waiting(self._receipts.latest)
        cues = [] if self._player.finished else self._player.advance(seconds, room, is_idle)
        self._clock_output.publish(Clock(clock=messages.to_stamp(self._player.clock)))
        for cue in cues:
            for topic, message in self._contents(cue).items():
                self._outputs[topic].publish(message)
                backlog.sent[self._outputs[topic].topic_name] += 1
        self._played += len(cues)
        if room and not self._player.finished:
            return ""
        if waiting := backlog.waiting(self._receipts.latest):
            return "{} to work through {}".format(*max(waiting, key=lambda key: waiting[key]))
        for output in self._outputs.values():
            output.wait_for_all_acked(Duration(seconds=5))
        self.get_logger().info(f"finished after {self._played} messages")
        raise SystemExit(0)

    def _contents(self, cue: Cue) -> dict[str, Any]:
        if isinstance(self._source, Points):
            return cue_messages(cue, self._source.space, self._settings.observed)
        return {cue.topic: cue.content}

    def _topics(self) -> dict[str, type]:
        if not isinstance(self._source, Points):
            types = self._source.types.items()
            return {topic: _CAMERA_MESSAGES[kind.rpartition("/")[2]] for topic, kind in types}
        samples = {cue.topic: cue for cue in self._source}.values()
        return {topic: type(own) for cue in samples for topic, own in self._contents(cue).items()}


def main() -> int:
    return run_node(Replay)
