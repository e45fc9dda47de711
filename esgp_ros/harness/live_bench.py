"""`esgp bench live`: latency, dropped frames and memory, with each node in a process of its own.

Latency runs from just before a 320x240 pair is published until its trajectory has been received.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import Path as PathMessage
from tqdm import tqdm

from esgp_ros.arrays import Array
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.errors import EsgpError
from esgp_ros.harness.camera_feed import PERIOD, CameraFeed
from esgp_ros.harness.local_graph import LocalGraph, lossless
from esgp_ros.harness.process import NodeProcess
from esgp_ros.imitation.skill import Skill
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.messages import nanoseconds
from esgp_ros.sim.reaches import ReachStyle
from esgp_ros.sim.stereo_rig import RATE, SyntheticRig

SOAK_FRAMES = 100_000
_TEACHERS = 10
_WARM_UP = 3
_REST_FRAMES = 20
# A trajectory that has not come this many seconds after the last frame counts as dropped.
_GRACE = 10.0


def run(settings: BenchSettings) -> list[Row]:
    """The methods are `latency` and `memory`."""
    parts = {"latency": _measure_latency, "memory": _measure_memory}
    if unknown := sorted(set(settings.methods) - set(parts)):
        raise EsgpError(f"there is no method {unknown[0]!r}; choose from {', '.join(parts)}")
    rng = np.random.default_rng(0)
    reaches = [ReachStyle.random(rng).reach(rng, RATE) for _ in range(_TEACHERS + 3)]
    skill, shown = Skill.learn(reaches[:_TEACHERS], rate=RATE), reaches[_TEACHERS:]
    rig = SyntheticRig.watching(np.vstack(reaches))
    rows = []
    for name in settings.methods or parts:
        with tempfile.TemporaryDirectory() as folder, LocalGraph(Path(folder)) as graph:
            pipeline = _Pipeline(graph, skill, rig, shown, reliable=name == "memory")
            rows += parts[name](pipeline, settings.quick)
    return rows


class _Pipeline:
    """The tracker, the learner and the generator, with reaches to show them."""

    def __init__(
        self, graph: LocalGraph, skill: Skill, rig: SyntheticRig, shown: list[Array], reliable: bool
    ) -> None:
        model = graph.folder / "reach.esgp"
        skill.save(model)
        overrides = lossless("marker") if reliable else {}
        self.nodes = {
            "learner": graph.start("learner", {"model": str(model), **overrides}),
            "generator": graph.start("generator", overrides),
        }
        self.graph = graph
        self._feed = feed = CameraFeed(graph, rig, np.random.default_rng(0), reliable)
        self.nodes["tracker"] = feed.tracker
        self._motions = cycle([list(map(feed.render, points)) for points in shown])
        self._answered_at: dict[int, float] = {}
        graph.probe.create_subscription(PathMessage, "trajectory", self._on_path, qos.reliable())
        graph.wait_for(lambda: "skills" in feed.diagnostics["/generator"], "the skill's handover")
        feed.show_until_heard(shown[0][0])

    def play(self, count: int, each_frame: Callable[[], None]) -> Array:
        """Show reaches in real time. Returns the seconds to each trajectory, NaN if none came."""
        sent_at, due = {}, time.monotonic()
        for pairs in tqdm(islice(self._motions, count), "live", count, leave=False, disable=None):
            self._feed.look_away()
            for number, pair in enumerate(pairs, 1):
                each_frame()
                due += 1 / RATE
                self.graph.spin(due - time.monotonic())
                now = time.monotonic()
                frame = self._feed.send(pair) // PERIOD
                if number >= _WARM_UP:
                    sent_at[frame] = now
        given_up = time.monotonic() + _GRACE
        self.graph.wait_for(
            lambda: frame in self._answered_at or time.monotonic() > given_up, "the last trajectory"
        )
        return np.array([self._answered_at.get(key, np.nan) - sent_at[key] for key in sent_at])

    def rush(self) -> int:
        """Show a reach between two rests as fast as the nodes go, and return its frames."""
        motion = next(self._motions)
        pairs = motion[:1] * _REST_FRAMES + motion + motion[-1:] * _REST_FRAMES
        self._answered_at.clear()
        self._feed.rush(pairs)
        arrival = self._feed.stamp // PERIOD - _REST_FRAMES
        self.graph.wait_for(lambda: max(self._answered_at, default=0) >= arrival, "the generator")
        return len(pairs)

    def _on_path(self, path: Any) -> None:
        self._answered_at[round(nanoseconds(path.header.stamp) / PERIOD)] = time.monotonic()


class _Trainer:
    """Keeps the learner fitting, by switching `latent_input` and training, over and over."""

    def __init__(self, graph: LocalGraph) -> None:
        self.fits = 0
        self._graph = graph
        self._calls = self._each_call()
        self._reply = next(self._calls)

    def keep_busy(self) -> None:
        if self._reply.done():
            self._reply = next(self._calls)

    def _each_call(self) -> Iterator[Any]:
        for latent in cycle((True, False)):
            yield self._graph.set_parameters("learner", latent_input=latent)
            self.fits += 1
            yield (training := self._graph.request("learner/train"))
            if not training.result().success:
                raise EsgpError(training.result().message)


def _measure_latency(pipeline: _Pipeline, quick: bool) -> list[Row]:
    motions = 1 if quick else 30
    rows = _latency_rows("learner idle", pipeline.play(motions, lambda: None))
    trainer = _Trainer(pipeline.graph)
    latencies = pipeline.play(motions, trainer.keep_busy)
    return rows + _latency_rows("learner training", latencies, fits=trainer.fits)


def _latency_rows(case: str, seconds: Array, **notes: float) -> list[Row]:
    answered = 1000 * seconds[np.isfinite(seconds)]
    if not len(answered):
        raise EsgpError("the generator published no trajectory")
    figures = {
        "median_ms": np.median(answered),
        "p99_ms": np.percentile(answered, 99),
        "max_ms": answered.max(),
        "frames": len(seconds),
        "dropped": len(seconds) - len(answered),
        **notes,
    }
    return [Row("live", case, metric, float(value)) for metric, value in figures.items()]


def _measure_memory(pipeline: _Pipeline, quick: bool) -> list[Row]:
    """Growth counts from a tenth of the way in, when the queues have filled."""
    settled: dict[str, float] = {}
    sent, frames = 0, 150 if quick else SOAK_FRAMES
    with tqdm(desc="memory", total=frames, unit="frame", leave=False, disable=None) as progress:
        while sent < frames:
            sent += (count := pipeline.rush())
            progress.update(count)
            if not settled and sent >= frames / 10:
                settled = {name: _resident_mib(node) for name, node in pipeline.nodes.items()}
    rows = []
    for name, node in pipeline.nodes.items():
        last = _resident_mib(node)
        figures = {"frames": float(sent), "resident_mib": last, "growth_mib": last - settled[name]}
        rows += [Row("live memory", name, metric, value) for metric, value in figures.items()]
    return rows


def _resident_mib(node: NodeProcess) -> float:
    pages = int(Path(f"/proc/{node.process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20
