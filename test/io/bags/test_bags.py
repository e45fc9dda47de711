import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation
from support.bags import EPOCH, SECOND, Messages, point_entries, stamps, stereo_entries, write_bag

from esgp_ros import EsgpError, Space, read_demonstrations
from esgp_ros.errors import EsgpWarning
from esgp_ros.io.bags.writer import BagWriter
from esgp_ros.sim.stereo_rig import SyntheticRig

pytestmark = pytest.mark.filterwarnings("error::esgp_ros.errors.EsgpWarning")
POINTS = np.linspace([0.5, -0.1, 0.2], [0.55, 0.1, 0.3], 10)
TIMES = np.arange(10) / 20
RIG = SyntheticRig.watching(POINTS)
MAKE = Messages()


@pytest.fixture
def bag(tmp_path):
    return tmp_path / "take"


def read(path, **options):
    (motion,) = read_demonstrations(path, None, **options)
    return motion


def assert_whole(motion, points=POINTS, tolerance=1e-12):
    np.testing.assert_allclose(motion.times, TIMES, atol=1e-12)
    np.testing.assert_allclose(motion.points, points, atol=tolerance)


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        *((storage, how) for storage in ("mcap", "sqlite3") for how in (None, "file", "message")),
        ("mcap", "storage"),
        ("ros1", None),
    ],
)
def test_every_storage_is_read_as_a_folder_as_a_bare_file_and_with_no_metadata(
    bag, storage, compression
):
    path = write_bag(bag, point_entries(POINTS, ros1=storage == "ros1"), storage, compression)
    assert_whole(read(path))
    assert read(path).space == Space.position("base")
    if path.is_dir():
        (path / "metadata.yaml").unlink()
        assert_whole(read(path))
        assert_whole(read(next(path.iterdir())))


@pytest.mark.parametrize(("storage", "suffix"), [("mcap", "mcap"), ("sqlite3", "db3")])
def test_a_split_bag_is_one_recording_and_a_lost_part_is_named(tmp_path, bag, storage, suffix):
    bag.mkdir()
    names = [f"take_{number}.{suffix}" for number in range(11)]
    entries = point_entries(np.r_[POINTS, POINTS[-1:]])
    for name, entry in zip(names, entries, strict=True):
        part = write_bag(tmp_path / name[:-4], [entry], storage)
        shutil.move(next(part.glob(f"*.{suffix}")), bag / name)
    np.testing.assert_allclose(read(bag).points[:10], POINTS)
    stated = {"relative_file_paths": names, "message_count": 11}
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": stated}))
    assert len(read(bag).points) == 11
    (bag / names[4]).unlink()
    with pytest.raises(EsgpError, match=f"it lacks take_4.{suffix}"):
        read(bag)


def test_an_mcap_file_cut_short_by_a_crash_gives_its_whole_chunks(bag):
    blank = np.zeros((400, 500, 3), np.uint8)
    entries = []
    for topic, stamp, message in point_entries(POINTS):
        entries += [(topic, stamp, message), ("/image", stamp, MAKE.image(stamp, blank))]
    file = next(write_bag(bag, entries).glob("*.mcap"))
    (bag / "metadata.yaml").unlink()
    file.write_bytes(file.read_bytes()[:-700_000])
    with pytest.warns(EsgpWarning, match="cut short; 16 whole messages are read"):
        np.testing.assert_allclose(read(bag).points, POINTS[:8])


