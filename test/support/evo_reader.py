"""evo, as an independent reader of bags."""

import tempfile
from unittest import mock

import numpy as np
from rosbags import rosbag1, rosbag2

from support.needs import need_modules

need_modules("evo")
# evo writes its settings to the home folder when it is first imported.
_HOME = tempfile.TemporaryDirectory()
with mock.patch.dict("os.environ", HOME=_HOME.name):
    from evo.tools import file_interface


def read_with_evo(path, topic):
    """Stamps (n,) in seconds, and poses (n, 7) with the quaternion in ROS's order."""
    with (rosbag1 if path.suffix == ".bag" else rosbag2).Reader(path) as reader:
        found = file_interface.read_bag_trajectory(reader, topic)
    turns = np.roll(found.orientations_quat_wxyz, -1, axis=1)
    return found.timestamps, np.hstack([found.positions_xyz, turns])
