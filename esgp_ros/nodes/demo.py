"""The whole node graph on synthetic cameras: five simulated people teach, and a sixth starts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Path as PathMessage
from sensor_msgs.msg import PointCloud2

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.skill import Skill
from esgp_ros.nodes import forecast_messages, messages
from esgp_ros.nodes.camera_feed import IMAGE_TOPICS, PERIOD, CameraFeed, tracker_parameters
from esgp_ros.nodes.local_graph import Diagnostics, LocalGraph, lossless
from esgp_ros.sim.reaches import Demonstrator, with_rests
from esgp_ros.sim.stereo_rig import RATE, SyntheticRig

TEACHERS = 5
REACHES_EACH = 2
WARM_UP = 3
_REST_FRAMES = 20
# Fewer than the tracker's queue holds, and more than it would reject in a row.
_FRAMES_IN_FLIGHT = 4


class Outcome(NamedTuple):
    demonstrations: list[Array]  # each (n, 3), as tracked and cut
    prefix: Array  # (3, 3), as tracked
    mean: Array  # (m, 3)
    covariance: Array  # (m, 3, 3)
    truth: Array  # (n, 3), from one step after the prefix
    rate: float


def run_demo(folder: Path, seed: int, say: Callable[[str], None]) -> Outcome:
    rng = np.random.default_rng(seed)
    people = [Demonstrator.random(rng) for _ in range(TEACHERS + 1)]
    lessons = [[one.reach(rng, RATE) for _ in range(REACHES_EACH)] for one in people[:TEACHERS]]
    truth = people[-1].reach(rng, RATE)
    rig = SyntheticRig.watching(np.vstack([truth, *map(np.vstack, lessons)]))
    model = folder / "reach.esgp"
    with LocalGraph(folder) as graph:
        say("Starting the tracker, the learner and the generator.")
        graph.start("tracker", tracker_parameters(graph, rig) | lossless(*IMAGE_TOPICS))
        graph.start("learner", {"model": str(model), **lossless("marker")})
        graph.start("generator", lossless("marker"))
        feed = CameraFeed(graph, rig, rng)
        tracked = graph.record(PointStamped, "marker")
        paths = graph.record(PathMessage, "trajectory")
        clouds = graph.record(PointCloud2, "trajectory/uncertainty")
        diagnostics = Diagnostics(graph)
        feed.show_until_heard(truth[0], diagnostics, "marker")
        for number, reaches in enumerate(lessons, 1):
            say(f"Simulated demonstrator {number} shows the reach {REACHES_EACH} times.")
            for reach in reaches:
                _show(graph, feed, tracked, with_rests(reach, _REST_FRAMES))
        reply = graph.call("learner/train")
        if not reply.success:
            raise EsgpError(reply.message)
        say(f"The learner {reply.message}")
        graph.wait_for(lambda: "skills" in diagnostics["/generator"], "the skill's handover")
        say(f"A sixth starts to reach, and the cameras see {WARM_UP} frames of it.")
        _show(graph, feed, tracked, truth[:WARM_UP])
        graph.wait_for(lambda: paths and clouds and _seen(tracked) == feed.stamp, "the forecast")
    return Outcome(
        [shown.points for shown in Skill.load(model).demonstrations],
        np.array([messages.from_point(message.point) for message in tracked[-WARM_UP:]]),
        forecast_messages.from_path(paths[0])[1][:, :3],
        forecast_messages.from_cloud(clouds[0]).covariance,
        truth[WARM_UP:],
        RATE,
    )


def _show(graph: LocalGraph, feed: CameraFeed, tracked: list[Any], points: Array) -> None:
    """Send frames as fast as the tracker takes them."""
    feed.look_away()
    for number, point in enumerate(points):
        feed.send(feed.render(point))
        if number >= _FRAMES_IN_FLIGHT:
            graph.wait_for(
                lambda: feed.stamp - _seen(tracked) <= _FRAMES_IN_FLIGHT * PERIOD, "the tracker"
            )


def _seen(tracked: list[Any]) -> int:
    return messages.nanoseconds(tracked[-1].header.stamp) if tracked else 0
