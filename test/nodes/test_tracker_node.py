import array

import cv2
import numpy as np
import pytest
from support.ros import EPOCH_NS, Diagnostics, running_graph

# isort: split
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped, PoseWithCovarianceStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.camera_messages import to_camera_infos, to_image
from esgp_ros.nodes.conversions.messages import (
    covariance_of,
    from_point,
    nanoseconds,
    to_header,
    to_point_stamped,
)
from esgp_ros.sim.stereo_rig import Ball, SyntheticRig
from esgp_ros.vision.images import decode_image
from esgp_ros.vision.tracking.pairing import SIDES

PATH = np.linspace([0.5, -0.1, 0.2], [0.55, 0.1, 0.3], 8)
RIG = SyntheticRig.watching(PATH)
IN_CAMERA = RIG.to_world.inverse().apply(PATH)
STAMPS = [EPOCH_NS + frame * 50_000_000 for frame in range(len(PATH))]


@pytest.fixture
def graph(tmp_path):
    with running_graph(tmp_path) as running:
        yield running


def file_parameters(graph):
    left, right = RIG.cameras.save(graph.folder)
    return {"left_calibration": str(left), "right_calibration": str(right)}


def pair_of(graph, kind, topic):
    return [graph.publisher(kind, f"{side}/{topic}") for side in SIDES]


def send_pixels(publishers, frames, frame_id="eye"):
    for frame in frames:
        for publisher, pixels in zip(publishers, RIG.project(PATH), strict=True):
            publisher.publish(to_point_stamped(to_header(STAMPS[frame], frame_id), pixels[frame]))


def settle(graph):
    """Two reports from the tracker: by then its side of every connection has been made too."""
    reports = graph.record(DiagnosticArray, "/diagnostics")
    graph.wait_for(lambda: len(reports) > 1, "the tracker's reports")


def test_pixels_become_points_in_the_chosen_frame_whatever_else_arrives(graph):
    placed = {"frame": "world", "transform": list(RIG.to_world.values)}
    graph.start("tracker", {**file_parameters(graph), **placed})
    points = graph.record(PointStamped, "marker")
    poses = graph.record(PoseWithCovarianceStamped, "marker/pose")
    pixels = pair_of(graph, PointStamped, "marker")
    settle(graph)

    send_pixels(pixels, [0, 1, 2, 2])
    pixels[0].publish(to_point_stamped(to_header(STAMPS[3], "eye"), [np.nan, np.inf]))
    send_pixels(pixels, [3], frame_id="another_eye")
    graph.wait_for(lambda: "another_eye" in graph.logs(), "the wrong frame's refusal")
    send_pixels(pixels, range(4, 8))
    graph.wait_for(lambda: len(points) == len(poses) == 7, "the points")

    kept = [0, 1, 2, 4, 5, 6, 7]
    assert [nanoseconds(point.header.stamp) for point in points] == [STAMPS[k] for k in kept]
    assert {point.header.frame_id for point in points} == {"world"}
    np.testing.assert_allclose([from_point(p.point) for p in points], PATH[kept], atol=1e-6)
    least_certain = np.linalg.eigh(covariance_of(poses[-1])[:3, :3])[1][:, -1]
    sight = PATH[-1] - RIG.to_world.translation
    assert abs(least_certain @ sight) > 0.99 * np.linalg.norm(sight)
    assert "repeats the stamp" in graph.logs()
    assert "NaN or infinity" in graph.logs()


def test_images_with_a_late_latched_calibration(graph):
    graph.start("tracker", {"markers": ["green", "blue"]})
    arrays, pictures = (
        graph.record(PoseArray, "markers"),
        graph.record(Image, "tracker/debug_image"),
    )
    cameras, diagnostics = pair_of(graph, Image, "image_raw"), Diagnostics(graph)
    settle(graph)
    blue, rng = Ball(PATH[-1], (200, 70, 20)), np.random.default_rng(0)

    def show(frame):
        views = RIG.render([Ball(PATH[frame]), blue], rng)
        for camera, view in zip(cameras, views, strict=True):
            camera.publish(to_image(to_header(STAMPS[frame], "eye"), view[..., ::-1], "rgb8"))

    show(0)
    graph.wait_for(
        lambda: diagnostics["/tracker"].get("received /right/image_raw") == "1", "the first pair"
    )
    assert diagnostics["/tracker"]["state"] == "waiting for camera_info"
    for side, info in zip(SIDES, to_camera_infos(to_header(0), RIG.cameras), strict=True):
        graph.publisher(CameraInfo, f"{side}/camera_info", 0, qos.latched()).publish(info)
    graph.wait_for(lambda: arrays, "the early pair's markers")
    short = Image(width=320, height=240, step=960, encoding="rgb8", data=array.array("B", [1] * 9))
    cameras[0].publish(short)
    show(1)
    graph.wait_for(lambda: len(arrays) == 2 and pictures, "the next markers, and a picture")

    found = [from_point(pose.position) for pose in arrays[1].poses]
    np.testing.assert_allclose(found, IN_CAMERA[[1, -1]], atol=0.004)
    assert arrays[1].header.frame_id == "eye"
    assert decode_image(pictures[-1]).shape[1] == 640
    assert "does not fit in 9 bytes" in graph.logs()


