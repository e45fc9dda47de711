"""The tracker node: two cameras in, the marker's position out."""

from collections import Counter, deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped, PoseWithCovarianceStamped
from rclpy.qos import DurabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import object_topic
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.frames import FrameLookup, FrameSettings
from esgp_ros.nodes.conversions.camera_messages import to_image
from esgp_ros.nodes.conversions.messages import (
    nanoseconds,
    to_header,
    to_point_stamped,
    to_pose,
    to_pose_with_covariance,
)
from esgp_ros.settings import Settings, setting
from esgp_ros.vision.images import decode_image
from esgp_ros.vision.stereo import StereoRig
from esgp_ros.vision.tracker import (
    StereoObservation,
    StereoTracker,
    TrackerSettings,
    make_detectors,
)
from esgp_ros.vision.tracking.advice import advice
from esgp_ros.vision.tracking.debug_image import draw_debug_image
from esgp_ros.vision.tracking.pairing import LEFT, SIDES

IMAGE_QUEUE = 10
# Of both cameras together, kept until the calibration comes.
EARLY_FRAMES = 60


@dataclass(frozen=True)
class CameraSettings(Settings):
    left_calibration: str = setting(
        "", "the left camera's file, or one that describes both; empty listens to camera_info"
    )
    right_calibration: str = setting("", "the right camera's file, or OpenCV's extrinsics")
    rectified: bool = setting(False, "the images or pixels are already rectified")
    input: str = setting(
        "auto",
        "what to listen to: image_raw, image_raw/compressed, or pixels on left/marker and "
        "right/marker; auto is images or pixels, whichever come",
        choices=("auto", "images", "compressed", "pixels"),
    )
    camera_frame: str = setting("", "the left optical frame's name; empty takes the left header's")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.right_calibration and not self.left_calibration:
            raise EsgpError("right_calibration is set, so left_calibration must be too")


