"""The points, poses and joints on a topic, as a track."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import angles
from esgp_ros.geometry.space import MAX_CHANNELS, Space
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.recording import Track, check_sample_count, listed, warn
from esgp_ros.live.timeline import NANOSECONDS

JOINT_STATE = "sensor_msgs/msg/JointState"
POINT_STAMPED = "geometry_msgs/msg/PointStamped"
POSE_ARRAY = "geometry_msgs/msg/PoseArray"
# A recorder finds two publishers at slightly different times.
_SPAN_SLACK = NANOSECONDS // 4


def header_stamp(message: Any) -> int:
    return int(message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """ROS 1 allowed a leading slash, which means nothing."""
    return frame_id.lstrip("/")


def position(point: Any) -> list[float]:
    return [point.x, point.y, point.z]


def pose(place: Any, turn: Any) -> list[float]:
    return [place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]


_VALUES: dict[str, Callable[[Any], list[float]]] = {
    POINT_STAMPED: lambda m: position(m.point),
    "geometry_msgs/msg/PoseStamped": lambda m: pose(m.pose.position, m.pose.orientation),
    "geometry_msgs/msg/PoseWithCovarianceStamped": lambda m: pose(
        m.pose.pose.position, m.pose.pose.orientation
    ),
    "nav_msgs/msg/Odometry": lambda m: pose(m.pose.pose.position, m.pose.pose.orientation),
    "geometry_msgs/msg/TransformStamped": lambda m: pose(
        m.transform.translation, m.transform.rotation
    ),
    POSE_ARRAY: lambda m: [value for each in m.poses for value in position(each.position)],
}
TYPES = (*_VALUES, JOINT_STATE)


class StampedRows:
    """Stamped rows of numbers, kept compactly: as lists they would take five times the memory."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._stamps, self._record_times, self._values = array("q"), array("q"), array("d")

    def __len__(self) -> int:
        return len(self._stamps)

    def add(self, stamp: int, record_time: int, values: Sequence[float]) -> None:
        self._stamps.append(stamp)
        self._record_times.append(record_time % 2**63)
        self._values.extend(values if len(values) == self.width else [np.nan] * self.width)

    @property
    def values(self) -> Array:
        return np.array(self._values).reshape(-1, self.width)

    def stamps(self, source: str) -> Array:
        """The header stamps, unless the publisher did not fill them in."""
        stamps = np.array(self._stamps)
        if stamps.any() and (len(stamps) == 1 or np.ptp(stamps) > 0):
            return stamps
        warn(source, f"every header stamp is {stamps[0] / NANOSECONDS:g}, so record time is used")
        return np.array(self._record_times)

    def track(self, space: Space, source: str) -> Track:
        """A stamp of zero among real ones was not filled in. Simulated time may start at zero."""
        track = Track(self.stamps(source), self.values, space)
        unset = track.stamps == 0
        real = track.stamps[~unset]
        if unset[0] and len(real) > 1 and real[0] <= 10 * np.median(np.diff(real)):
            unset[0] = False
        if unset.any() and len(real):
            warn(source, f"{unset.sum()} of {len(unset)} messages have no stamp, and are left out")
            return track.rows(~unset)
        return track


def read_topic(bag: Bag, topic: str) -> Track:
    kind = bag.topics[topic].type
    check_sample_count(bag.topics[topic].messages)
    space = _space(bag, topic)
    samples, frames = StampedRows(len(space.names)), set()
    for stored in bag.stored([topic]):
        message = bag.decode(stored)
        frames.add(frame_name(message.header.frame_id))
        samples.add(header_stamp(message), stored.record_time, _VALUES[kind](message))
    if len(frames) > 1:
        raise EsgpError(f"{topic} mixes the frames {listed(map(repr, sorted(frames)), 5)}")
    return samples.track(replace(space, frame=frames.pop()), f"{bag.path}, {topic}")


def read_joints(bag: Bag, topic: str) -> Track:
    """Joints go by name. An arm and its gripper often share the topic, each with its own joints."""
    check_sample_count(bag.topics[topic].messages)
    groups: dict[tuple[str, ...], StampedRows] = {}
    names: dict[str, None] = {}
    for stored in bag.stored([topic]):
        message = bag.decode(stored)
        if not message.name:
            continue
        values = dict(zip(message.name, message.position.tolist(), strict=False))
        group = tuple(sorted(set(message.name)))
        if group not in groups:
            groups[group] = StampedRows(len(group))
            names |= dict.fromkeys(message.name)
            if max(len(names), len(groups)) > MAX_CHANNELS:
                raise EsgpError(f"{topic} has more than the limit of {MAX_CHANNELS} joints")
        row = [values.get(name, np.nan) for name in group]
        groups[group].add(header_stamp(message), stored.record_time, row)
    if not groups:
        raise EsgpError(f"{topic} names no joint")
    if nameless := bag.topics[topic].messages - sum(map(len, groups.values())):
        warn(bag.path, f"{nameless} messages on {topic} name no joint, and are left out")
    source = f"{bag.path}, {topic}"
    tracks = [samples.track(Space.joints(group), source) for group, samples in groups.items()]
    return _merged(sorted(tracks, key=lambda track: -track.points.size), list(names), source)


def _merged(tracks: Sequence[Track], names: list[str], source: str) -> Track:
    """At the stamps of the first. A joint from another publisher is held beyond its own span."""
    main, *others = tracks
    columns = dict(zip(main.space.names, main.points.T, strict=True))
    for track in others:
        track = track.rows(np.argsort(track.stamps, kind="stable"))
        within = np.clip(track.stamps, main.stamps.min(), main.stamps.max())
        if outside := np.sum(np.abs(track.stamps - within) > _SPAN_SLACK):
            warn(
                source,
                f"{outside} messages of {listed(track.space.names, 3)} are left out: they come "
                f"before or after all those of {listed(main.space.names, 3)}",
            )
        seconds = (main.stamps - track.stamps[0]) / NANOSECONDS
        smooth = angles.unwrapped(track.points, track.space)
        for name, values in zip(track.space.names, smooth.T, strict=True):
            columns.setdefault(name, np.interp(seconds, track.seconds, values))
    points = np.column_stack([columns[name] for name in names])
    return Track(main.stamps, points, Space.joints(names))


def _space(bag: Bag, topic: str) -> Space:
    kind = bag.topics[topic].type
    if kind == POSE_ARRAY:
        count = max(len(bag.decode(stored).poses) for stored in bag.stored([topic]))
        return Space.markers([f"marker{number}" for number in range(count)])
    return Space.position() if kind == POINT_STAMPED else Space.pose()
