import re
import shutil

import numpy as np
import pytest
import yaml
from rosbags.typesys import Stores, get_typestore
from support.robots import UR5E_HOME, ur5e_urdf

from esgp_ros import StereoRig
from esgp_ros.cli.main import main
from esgp_ros.execution.urdf import read_chain
from esgp_ros.geometry.transform import Transform
from esgp_ros.io.bags.writer import BagWriter

CAMERA = Transform.from_values([1.2, -0.3, 0.8, 0.6, 0.7, -0.3, -0.2])
BOARD = ["--board", "9x6", "--square", "0.025"]


def calibrate(capsys, *words):
    code = main(["calibrate", *map(str, words)])
    return code, *capsys.readouterr()


@pytest.fixture
def photographs(data_dir, tmp_path):
    (tmp_path / "pairs").mkdir()
    for path in (data_dir / "stereo/opencv_chessboard").glob("*0[1-6].jpg"):
        shutil.copyfile(path, tmp_path / "pairs" / path.name)
    return tmp_path / "pairs"


def test_real_chessboards_become_ros_files_despite_a_damaged_image(photographs, tmp_path, capsys):
    (photographs / "right06.jpg").write_bytes(b"not an image")
    code, out, err = calibrate(capsys, "cameras", photographs, *BOARD, "-o", tmp_path / "new")
    assert code == 0
    assert "5 of 6 pairs" in out
    assert float(re.search(r"error: (\S+) px", out)[1]) < 0.25
    assert "right06.jpg is not a readable image" in err
    rig = StereoRig.from_files(tmp_path / "new/left.yaml", tmp_path / "new/right.yaml")
    assert rig.baseline == pytest.approx(0.0832, rel=0.01)
    # OpenCV's own calibration of the left camera, from these photographs.
    np.testing.assert_allclose(rig.left.matrix[:2], [[536, 0, 342], [0, 536, 236]], atol=5)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["--square", "25"], "give it in metres"),
        (["--board", "nine"], "such as 9x6"),
        (["--board", "10x7"], "count the inner corners"),
    ],
)
def test_a_wrong_board_is_one_line(photographs, tmp_path, capsys, words, text):
    pair = photographs.glob("*01.jpg")
    code, _, err = calibrate(capsys, "cameras", *pair, *BOARD, *words, "-o", tmp_path / "new")
    assert (code, err.count("\n")) == (1, 1)
    assert text in err
    assert not (tmp_path / "new").exists()


@pytest.fixture
def arm():
    return read_chain(ur5e_urdf(), "base_link", "tool0")


def joints_at(times):
    return UR5E_HOME + 0.5 * np.sin(np.outer(times, [0.7, 0.9, 1.1, 1.3, 1.7, 1.9]))


def marker_at(arm, times):
    marker = (arm.forward(joints_at(times)) @ [0.0, 0.02, 0.1, 1.0])[:, :3]
    return CAMERA.inverse().apply(marker) + np.random.default_rng(0).normal(0, 0.001, marker.shape)


def write_table(arm, folder):
    times, path = np.arange(200) / 20, folder / "wave.csv"
    rows = np.column_stack([joints_at(times)[:, ::-1], times, marker_at(arm, times)])
    header = ",".join([*arm.names[::-1], "time,x,y,z"])
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


def write_bag(arm, folder, frame="eye"):
    """Joints at 50 Hz in the driver's own order, and the marker at 20 Hz, stamped 40 ms late."""
    store, bag = get_typestore(Stores.ROS2_HUMBLE), BagWriter(folder / "wave")

    def write(topic, kind, time, frame_id, *fields):
        stamp = 1_780_000_000_000_000_000 + round(time * 1e9)
        moment = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
        message = store.types[kind](store.types["std_msgs/msg/Header"](moment, frame_id), *fields)
        bag.write(topic, kind, stamp, bytes(store.serialize_cdr(message, kind)))

    times, names, none = np.arange(500) / 50, [*arm.names[::-1], "finger"], np.zeros(0)
    for time, joints in zip(times, joints_at(times), strict=True):
        positions = np.append(joints[::-1], 0.0)
        write("/joint_states", "sensor_msgs/msg/JointState", time, "", names, positions, none, none)
    times = np.arange(190) / 20
    for time, point in zip(times, marker_at(arm, times), strict=True):
        place = store.types["geometry_msgs/msg/Point"](*point)
        write("/head/marker", "geometry_msgs/msg/PointStamped", time + 0.04, frame, place)
    bag.close()
    return folder / "wave"