class Tracker(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("tracker", **options)
        self._cameras = self.declare(CameraSettings)
        self._settings = self.declare(TrackerSettings)
        make_detectors(self._settings)  # A misnamed marker is told now, not when frames come.
        frame_settings = self.declare(FrameSettings)
        self._frames, self._frame = FrameLookup(self, frame_settings), frame_settings.frame
        self._camera_frame = self._cameras.camera_frame
        self._tracker: StereoTracker | None = None
        self._infos: dict[int, CameraInfo] = {}
        self._calibrated_by: list[CameraInfo] = []
        self._early: deque[tuple[int, Any]] = deque(maxlen=EARLY_FRAMES)
        self._images: dict[int, Array] = {}
        self._checked: Counter[str] = Counter()
        self._kinds_heard: set[type] = set()

        self._marker = self.advertise(PointStamped, "marker", qos.reliable(qos.STREAM_DEPTH))
        self._pose = self.advertise(PoseWithCovarianceStamped, "marker/pose")
        self._markers = self.advertise(PoseArray, "markers")
        self._objects = {
            name: self.advertise(PoseStamped, object_topic(name))
            for name in self._settings.object_markers
        }
        self._debug_image = self.advertise(Image, "~/debug_image", qos.reliable(1))
        self._find_calibration()
        for side in range(len(SIDES)):
            self._listen_to_camera(side)
        self.every(3.0, self._check_progress, steady=True)

    def describe(self) -> tuple[str, dict[str, object]]:
        if self._tracker is None:
            return "waiting for camera_info", {}
        figures: dict[str, object] = {
            "baseline": f"{self._tracker.rig.baseline:.4f}",
            "pixel noise": f"{self._tracker.pixel_noise:.3f}",
            **self._tracker.counts,
        }
        outcomes = dict(zip(self._settings.sought, self._tracker.outcomes, strict=False))
        for name, marker in self._settings.object_markers.items():
            figures[f"object/{name}"] = outcomes.get(marker, "waiting for frames")
        return next(iter(self._tracker.outcomes), "waiting for frames"), figures

    def _find_calibration(self) -> None:
        cameras = self._cameras
        if cameras.left_calibration:
            paths = cameras.left_calibration, cameras.right_calibration or None
            self._calibrate(StereoRig.from_files(*paths, rectified=cameras.rectified))
            return
        for side, name in enumerate(SIDES):
            self.listen(CameraInfo, f"{name}/camera_info", partial(self._on_info, side))
        self._not_latched = set(range(len(SIDES)))
        self.every(0.5, self._fetch_latched_infos, steady=True)

    def _listen_to_camera(self, side: int) -> None:
        wanted, receive = self._cameras.input, partial(self._on_frame, side)
        images = self.resolve_topic_name(f"{SIDES[side]}/image_raw")
        if wanted in ("auto", "images"):
            self.listen(Image, f"{SIDES[side]}/image_raw", receive, qos.sensor(IMAGE_QUEUE))
        if wanted == "compressed":
            # As in image_transport, a remap of the base topic carries over.
            self.listen(CompressedImage, f"{images}/compressed", receive, qos.sensor(IMAGE_QUEUE))
        if wanted in ("auto", "pixels"):
            self.listen(PointStamped, f"{SIDES[side]}/marker", receive)

    def _fetch_latched_infos(self) -> None:
        """Some drivers publish their calibration once, which only a latched subscription hears."""

        def receive(side: int, message: CameraInfo) -> None:
            with self.guard():
                self._on_info(side, message)

        for side in self._not_latched - set(self._infos):
            topic = f"{SIDES[side]}/camera_info"
            offers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            if any(o.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers):
                self.create_subscription(CameraInfo, topic, partial(receive, side), qos.latched())
                self._not_latched.remove(side)

    def _on_info(self, side: int, message: CameraInfo) -> None:
        self.unwatch(f"{SIDES[side]}/camera_info")
        message.header = to_header(0)
        self._infos[side] = message
        infos = [self._infos[side] for side in sorted(self._infos)]
        if len(infos) == len(SIDES) and infos != self._calibrated_by:
            self._calibrate(StereoRig.from_camera_info(*infos, rectified=self._cameras.rectified))
            self._calibrated_by = infos

    def _calibrate(self, rig: StereoRig) -> None:
        self._tracker, self._checked = StereoTracker(rig, self._settings), Counter()
        self.get_logger().info(f"calibrated: the baseline is {1000 * rig.baseline:.1f} mm")
        while self._early:
            with self.guard():
                self._on_frame(*self._early.popleft())

    def _on_frame(self, side: int, message: Any) -> None:
        is_pixel = isinstance(message, PointStamped)
        if type(message) not in self._kinds_heard:
            self._kinds_heard.add(type(message))
            for name in SIDES:
                self.unwatch(f"{name}/image_raw" if is_pixel else f"{name}/marker")
        if self._tracker is None:
            self._early.append((side, message))
            return
        stamp, last_pair = nanoseconds(message.header.stamp), self._tracker.view
        mistaken_until = self._tracker.mistaken_until
        if side == LEFT:
            self._camera_frame = self._cameras.camera_frame or message.header.frame_id
        if is_pixel:
            observations = self._tracker.add_pixel(side, stamp, (message.point.x, message.point.y))
        else:
            self._images[side] = decode_image(message)
            observations = self._tracker.add_image(side, stamp, self._images[side])
        if self._tracker.mistaken_until > mistaken_until:
            self.complain("the points so far were of a still look-alike; now following the marker")
        # The picture goes first: it can overwrite unread points in DDS's shared memory.
        if self._tracker.view is not last_pair:
            with self.guard():
                self._show(self._tracker, stamp, observations[-1] if observations else None)
        for observation in observations:
            self._publish(observation)

    def _publish(self, observation: StereoObservation) -> None:
        transform = self._frames.lookup(self._frame, self._camera_frame, observation.stamp)
        header = to_header(observation.stamp, self._frame or self._camera_frame)
        seen = [marker.moved(transform) for marker in observation.markers if marker]
        if seen and observation.markers[0]:
            first = seen[0]
            self._marker.publish(to_point_stamped(header, first.point))
            self._pose.publish(to_pose_with_covariance(header, first.pose, first.pose_covariance))
        if seen and len(seen) == len(observation.markers):
            poses = [to_pose(marker.pose) for marker in seen]
            self._markers.publish(PoseArray(header=header, poses=poses))
        for name, sighting in observation.objects.items():
            pose = to_pose(sighting.moved(transform).pose)
            self._objects[name].publish(PoseStamped(header=header, pose=pose))

    def _show(
        self, tracker: StereoTracker, stamp: int, observation: StereoObservation | None
    ) -> None:
        if len(self._images) == len(SIDES) and self._debug_image.get_subscription_count():
            images = [self._images[side] for side in sorted(self._images)]
            picture = draw_debug_image(tracker, images, observation)
            self._debug_image.publish(to_image(to_header(stamp, self._camera_frame), picture))

    def _check_progress(self) -> None:
        if len(self._kinds_heard) > 1:
            self.complain("both images and pixels come in; choose one with the parameter input")
            self._kinds_heard.clear()
        if self._tracker:
            if hint := advice(self._tracker, self._checked):
                self.complain(hint)
            self._checked = self._tracker.counts.copy()


def main() -> int:
    return run_node(Tracker)