def test_the_picture_is_sent_before_the_point_that_it_could_overwrite(graph):
    graph.start("tracker", {**file_parameters(graph), "markers": ["green"]})
    # Humble tells no callback when its message was sent, so nothing spins this node.
    listener = rclpy.create_node("listener", context=graph.probe.context)
    topics, sent = {Image: "tracker/debug_image", PointStamped: "marker"}, {}
    subscriptions = [
        listener.create_subscription(kind, topic, lambda _: None, qos.reliable())
        for kind, topic in topics.items()
    ]

    def has_both():
        for own in subscriptions:
            if taken := own.handle.take_message(own.msg_type, False):
                sent[own.msg_type] = taken[1]["source_timestamp"]
        return len(sent) == 2

    cameras = pair_of(graph, Image, "image_raw")
    graph.meet("tracker")
    views = RIG.render([Ball(PATH[0])], np.random.default_rng(0))
    for camera, view in zip(cameras, views, strict=True):
        camera.publish(to_image(to_header(STAMPS[0], "eye"), view))
    graph.wait_for(has_both, "a point and a picture")
    listener.destroy_node()
    assert sent[Image] < sent[PointStamped]


def test_compressed_images_follow_a_remap_of_the_base_topic(graph):
    remaps = [word for side in SIDES for word in ("-r", f"{side}/image_raw:={side}/colour")]
    graph.start("tracker", {**file_parameters(graph), "input": "compressed"}, remaps)
    points = graph.record(PointStamped, "marker")
    cameras = pair_of(graph, CompressedImage, "colour/compressed")
    settle(graph)
    views = RIG.render([Ball(PATH[0])], np.random.default_rng(0))
    for camera, view in zip(cameras, views, strict=True):
        data = array.array("B", cv2.imencode(".jpg", view)[1].tobytes())
        camera.publish(CompressedImage(header=to_header(STAMPS[0]), format="jpeg", data=data))
    graph.wait_for(lambda: points, "the point")
    np.testing.assert_allclose(from_point(points[0].point), IN_CAMERA[0], atol=0.008)


def test_a_missing_calibration_file_is_one_line(graph):
    tracker = graph.start("tracker", {"left_calibration": "nowhere.yaml"}, vital=False)
    assert tracker.process.wait(90) == 1
    assert tracker.output.splitlines() == [
        "error: nowhere.yaml: cannot read the calibration: No such file or directory"
    ]


def test_a_tracker_may_have_objects_alone_to_find(graph):
    placed = {"frame": "world", "transform": list(RIG.to_world.values)}
    wanted = {"markers": "", "objects": ["cup=red", "tray=blue"]}
    graph.start("tracker", file_parameters(graph) | placed | wanted)
    cups, trays = (graph.record(PoseStamped, f"objects/{name}") for name in ("cup", "tray"))
    cameras, heard = pair_of(graph, Image, "image_raw"), Diagnostics(graph)
    settle(graph)
    images = RIG.render([Ball(PATH[0], (30, 30, 200))], np.random.default_rng(0))
    for camera, image in zip(cameras, images, strict=True):
        camera.publish(to_image(to_header(STAMPS[0], "eye"), image))
    graph.wait_for(lambda: cups and "not seen" in heard["/tracker"]["object/tray"], "the cup")
    assert (cups[0].header, trays) == (to_header(STAMPS[0], "world"), [])
    np.testing.assert_allclose(from_point(cups[0].pose.position), PATH[0], atol=0.005)
