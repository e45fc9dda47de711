"""Bags that other people recorded, checked against evo, their metadata or a plain decode."""

import sqlite3
import struct
from contextlib import ExitStack, closing

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation
from support.evo_reader import read_with_evo

from esgp_ros import EsgpError, read_demonstrations
from esgp_ros.errors import EsgpWarning
from esgp_ros.io.bags.bag import Bag

pytestmark = pytest.mark.filterwarnings("ignore::esgp_ros.errors.EsgpWarning")
WITHOUT_MOTION = {
    "bagel/db3_zstd": "/rosout",
    "bagel/mcap_zstd": "/rosout",
    "rosbag2/sqlite3_empty": "/rosout",
    **{
        f"rosbag2/{storage}_{name}": topic
        for storage in ("mcap", "sqlite3")
        for name, topic in [
            ("cdr_test", "/array_topic"),
            ("no_metadata", "/chatter"),
            ("service_events", "/test_service1/_service_event"),
            ("split", "HHH"),
            ("talker", "/topic"),
        ]
    },
}


@pytest.fixture
def bags(data_dir):
    return data_dir / "bags"


def decoded(path, topic):
    with AnyReader([path]) as reader:
        connections = [each for each in reader.connections if each.topic == topic]
        for connection, record_time, data in reader.messages(connections):
            yield record_time, reader.deserialize(data, connection.msgtype)


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def assert_motion(motion, times, points):
    times, first = np.unique(times, return_index=True)
    np.testing.assert_allclose(motion.times, times - times[0], atol=1e-6)
    np.testing.assert_allclose(motion.points, np.asarray(points)[first], atol=1e-9)


@pytest.mark.parametrize("name", WITHOUT_MOTION)
def test_a_bag_with_no_motion_is_read_whole_and_refused_with_its_topics(bags, name):
    with pytest.raises(EsgpError, match=f"no trajectory, only .*{WITHOUT_MOTION[name]} \\("):
        read_demonstrations(bags / name)
    if "no_metadata" in name:
        promised = 0
        for part in (bags / "rosbag2/sqlite3_no_metadata").iterdir():
            with closing(sqlite3.connect(f"{part.as_uri()}?immutable=1", uri=True)) as database:
                promised += database.execute("SELECT count(*) FROM messages").fetchone()[0]
    else:
        metadata = yaml.safe_load((bags / name / "metadata.yaml").read_text())
        promised = metadata["rosbag2_bagfile_information"]["message_count"]
    with ExitStack() as resources:
        bag = Bag(bags / name, resources)
        assert sum(1 for _ in bag.stored(bag.topics)) == promised


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("ROS_example.bag", "S-PTAM"),
        ("nav2_turtlebot.mcap", "/odom"),
        ("nav2_turtlebot.mcap", "/amcl_pose"),
    ],
)
def test_poses_are_those_that_evo_reads(bags, name, topic):
    (motion,) = read_demonstrations(bags / "evo" / name, None, select=topic)
    assert_motion(motion, *read_with_evo(bags / "evo" / name, topic))


@pytest.mark.parametrize("name", ["tf_example", "tf_example.bag"])
def test_a_tf_frame_is_the_product_of_its_links(bags, name):
    def links(topic, child):
        for _, message in decoded(bags / "evo/tf_example.bag", topic):
            for link in (each for each in message.transforms if each.child_frame_id == child):
                shift, turn = link.transform.translation, link.transform.rotation
                yield [seconds(link), shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]

    moving = np.array(list(links("/tf", "base_footprint")))
    (fixed,) = links("/tf_static", "base_link")
    turns = Rotation.from_quat(moving[:, 4:])
    places = moving[:, 1:4] + turns.apply(fixed[1:4])
    poses = np.c_[places, (turns * Rotation.from_quat(fixed[4:])).as_quat()]
    (motion,) = read_demonstrations(bags / "evo" / name, None, select="base_link")
    assert motion.space.frame == "odom"
    assert_motion(motion, moving[:, 0], poses)


def test_joints_go_by_their_header_stamps_and_not_the_record_time(bags):
    record_times, states = zip(*decoded(bags / "abitobot_jointstate", "/joint_states"), strict=True)
    assert record_times[0] > 1e18
    assert seconds(states[0]) < 1000
    (motion,) = read_demonstrations(bags / "abitobot_jointstate", None)
    assert list(motion.space.names) == states[0].name
    assert_motion(motion, list(map(seconds, states)), [state.position for state in states])


def test_a_bag_with_no_metadata_and_false_orientations_gives_its_positions(bags):
    path = bags / "plotjuggler/rosbag2_test"
    query = "SELECT data FROM messages JOIN topics t ON t.id = topic_id WHERE name = '/pose'"
    file = (path / "rosbag2_test_0.db3").as_uri()
    with closing(sqlite3.connect(f"{file}?immutable=1", uri=True)) as database:
        messages = [data for (data,) in database.execute(query)]
    times = [np.dot(struct.unpack_from("<iI", data, 4), [1, 1e-9]) for data in messages]
    with pytest.warns(EsgpWarning, match="not unit quaternions"):
        (motion,) = read_demonstrations(path, None)
    assert_motion(motion, times, [struct.unpack("<7d", data[-56:])[:3] for data in messages])
