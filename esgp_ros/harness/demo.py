"""The whole node graph on synthetic cameras: five simulated people teach, and a sixth starts."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from nav_msgs.msg import Path as PathMessage
from sensor_msgs.msg import PointCloud2

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.harness.camera_feed import CameraFeed
from esgp_ros.harness.local_graph import LocalGraph, lossless
from esgp_ros.imitation.skill import Skill
from esgp_ros.nodes.conversions import forecast_messages, messages
from esgp_ros.sim.reaches import ReachStyle, with_rests
from esgp_ros.sim.stereo_rig import RATE, SyntheticRig

TEACHERS = 5
REACHES_EACH = 2
WARM_UP = 3
_REST_FRAMES = 20


class DemoResult(NamedTuple):
    demonstrations: list[Array]  # each (n, 3), as tracked and cut
    prefix: Array  # (3, 3), as tracked
    mean: Array  # (m, 3)
    covariance: Array  # (m, 3, 3)
    truth: Array  # (n, 3), from one step after the prefix
    rate: float


def run_demo(folder: Path, seed: int, say: Callable[[str], None]) -> DemoResult:
    rng = np.random.default_rng(seed)
    people = [ReachStyle.random(rng) for _ in range(TEACHERS + 1)]
    lessons = [[one.reach(rng, RATE) for _ in range(REACHES_EACH)] for one in people[:TEACHERS]]
    truth = people[-1].reach(rng, RATE)
    rig = SyntheticRig.watching(np.vstack([truth, *map(np.vstack, lessons)]))
    model = folder / "reach.esgp"
    with LocalGraph(folder) as graph:
        say("Starting the tracker, the learner and the generator.")
        graph.start("learner", {"model": str(model), **lossless("marker")})
        graph.start("generator", lossless("marker"))
        feed = CameraFeed(graph, rig, rng, reliable=True)
        paths = graph.record(PathMessage, "trajectory")
        clouds = graph.record(PointCloud2, "trajectory/uncertainty")
        feed.show_until_heard(truth[0])
        for number, reaches in enumerate(lessons, 1):
            say(f"Simulated demonstrator {number} shows the reach {REACHES_EACH} times.")
            for reach in reaches:
                feed.rush(map(feed.render, with_rests(reach, _REST_FRAMES)))
        reply = graph.call("learner/train")
        if not reply.success:
            raise EsgpError(reply.message)
        say(f"The learner {reply.message}")
        graph.wait_for(lambda: "skills" in feed.diagnostics["/generator"], "the skill's handover")
        say(f"A sixth starts to reach, and the cameras see {WARM_UP} frames of it.")
        feed.rush(map(feed.render, truth[:WARM_UP]))
        graph.wait_for(lambda: paths and clouds, "the forecast")
    return DemoResult(
        [shown.points for shown in Skill.load(model).demonstrations],
        np.array([messages.from_point(message.point) for message in feed.tracked])[-WARM_UP:],
        forecast_messages.from_path(paths[0])[1][:, :3],
        forecast_messages.from_cloud(clouds[0]).covariance,
        truth[WARM_UP:],
        RATE,
    )
