"""Small bags, written with no ROS. An entry is (topic, record time in nanoseconds, message)."""

from dataclasses import fields

import numpy as np
from rosbags import rosbag1, rosbag2

from esgp_ros.io.bags.bag import typestore
from esgp_ros.vision.calibration.camera_info import describe_cameras

SECOND = 1_000_000_000
EPOCH = 1_780_000_000_123_456_789
UPRIGHT = (0.0, 0.0, 0.0, 1.0)


class Messages:
    def __init__(self, ros1=False):
        self._ros1 = ros1

    def make(self, kind, *values, **named):
        package, name = kind.split("/")
        return typestore(self._ros1).types[f"{package}/msg/{name}"](*values, **named)

    def header(self, stamp, frame):
        time = self.make("builtin_interfaces/Time", *divmod(int(stamp), SECOND))
        return self.make("std_msgs/Header", *[7] * self._ros1, time, frame)

    def point(self, stamp, values, frame="base"):
        point = self.make("geometry_msgs/Point", *values[:3])
        return self.make("geometry_msgs/PointStamped", self.header(stamp, frame), point)

    def pose(self, stamp, values, frame="base"):
        header = self.header(stamp, frame)
        return self.make("geometry_msgs/PoseStamped", header, self._pose(values))

    def poses(self, stamp, rows, frame="base"):
        poses = [self._pose(row) for row in rows]
        return self.make("geometry_msgs/PoseArray", self.header(stamp, frame), poses)

    def joints(self, stamp, positions):
        values, none = np.array(list(positions.values()), dtype=float), np.zeros(0)
        header = self.header(stamp, "")
        return self.make("sensor_msgs/JointState", header, list(positions), values, none, none)

    def tf(self, stamp, parent, child, values):
        shift = self.make("geometry_msgs/Vector3", *values[:3])
        transform = self.make("geometry_msgs/Transform", shift, self._pose(values).orientation)
        header = self.header(stamp, parent)
        link = self.make("geometry_msgs/TransformStamped", header, child, transform)
        return self.make("tf2_msgs/TFMessage", [link])

    def image(self, stamp, pixels, frame="eye"):
        height, width, _ = pixels.shape
        layout = height, width, "bgr8", 0, 3 * width
        return self.make("sensor_msgs/Image", self.header(stamp, frame), *layout, pixels.ravel())

    def camera_infos(self, rig, frame="eye"):
        names = [each.name for each in fields(typestore(self._ros1).types[_CAMERA_INFO])]
        for info in describe_cameras(*rig.cameras):
            given = {
                name.upper() if name.upper() in names else name: (
                    np.ravel(value).astype(float) if len(name) == 1 else value
                )
                for name, value in info.message_fields().items()
            }
            roi = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            rest = {"header": self.header(0, frame), "binning_x": 0, "binning_y": 0, "roi": roi}
            yield self.make("sensor_msgs/CameraInfo", **(rest | given))

    def _pose(self, values):
        turn = self.make("geometry_msgs/Quaternion", *(list(values[3:]) or UPRIGHT))
        return self.make("geometry_msgs/Pose", self.make("geometry_msgs/Point", *values[:3]), turn)


_CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


def write_bag(path, entries, storage="mcap", compression=None):
    """`storage` is mcap, sqlite3 or ros1; `compression` is None, file, message or storage."""
    store = typestore(storage == "ros1")
    if storage == "ros1":
        path = path.with_suffix(".bag")
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        serialize = store.serialize_cdr
        if compression:
            mode = rosbag2.CompressionMode[compression.upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, record_time, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], int(record_time), serialize(message, kind))
    return path


def stamps(count, rate=20, start=EPOCH):
    return [start + round(step * SECOND / rate) for step in range(count)]


def point_entries(points, topic="/marker", rate=20, ros1=False):
    make = Messages(ros1)
    pairs = zip(stamps(len(points), rate), points, strict=True)
    return [(topic, stamp, make.point(stamp, point)) for stamp, point in pairs]


def stereo_entries(rig, points, frames="marker", ros1=False, stamped=True):
    """What the cameras of a `SyntheticRig` record: `frames` is marker or image_raw."""
    from esgp_ros.sim.stereo_rig import Ball

    make, rng, sides = Messages(ros1), np.random.default_rng(0), ("/left", "/right")
    for side, info in zip(sides, make.camera_infos(rig.cameras), strict=True):
        yield f"{side}/camera_info", EPOCH - 1, info
    for stamp, point in zip(stamps(len(points)), points, strict=True):
        if frames == "marker":
            pixels = rig.project(point[None])
            pair = [make.point(stamp * stamped, [*pixel[0], 0.0], "eye") for pixel in pixels]
        else:
            pair = [make.image(stamp * stamped, view) for view in rig.render([Ball(point)], rng)]
        for side, message in zip(sides, pair, strict=True):
            yield f"{side}/{frames}", stamp, message