def calibrate_robot(capsys, recording, *words, tip="tool0"):
    chain = ["--urdf", ur5e_urdf(), "--base", "base_link", "--tip", tip]
    return calibrate(capsys, "robot", recording, *chain, *words)


@pytest.mark.parametrize(("write", "delay"), [(write_table, 0), (write_bag, 40)])
def test_a_marked_hand_gives_the_trackers_parameters(arm, tmp_path, capsys, write, delay):
    code, out, err = calibrate_robot(capsys, write(arm, tmp_path), "-o", tmp_path / "placed.yaml")
    assert (code, err) == (0, "")
    assert float(re.search(r"residual: (\S+) mm", out)[1]) == pytest.approx(3**0.5, abs=0.2)
    assert float(re.search(r"delay: (\S+) ms", out)[1]) == pytest.approx(delay, abs=2)
    written = yaml.safe_load((tmp_path / "placed.yaml").read_text())["/**/tracker"]
    assert written["ros__parameters"]["frame"] == "base_link"
    np.testing.assert_allclose(written["ros__parameters"]["transform"], CAMERA.values, atol=0.001)


def test_a_wrong_tip_is_warned_of(arm, tmp_path, capsys):
    _, _, err = calibrate_robot(capsys, write_table(arm, tmp_path), tip="forearm_link")
    assert "the fit is poor: check --tip" in err


def test_a_marker_that_is_already_placed_is_refused(arm, tmp_path, capsys):
    code, _, err = calibrate_robot(capsys, write_bag(arm, tmp_path, "base_link"))
    assert code == 1
    assert "already in the frame 'base_link'" in err


@pytest.mark.parametrize(
    "tracker",
    [
        "",
        "/**/tracker:\n  ros__parameters:\n    frame: old  # mine\n    markers: [red]\n",
        "tracker:\n  ros__parameters:\n    transform:\n    - 0.0\n    - 1.0\n    markers: [red]\n",
        "/**/tracker: {ros__parameters: {markers: [red]}}\n",
    ],
)
def test_it_changes_its_own_keys_alone(arm, tmp_path, capsys, tracker):
    mine = "# Für den UR5e\n/**/executor:\n  ros__parameters:\n    max_speed: 0.1  # slow\n"
    (path := tmp_path / "robot.yaml").write_text(tracker + mine, encoding="utf-8")
    for _ in range(2):
        assert calibrate_robot(capsys, write_table(arm, tmp_path), "-o", path)[0] == 0
    text = path.read_text(encoding="utf-8")
    [own] = [
        value["ros__parameters"] for key, value in yaml.safe_load(text).items() if "tracker" in key
    ]
    assert mine in text
    assert own["frame"] == "base_link"
    assert own.get("markers") == (["red"] if tracker else None)
    np.testing.assert_allclose(own["transform"], CAMERA.values, atol=0.001)


def test_it_overwrites_neither_its_input_nor_another_kind_of_file(arm, tmp_path, capsys):
    table, notes = write_table(arm, tmp_path), tmp_path / "left.yaml"
    notes.write_text("image_width: 640\n")
    for path, words in ((table, "would overwrite the input"), (notes, "no ROS parameter file")):
        before = path.read_bytes()
        code, _, err = calibrate_robot(capsys, table, "-o", path)
        assert (code, path.read_bytes()) == (1, before)
        assert words in err