def test_messages_left_in_sqlites_journal_by_a_crash_are_read(tmp_path, bag):
    file = next(write_bag(bag, point_entries(POINTS), "sqlite3").glob("*.db3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 4").fetchall()
        database.execute("DELETE FROM messages WHERE id > 4")
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(bag, tmp_path / "crashed", ignore=shutil.ignore_patterns("*.yaml"))
    assert_whole(read(tmp_path / "crashed"))


def test_header_stamps_are_used_unless_they_are_all_zero(tmp_path):
    def recorded(name, headers, records):
        rows = zip(headers, records, POINTS, strict=True)
        return write_bag(tmp_path / name, [("/p", r, MAKE.point(h, p)) for h, r, p in rows])

    assert_whole(read(recorded("simulated", stamps(10, start=132 * SECOND), stamps(10, rate=7))))
    assert_whole(read(recorded("from_zero", stamps(10, start=0), stamps(10, rate=7))))
    with pytest.warns(EsgpWarning, match="every header stamp is 0, so record time is used"):
        assert_whole(read(recorded("unstamped", [0] * 10, stamps(10))))
    with pytest.warns(EsgpWarning, match="1 of 10 messages have no stamp"):
        assert len(read(recorded("first_unstamped", [0, *stamps(9)], stamps(10))).times) == 9


def test_several_topics_are_listed_selected_and_joined(bag):
    gripper = [
        ("/joint_states", stamp, MAKE.joints(stamp, {"finger": step / 50}))
        for step, stamp in enumerate(stamps(26, rate=50))
    ]
    entries = point_entries(POINTS, "/a/hand") + point_entries(-POINTS, "/a/elbow") + gripper
    write_bag(bag, sorted(entries, key=lambda entry: entry[1]))
    with pytest.raises(EsgpError, match=r"3 tracks; choose with --select: /a/hand, /a/elbow, /joi"):
        read(bag)
    with pytest.raises(EsgpError, match="no '/knee'; choose with --select"):
        read(bag, select="/knee")
    assert_whole(read(bag, select="elbow"), -POINTS)
    assert_whole(read(bag, select="/a/*"), np.c_[POINTS, -POINTS])
    assert_whole(read(bag, select=["/a/hand", "/joint_states"]), np.c_[POINTS, TIMES])


def test_joints_go_by_name_whatever_their_order_and_publisher(bag):
    entries = []
    for step, (stamp, time) in enumerate(zip(stamps(10), TIMES, strict=True)):
        arm = dict([("shoulder", time), ("elbow", -time)][:: (-1) ** step])
        entries.append(("/joint_states", stamp, MAKE.joints(stamp, arm)))
        if step % 3 == 0:
            entries.append(("/joint_states", stamp, MAKE.joints(stamp, {"finger": 2 * time})))
    motion = read(write_bag(bag, entries))
    assert motion.space == Space.joints(["shoulder", "elbow", "finger"])
    assert_whole(motion, np.c_[TIMES, -TIMES, 2 * TIMES])
    assert_whole(read(bag, select="elbow,shoulder"), np.c_[-TIMES, TIMES])


def test_joint_states_that_cannot_be_joined_are_reported(bag):
    joints = [{"elbow": 0.0}] * 20 + [{"elbow": 0.0, "finger": 1.0}] * 20
    pairs = zip(stamps(40), joints, strict=True)
    write_bag(bag, [("/joint_states", stamp, MAKE.joints(stamp, own)) for stamp, own in pairs])
    with pytest.warns(EsgpWarning, match="15 messages of elbow are left out"):
        read(bag)


@pytest.mark.parametrize(("storage", "suffix"), [("mcap", "mcap"), ("sqlite3", "db3")])
def test_a_crash_just_after_a_split_leaves_an_empty_file(bag, storage, suffix):
    write_bag(bag, point_entries(POINTS), storage)
    (bag / "metadata.yaml").unlink()
    next(bag.iterdir()).rename(bag / f"take_0.{suffix}")
    (bag / f"take_1.{suffix}").touch()
    with pytest.warns(EsgpWarning, match=f"take_1.{suffix} is empty"):
        assert_whole(read(bag), POINTS)


def test_a_pose_array_is_a_set_of_markers(bag):
    rows = zip(stamps(10), POINTS, strict=True)
    write_bag(bag, [("/markers", stamp, MAKE.poses(stamp, [p, -p])) for stamp, p in rows])
    assert_whole(read(bag), np.c_[POINTS, -POINTS])


def test_tf_places_a_frame_or_a_topic_in_any_other_frame(bag):
    turns, tool = Rotation.from_rotvec(np.outer(TIMES, [0.3, -1, 2])), [0.0, 0.1, 0.2]
    camera = Rotation.from_rotvec([1.0, 0.2, 0.0])
    entries = [
        ("/tf_static", EPOCH, MAKE.tf(0, "wrist", "tool", tool)),
        ("/tf_static", EPOCH, MAKE.tf(0, "/base", "camera", [1, 2, 3, *camera.as_quat()])),
    ]
    for stamp, point, turn in zip(stamps(10), POINTS, turns.as_quat(), strict=True):
        entries.append(("/tf", stamp, MAKE.tf(stamp, "base", "wrist", [*point, *turn])))
        entries.append(("/tip", stamp, MAKE.point(stamp, tool, "wrist")))
    write_bag(bag, entries)
    in_base = POINTS + turns.apply(tool)
    assert_whole(read(bag, select="tool"), np.c_[in_base, turns.as_quat()])
    assert_whole(read(bag, select="/tip", frame="base"), in_base)
    seen = read(bag, select="/tf:tool", frame="camera")
    assert seen.space == Space.pose("camera")
    places = camera.inv().apply(in_base - [1, 2, 3])
    expected = (camera.inv() * turns).as_quat()
    assert_whole(seen, np.c_[places, expected * np.sign(expected[0] @ seen.points[0, 3:])])
    with pytest.raises(EsgpError, match="does not link 'tool' to 'moon'; --frame takes base"):
        read(bag, select="tool", frame="moon")


@pytest.mark.parametrize(
    ("frames", "storage", "tolerance"), [("marker", "ros1", 1e-6), ("image_raw", "mcap", 0.01)]
)
def test_a_stereo_pair_is_tracked(bag, frames, storage, tolerance):
    motion = read(write_bag(bag, stereo_entries(RIG, POINTS, frames, storage == "ros1"), storage))
    assert motion.space == Space.position("eye")
    assert_whole(motion, RIG.to_world.inverse().apply(POINTS), tolerance)


def test_the_trackers_parameter_file_calibrates_and_places_a_pair(tmp_path, bag):
    write_bag(bag, list(stereo_entries(RIG, POINTS))[2:])
    left, right = map(str, RIG.cameras.save(tmp_path))
    parameters = {"left_calibration": left, "right_calibration": right, "frame": "world"}
    parameters["transform"] = list(map(float, RIG.to_world.values))
    file = tmp_path / "tracker.yaml"
    file.write_text(yaml.safe_dump({"/**/tracker": {"ros__parameters": parameters}}))
    motion = read(bag, tracker=str(file))
    assert motion.space == Space.position("world")
    assert_whole(motion, POINTS, 1e-6)


def test_a_marker_that_is_in_no_image_is_named(bag):
    write_bag(bag, stereo_entries(RIG, POINTS[:3], "image_raw"))
    with pytest.raises(EsgpError, match="magenta is in none of its 3 frames"):
        read(bag, markers="magenta")


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_bag_of_images_is_streamed(bag, storage):
    make, blank = Messages(storage == "ros1"), np.zeros((600, 600, 3), np.uint8)
    entries = []
    for topic, stamp, message in point_entries(POINTS, ros1=storage == "ros1"):
        entries += [(topic, stamp, message), *[("/image", stamp, make.image(stamp, blank))] * 4]
    path = write_bag(bag, entries, storage)
    tracemalloc.start()
    try:
        assert_whole(read(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40 * blank.size / 4


def test_the_writer_spares_an_old_bag_and_leaves_no_empty_one(tmp_path, bag):
    BagWriter(bag).close()
    assert not bag.exists()
    with pytest.raises(EsgpError, match="exists already"):
        BagWriter(tmp_path)


def test_a_second_topics_faults_are_not_smoothed_over_by_the_join(tmp_path):
    path = np.linspace([0.5, -0.1, 0.2], [0.9, 0.3, 0.3], 51)
    lost = path.copy()
    lost[20] = 0
    hand = point_entries(path, "/hand")
    bag = write_bag(tmp_path / "zeros", hand + point_entries(lost, "/cup")[::2])
    with pytest.warns(EsgpWarning, match="/cup: 1 of 26 samples are zeros"):
        (motion,) = read_demonstrations(bag, select="hand,cup")
    np.testing.assert_allclose(motion.points[:, 3:], path)
    cup = point_entries(path, "/cup")
    bag = write_bag(tmp_path / "gap", hand + cup[:13] + cup[37:])
    with pytest.raises(EsgpError, match=r"gap of 1\.25 s"), pytest.warns(EsgpWarning):
        read_demonstrations(bag, select="hand,cup")
