"""The stereo pairs in a bag, and what the tracker makes of them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.geometry.transform import Transform
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.bags.storage import Stored
from esgp_ros.io.bags.topics import POINT_STAMPED, frame_name, header_stamp
from esgp_ros.io.recording import Track, check_sample_count, warn
from esgp_ros.io.tracker_file import TrackerSetup
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.vision.images import decode_image
from esgp_ros.vision.stereo import StereoRig
from esgp_ros.vision.tracker import StereoObservation, StereoTracker
from esgp_ros.vision.tracking.advice import advice

CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
# Each kind of frame, with the topic on which the tracker node takes it.
FRAME_TOPICS = {
    "sensor_msgs/msg/Image": "image_raw",
    "sensor_msgs/msg/CompressedImage": "image_raw/compressed",
    POINT_STAMPED: "marker",
}
_PARTNERS = {"left": "right", "Left": "Right", "cam0": "cam1", "infra1": "infra2"}
_LEFT = re.compile("|".join(_PARTNERS))


class StereoPair(NamedTuple):
    """Topics, left then right. `infos` is empty if the bag has no calibration for them."""

    frames: tuple[str, str]
    infos: tuple[str, ...]


def find_pairs(bag: Bag, calibrated: bool) -> dict[str, StereoPair]:
    """By their left topic. With no camera info, they are a pair only if `calibrated`."""
    types = {name: topic.type for name, topic in bag.topics.items() if topic.messages}
    infos = [name for name, kind in types.items() if kind == CAMERA_INFO]
    pairs = {}
    for left, kind in types.items():
        right = _LEFT.sub(lambda match: _PARTNERS[match[0]], left)
        if kind in FRAME_TOPICS and right != left and types.get(right) == kind:
            own = [_info_of(topic, infos) for topic in (left, right)]
            if all(own) and own[0] != own[1]:
                pairs[left] = StereoPair((left, right), tuple(own))
            elif calibrated:
                pairs[left] = StereoPair((left, right), ())
    return pairs


def _info_of(topic: str, infos: list[str]) -> str:
    """A camera's info lies in the namespace of its images, or in one above."""
    near = [info for info in infos if topic.startswith(info.rpartition("/")[0] + "/")]
    return max(near, key=len, default="")


def frame_stamp(message: Any, stored: Stored) -> int:
    """The record time stands in for a stamp of zero, but for the start of a simulation."""
    stamp = header_stamp(message)
    return stored.record_time if stamp == 0 and stored.record_time > NANOSECONDS else stamp


def track_pair(bag: Bag, pair: StereoPair, setup: TrackerSetup) -> Track:
    """What the live tracker would publish, less what it later finds to be of a look-alike.

    Only one frame is in memory at a time.
    """
    check_sample_count(bag.topics[pair.frames[0]].messages)
    tracker = StereoTracker(_rig(bag, pair, setup), setup.tracker)
    transform = Transform.from_values(setup.transform) if any(setup.transform) else Transform()
    stamps, rows = [], []
    for observation in _observations(bag, pair, tracker):
        seen = [marker.moved(transform) for marker in observation.markers if marker]
        if len(seen) == len(observation.markers):
            stamps.append(observation.stamp)
            rows.append(
                seen[0].pose if len(seen) == 1 else np.hstack([each.point for each in seen])
            )
    if mistaken := sum(stamp <= tracker.mistaken_until for stamp in stamps):
        warn(bag.path, f"the first {mistaken} points are left out: they are of a still look-alike")
        del stamps[:mistaken], rows[:mistaken]
    markers, frames = setup.tracker.markers, bag.topics[pair.frames[0]].messages
    if not rows:
        cure = advice(tracker) or "name its colour or ArUco id with --markers"
        raise EsgpError(f"{' with '.join(markers)} is in none of its {frames} frames; {cure}")
    if len(rows) < frames:
        warn(bag.path, f"{' with '.join(markers)} is tracked in {len(rows)} of {frames} frames")
    camera = setup.camera_frame or frame_name(bag.first(pair.frames[0]).header.frame_id)
    frame = setup.frame if any(setup.transform) else camera
    return Track(np.array(stamps), np.array(rows), _space(rows[0], len(markers), frame))


def _rig(bag: Bag, pair: StereoPair, setup: TrackerSetup) -> StereoRig:
    rectified = setup.rectified or "_rect" in pair.frames[0]
    if setup.left_calibration:
        files = setup.left_calibration, setup.right_calibration or None
        return StereoRig.from_files(*files, rectified=rectified)
    return StereoRig.from_camera_info(*map(bag.first, pair.infos), rectified=rectified)


def _observations(
    bag: Bag, pair: StereoPair, tracker: StereoTracker
) -> Iterator[StereoObservation]:
    faults: Counter[str] = Counter()
    unstamped = 0
    for stored in bag.stored(pair.frames):
        message = bag.decode(stored)
        stamp = frame_stamp(message, stored)
        unstamped += stamp != header_stamp(message)
        try:
            yield from _add(tracker, pair.frames.index(stored.topic), stamp, message)
        except EsgpError as error:
            faults[str(error)] += 1
    if unstamped:
        warn(bag.path, f"{unstamped} frames have a header stamp of 0, so their record time is used")
    if faults and not tracker.counts["pairs"]:
        raise EsgpError(next(iter(faults)))
    if faults:
        warn(bag.path, f"{faults.total()} frames are left out; of the first, {next(iter(faults))}")


def _add(tracker: StereoTracker, side: int, stamp: int, message: Any) -> list[StereoObservation]:
    if hasattr(message, "point"):
        return tracker.add_pixel(side, stamp, (message.point.x, message.point.y))
    return tracker.add_image(side, stamp, decode_image(message))


def _space(row: Array, markers: int, frame: str) -> Space:
    if markers > 1:
        return Space.markers([f"marker{number}" for number in range(markers)], frame)
    return Space.position(frame) if len(row) == 3 else Space.pose(frame)
