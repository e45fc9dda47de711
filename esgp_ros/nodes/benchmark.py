"""The benchmark node: runs one of the paper's experiments, and plays it for RViz or a plotter."""

import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import islice
from queue import SimpleQueue
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Vector3
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.conversions import messages
from esgp_ros.settings import Settings, setting

_FRAME = "map"
_TOPICS = {
    "truth": "~/truth",
    "forecast": "~/forecast",
    "lower": "~/band/lower",
    "upper": "~/band/upper",
}
_PALE_BLUE = ColorRGBA(r=0.1, g=0.45, b=0.85, a=0.3)
_COLOURS = {
    "truth": ColorRGBA(r=0.5, g=0.5, b=0.5, a=1.0),
    "forecast": ColorRGBA(r=0.1, g=0.45, b=0.85, a=1.0),
    "lower": _PALE_BLUE,
    "upper": _PALE_BLUE,
}
_LINE_WIDTH = 0.015  # metres


@dataclass(frozen=True)
class BenchmarkSettings(Settings):
    task: str = setting("figure8", "mackey-glass, henon, figure8, grasp, vowels or mocap")
    method: str = setting("esgp", "any method of the task's table")
    seed: int = setting(0, "draws the reservoir", minimum=0)
    quick: bool = setting(False, "small sizes, which check the code and not the figures")
    sequences: int = setting(8, "most test sequences to play; all are scored", minimum=1)
    rate: float = setting(30.0, "steps a second; the walks are at 30", minimum=0.01, maximum=1000)
    loop: bool = setting(True, "start again at the end; false exits there")


class Benchmark(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("benchmark", **options)
        settings = self._settings = self.declare(BenchmarkSettings)
        try:
            from esgp_ros.bench.paper.screening import Screening, frames
        except ModuleNotFoundError as error:
            raise EsgpError(
                f"this node needs {error.name}; in the checkout, run: pip install '.[bench]'"
            ) from error
        self._screening = Screening(settings.task, settings.method, settings.seed, settings.quick)
        self._frames_of = frames
        self._curves = {name: self.advertise(JointState, topic) for name, topic in _TOPICS.items()}
        self._markers = self.advertise(MarkerArray, "~/markers")
        self._scores = self.advertise(DiagnosticStatus, "~/scores", qos.latched())
        self._sequence = 0
        # The scores, then each trace, then None; or a failure.
        self._results: SimpleQueue[Any] = SimpleQueue()
        self._show = self._play()
        self.get_logger().info(f"learning {settings.task} with {settings.method}")
        threading.Thread(target=self._work, daemon=True).start()
        # Not `every`, which carries on after an error: a failed experiment must end this.
        self.create_timer(1 / settings.rate, lambda: next(self._show))

    def describe(self) -> tuple[str, dict[str, object]]:
        state = "playing" if self._sequence else "learning"
        return state, {"task": self._settings.task, "sequence": self._sequence}

    def _work(self) -> None:
        try:
            scores, traces = self._screening.run()
            self._results.put(scores)
            for trace in islice(traces, self._settings.sequences):
                self._results.put(trace)
            self._results.put(None)
        except Exception as error:
            self._results.put(error)

    def _play(self) -> Iterator[None]:
        """The whole show, which pauses at each tick."""
        self._publish_scores((yield from self._next_result()))
        traces = []
        while trace := (yield from self._next_result()):
            traces.append(trace)
            yield from self._play_trace(len(traces), trace)
        while self._settings.loop:
            for number, trace in enumerate(traces, start=1):
                yield from self._play_trace(number, trace)
        for output in [*self._curves.values(), self._markers, self._scores]:
            output.wait_for_all_acked(Duration(seconds=5))
        raise SystemExit(0)

    def _next_result(self) -> Generator[None, None, Any]:
        while self._results.empty():
            yield
        result = self._results.get()
        if isinstance(result, Exception):
            raise result
        return result

    def _publish_scores(self, scores: dict[str, float]) -> None:
        summary = ", ".join(f"{metric} {value:.4g}" for metric, value in scores.items())
        name = f"{self._settings.task} {self._settings.method}"
        values = [KeyValue(key=metric, value=repr(value)) for metric, value in scores.items()]
        self._scores.publish(DiagnosticStatus(name=name, message=summary, values=values))
        self.get_logger().info(f"{name}: {summary}")

    def _play_trace(self, number: int, trace: Any) -> Iterator[None]:
        self._sequence = number
        names = list(self._screening.task.channels)
        for frame in self._frames_of(trace):
            header = messages.to_header(self.get_clock().now().nanoseconds, _FRAME)
            for curve, values in frame.values.items():
                state = JointState(header=header, name=names, position=messages.floats(values))
                self._curves[curve].publish(state)
            if self._markers.get_subscription_count():
                drawn = [_marker(header, *each) for each in frame.lines.items() if len(each[1])]
                self._markers.publish(MarkerArray(markers=drawn))
            yield


def _marker(header: Header, curve: str, segments: Array) -> Marker:
    return Marker(
        header=header,
        ns=curve,
        type=Marker.LINE_LIST,
        scale=Vector3(x=_LINE_WIDTH),
        color=_COLOURS[curve],
        points=[messages.to_point(point) for point in segments.reshape(-1, 3)],
    )


def main() -> int:
    return run_node(Benchmark)
