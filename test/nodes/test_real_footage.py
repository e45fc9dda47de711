"""The main job on real images, through the installed replay, tracker, learner and generator.

Each recording holds one motion, so it is played twice: to teach, and to be forecast. That shows
the graph at work on real input, and says nothing of how well a skill carries over to a new motion.
"""

import csv
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from support.bags import EPOCH, SECOND, Messages, write_bag
from support.needs import need_modules
from support.ros import running_graph
from support.streams import Outputs

# isort: split
from geometry_msgs.msg import PointStamped

from esgp_ros.nodes.conversions.forecast_messages import from_cloud, from_path
from esgp_ros.nodes.conversions.messages import from_point, nanoseconds

need_modules("pooch", "pandas")
from esgp_ros.bench import footage  # noqa: E402

LOSSLESS = ["--params-file", str(Path(__file__).parents[2] / "config/replay.yaml")]


def stereo_bag(path, pairs, delay):
    """A pair is ((stamp, left image), (stamp, right image))."""
    make, sides = Messages(), ("/left", "/right")
    entries = [
        (f"{side}/image_raw", EPOCH + delay + stamp, make.image(EPOCH + delay + stamp, image))
        for pair in pairs
        for side, (stamp, image) in zip(sides, pair, strict=True)
    ]
    return write_bag(path, entries)


def teach_and_forecast(folder, pairs, tracking):
    """The tracked points by their stamps, and the mean and covariance that three of them give."""
    with running_graph(folder) as graph:

        def play(name, pairs, delay):
            bag = stereo_bag(folder / name, pairs, delay)
            playing = {"input": str(bag), "wait_for": "learner,generator", "pause": 0.1}
            replay = graph.start("replay", playing, LOSSLESS, vital=False)
            graph.wait_for(lambda: replay.process.poll() is not None, "the replay to end")
            assert replay.process.returncode == 0

        graph.start("tracker", tracking, LOSSLESS)
        graph.start("learner", {"model": str(folder / "take.esgp")}, LOSSLESS)
        graph.start("generator", {}, LOSSLESS)
        tracked, outputs = graph.record(PointStamped, "marker"), Outputs(graph)
        assert graph.call("learner/start").success
        play("teach", pairs, 0)
        assert graph.call("learner/stop").success
        assert graph.call("learner/train").success
        outputs.wait_until("skills", "take")
        taught = {nanoseconds(own.header.stamp) - EPOCH: from_point(own.point) for own in tracked}

        play("again", pairs[:3], 100 * SECOND)
        graph.wait_for(lambda: len(tracked) == len(taught) + 3, "three more points")

        def latest(messages):
            """The forecast from those, and not from the end of the first showing."""
            again = EPOCH + 99 * SECOND
            graph.wait_for(
                lambda: messages and nanoseconds(messages[-1].header.stamp) > again, "a forecast"
            )
            return messages[-1]

        mean = from_path(latest(outputs.paths))[1][:, :3]
        return taught, mean, from_cloud(latest(outputs.clouds)).covariance


def assert_retraces(taught, mean, covariance):
    path = np.array(list(taught.values()))
    assert np.linalg.norm(mean[-1] - path[-1]) < 0.03
    assert np.quantile(np.linalg.norm(mean[:, None] - path, axis=2).min(axis=0), 0.9) < 0.04
    assert covariance.shape == (len(mean), 3, 3)
    spreads = np.sqrt(np.linalg.eigvalsh(covariance))
    assert 0 < spreads.min() <= spreads.max() < 0.3


def test_real_stereo_pairs_of_a_white_on_black_aruco_board(tmp_path, data_dir):
    folder = data_dir / "footage/caliscope_aruco"
    with (folder / "timestamps.csv").open() as table:
        rows = list(csv.DictReader(table))

    def frames(camera):
        times = [float(row["frame_time"]) for row in rows if row["cam_id"] == camera]
        video = cv2.VideoCapture(str(folder / f"cam_{camera}.mp4"))
        start = float(rows[0]["frame_time"])
        return [(round((time - start) * SECOND), video.read()[1]) for time in times]

    pairs = list(zip(frames("0"), frames("2"), strict=True))
    tracking = {"markers": ["aruco:4"], "left_calibration": str(folder / "stereo.yml")}
    taught, mean, covariance = teach_and_forecast(tmp_path, pairs, tracking)
    assert len(taught) >= 38
    assert_retraces(taught, mean, covariance)


def test_a_real_green_ball_with_a_shifted_copy_of_the_video_as_the_second_view(tmp_path, data_dir):
    shown = list(islice(footage.shifted_pairs("green_in_hand"), 60, 240, 5))
    pairs = [[(number * footage.FRAME_NS, image) for image in views] for number, *views in shown]
    cameras = footage.shifted_rig(shown[0][1])
    left, right = map(str, cameras.save(tmp_path))
    tracking = {"markers": ["green"], "left_calibration": left, "right_calibration": right}
    taught, mean, covariance = teach_and_forecast(tmp_path, pairs, tracking)
    assert len(taught) == len(pairs)
    for number in range(60, 240, 10):
        (label,) = footage.labels("green_in_hand")[number]
        assert label.holds(cameras.project([taught[number * footage.FRAME_NS]])[0][0])
    assert_retraces(taught, mean, covariance)
