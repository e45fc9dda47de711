"""The scorer node: records a replayed graph to a bag, scores its forecasts, and exits."""

import json
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Path as PathMessage
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from trajectory_msgs.msg import JointTrajectory

from esgp_ros.errors import EsgpError, needing_file_libraries
from esgp_ros.evaluation.live import LiveScores, Published
from esgp_ros.files import write_atomically
from esgp_ros.geometry.objects import object_topic
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.outliers import OutlierSettings
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.frames import FrameSettings
from esgp_ros.nodes.common.sources import MESSAGES, PartnerSettings, Source, SourceSettings
from esgp_ros.nodes.conversions import forecast_messages, messages
from esgp_ros.settings import Settings, setting

if TYPE_CHECKING:
    from esgp_ros.io.bags.writer import BagWriter

_OUTPUTS = {
    "trajectory": PathMessage,
    "trajectory/uncertainty": PointCloud2,
    "trajectory/joints": JointTrajectory,
    "setpoint": PoseWithCovarianceStamped,
    "generator/status": DiagnosticStatus,
}


@dataclass(frozen=True)
class ScorerSettings(Settings):
    model: str = setting("", "the generator's .esgp file or library folder")
    output: str = setting("", "a new folder for the MCAP bag and scores.json; empty saves nothing")
    max_gap: float = setting(
        OutlierSettings.max_gap, "seconds with no point that end a motion", above=0
    )
    linger: float = setting(
        2.0, "seconds of silence to wait for, once /clock has lost its publisher", minimum=0
    )


class Scorer(EsgpNode):
    def __init__(self, **options: Any) -> None:
        # rclpy destroys a node even if its construction fails.
        self._bag: BagWriter | None = None
        super().__init__("scorer", **options)
        self._settings = self.declare(ScorerSettings)
        self._topic = self.declare(SourceSettings).source
        self.declare(FrameSettings)
        partner = self.declare(PartnerSettings)
        partner.check(self._topic)
        if not self._settings.model:
            raise EsgpError("set the parameter model to the generator's model")
        library = SkillLibrary.load(Path(self._settings.model).expanduser())
        self._scores = LiveScores(library, self._settings.max_gap)
        self._source: Source | None = None
        self._clock_seen = False
        self._folder = Path(self._settings.output).expanduser()
        if self._settings.output:
            with needing_file_libraries():
                from esgp_ros.io.bags import writer
            self._bag = writer.BagWriter(self._folder)
        self._heard_last = time.monotonic()
        for topic, kind in _OUTPUTS.items():
            receive = partial(self._on_output, topic)
            self.listen(kind, topic, receive, qos.reliable(qos.STREAM_DEPTH), watched=False)
        self._only_recorded = dict.fromkeys(map(object_topic, library.objects), PoseStamped)
        if partner.partner:
            self._only_recorded[partner.partner] = MESSAGES[partner.partner]
        self.create_timer(0.1, self._watch, clock=self._steady_clock)

    def describe(self) -> tuple[str, dict[str, object]]:
        return "scoring" if self._source and self._source.space else "waiting", {}

    def destroy_node(self) -> None:
        if self._bag:
            self._bag.close()
        super().destroy_node()

    def _watch(self) -> None:
        if self._source is None:
            # The replay waits for this subscription, so no forecast comes before it can be heard.
            if self.count_publishers(self.resolve_topic_name("trajectory")):
                self._source = Source(self, lambda: self._scores.heard, self._on_point)
                for topic, kind in self._only_recorded.items():
                    self.listen(kind, topic, partial(self._record, topic), watched=False)
        elif self.count_publishers("/clock"):
            self._heard_last, self._clock_seen = time.monotonic(), True
        elif self._clock_seen and time.monotonic() - self._heard_last > self._settings.linger:
            self._report_scores()
            raise SystemExit(0)

    def _on_point(self, message: Any) -> None:
        self._record(self._topic, message)
        self._heard_last = time.monotonic()
        if self._source and (reading := self._source.read(message)):
            reading = reading.matched_to(self._scores.heard)
            self._scores.add_point(reading.time, reading.point)

    def _on_output(self, topic: str, message: Any) -> None:
        self._record(topic, message)
        if self._source is None or topic == "setpoint":
            return
        # A forecast may overtake the point that it was made from.
        self._source.drain()
        if self._source.space is None:
            return
        seconds = self._source.timeline.seconds
        if topic.startswith("trajectory"):
            self._heard_last = time.monotonic()
            _keep(self._scores, seconds(messages.nanoseconds(message.header.stamp)), message)
        elif "skill" in (values := {entry.key: entry.value for entry in message.values}):
            self._scores.skills[seconds(int(values["stamp"]))] = values["skill"]

    def _record(self, topic: str, message: Any) -> None:
        now = self.get_clock().now().nanoseconds
        # Simulated time is zero until the first tick of /clock.
        now = now or (
            messages.nanoseconds(message.header.stamp) if hasattr(message, "header") else 0
        )
        if self._bag and now:
            kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
            self._bag.write(self.resolve_topic_name(topic), kind, now, serialize_message(message))

    def _report_scores(self) -> None:
        motions = list(self._scores.scores())
        scored = [motion for motion in motions if "rmse" in motion]
        for number, motion in enumerate(motions, 1):
            self.get_logger().info(f"motion {number}: {_figures(motion)}")
        if not scored:
            cause = (
                "the generator made no forecast"
                if motions
                else f"no usable point came on {self._topic}"
            )
            raise EsgpError(f"there is nothing to score: {cause}")
        names = [name for name in scored[0] if name not in ("start", "observed")]
        mean = {name: float(np.mean([s[name] for s in scored if name in s])) for name in names}
        self.get_logger().info(f"mean of {len(scored)}: {_figures(mean)}")
        if self._bag:
            text = json.dumps({"mean": mean, "motions": motions}, indent=1)
            write_atomically(self._folder / "scores.json", text.encode())


def _keep(scores: LiveScores, made_at: float, message: Any) -> None:
    has_position = Kind.POSITION in scores.space.kinds
    if isinstance(message, PointCloud2):
        if scores.covariances.wants(made_at):
            covariance = forecast_messages.from_cloud(message).covariance
            scores.covariances.kept.append(Published(made_at, covariance))
    elif isinstance(message, PathMessage) == has_position and scores.means.wants(made_at):
        if has_position:
            mean = forecast_messages.from_path(message)[1]
        else:
            mean = np.array([point.positions for point in message.points])
        scores.means.kept.append(Published(made_at, mean))


def _figures(scores: dict[str, float]) -> str:
    shown = ("rmse", "dtw", "end_error", "orientation_error", "coverage_95")
    return (
        ", ".join(f"{name} {scores[name]:.4g}" for name in shown if name in scores) or "no forecast"
    )


def main() -> int:
    return run_node(Scorer)
