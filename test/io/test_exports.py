import ezc3d
import numpy as np
import pandas as pd
import pytest
from support import poses
from support.exports import EXPORTS

from esgp_ros import EsgpError, Space, read_demonstrations
from esgp_ros.errors import EsgpWarning

pytestmark = pytest.mark.filterwarnings(
    "error::esgp_ros.errors.EsgpWarning", "ignore:.*seems to hold several motions"
)
PLACES = [[0.10, 0.2, 0.3], [0.11, 0.2, 0.3], [0.12, 0.2, 0.3]]


def resaved(text):
    """As a European spreadsheet saves it, with a title typed above."""
    cells = text.replace("\t", ";").replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    return "\ufeffPouring, second day\r\n" + cells


def assert_motion(motion, times, points, tolerance=1e-9):
    np.testing.assert_allclose(motion.times, np.subtract(times, times[0]), atol=1e-6)
    np.testing.assert_allclose(motion.points, points, atol=tolerance)


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_metres_and_the_sensors_own_clock(tmp_path, name):
    select, text = EXPORTS[name]
    for form in [text] if name == "rostopic.csv" else [text, resaved(text)]:
        (tmp_path / name).write_bytes(form.encode())
        (motion,) = read_demonstrations(tmp_path / name, None, select=select)
        turn = [0, 0.6, 0, 0.8] if name in ("motive.csv", "tum.txt") else []
        assert_motion(motion, [0, 0.01, 0.02], [place + turn for place in PLACES])


def test_plotjugglers_header_stamps_are_found_in_any_case(tmp_path):
    (path := tmp_path / "loud.csv").write_text(EXPORTS["plotjuggler.csv"][1].upper())
    assert_motion(read_demonstrations(path, None)[0], [0, 0.01, 0.02], PLACES)


def test_rostopics_rows_from_two_publishers_are_not_mixed(tmp_path):
    rows = "%time,field.name0,field.position0\n1000,elbow,0.1\n2000,finger,0.7\n"
    (path := tmp_path / "joints.csv").write_text(rows)
    with pytest.raises(EsgpError, match="line 3 names other joints"):
        read_demonstrations(path)


VICON = "Objects\n20\n,,Global Angle {}cup:cup\nFrame,Sub Frame,{},TX,TY,TZ\n,,{},mm,mm,mm"
QUALISYS = "NO_OF_FRAMES,21\nFREQUENCY,20\nDATA_INCLUDED,6D\nBODY_NAMES,cup"
MM, BY_COLUMNS = 1000 * poses.PLACES, poses.ROTATIONS.transpose(0, 2, 1).reshape(-1, 9)


@pytest.mark.parametrize(
    ("header", "blocks"),
    [
        (VICON.format("", "RX,RY,RZ", "rad,rad,rad"), (poses.VECTORS, MM)),
        (VICON.format("", "RX,RY,RZ", "deg,deg,deg"), (np.degrees(poses.VECTORS), MM)),
        (VICON.format("(Quaternion) ", "RX,RY,RZ,RW", ",,,"), (poses.QUATERNIONS, MM)),
        (QUALISYS, (MM, np.zeros((21, 4)), BY_COLUMNS)),
    ],
)
def test_the_bodies_of_vicon_tracker_and_qualisys_are_poses(tmp_path, header, blocks):
    rows = np.column_stack([np.arange(1, 22), np.zeros(21), *blocks])
    np.savetxt(path := tmp_path / "cup.csv", rows, "%.12g", ",", header=header, comments="")
    poses.assert_is_the_pose(*read_demonstrations(path, None, select="cup"))


def test_motives_local_coordinates_are_said_to_be_local(tmp_path):
    text = EXPORTS["motive.csv"][1].replace("Millimeters", "Millimeters,Coordinate Space,Local")
    (path := tmp_path / "local.csv").write_text(text)
    with pytest.warns(EsgpWarning, match="coordinates are local"):
        read_demonstrations(path, select="cup")


def write_c3d(path, markers, angles=()):
    """`markers` are each (frames, 3), in metres."""
    content = ezc3d.c3d()
    content["parameters"]["POINT"]["RATE"]["value"] = [100]
    content["parameters"]["POINT"]["UNITS"]["value"] = ["mm"]
    content["parameters"]["POINT"]["LABELS"]["value"] = list(markers)
    places = np.moveaxis(list(markers.values()), 2, 0) * 1000
    content["data"]["points"] = np.concatenate([places, np.ones_like(places[:1])])
    if angles:
        content.add_parameter("POINT", "ANGLES", angles)
    content.write(str(path))
    return path


def test_c3d_markers_are_read_and_a_hidden_frame_is_reported(tmp_path):
    elbow = [[1, 1, 1], [np.nan] * 3, [1, 1, 1]]
    path = write_c3d(tmp_path / "take.c3d", {"cup": PLACES, "elbow": elbow})
    assert_motion(read_demonstrations(path, None, select="cup")[0], [0, 0.01, 0.02], PLACES)
    with pytest.warns(EsgpWarning, match="1 of 3 samples"):
        read_demonstrations(path, select="elbow")


def test_a_c3d_models_angles_are_joints_and_no_markers(tmp_path):
    points = {"cup": PLACES, "Elbow": np.divide(PLACES, 10)}
    path = write_c3d(tmp_path / "take.c3d", points, ["Elbow"])
    assert_motion(read_demonstrations(path, None)[0], [0, 0.01, 0.02], PLACES)
    for columns in ("", "Elbow*=[deg]"):
        (motion,) = read_demonstrations(path, None, select="Elbow", columns=columns)
        assert motion.space == Space.joints(["Elbow.x", "Elbow.y", "Elbow.z"])
        np.testing.assert_allclose(motion.points, np.radians(PLACES) * 100, atol=1e-6)


def test_a_c3d_file_that_was_cut_short_says_so(tmp_path):
    places = np.linspace([0.1, 0.2, 0.3], [0.5, 0.4, 0.1], 200)
    content = write_c3d(path := tmp_path / "take.c3d", {"cup": places}).read_bytes()
    for size in range(2000, 4000, 333):
        path.write_bytes(content[:size])
        with pytest.warns(EsgpWarning, match=r"cut short; \d+ of its 200 frames"):
            (motion,) = read_demonstrations(path, None)
        np.testing.assert_allclose(motion.points, places[: len(motion.points)], atol=1e-6)
    path.write_bytes(content[:100])
    with pytest.raises(EsgpError, match="not a readable C3D file"):
        read_demonstrations(path)


@pytest.fixture
def exports(data_dir):
    return data_dir / "exports"


@pytest.mark.parametrize(
    ("name", "choice"),
    [
        ("motive_1.21.csv", "Rigid Body 1"),
        ("vicon_nexus_markers.csv", "Daphnee:WRIST"),
        ("markers_analogs.c3d", "Daphnee:WRIST"),
        ("markers.trc", "WRIST"),
        ("plotjuggler_turtle.csv", "/turtle2/cmd_vel"),
    ],
)
def test_a_real_export_with_several_tracks_lists_them(exports, name, choice):
    with pytest.raises(EsgpError, match=f"choose with --select: .*{choice}"):
        read_demonstrations(exports / name)


def test_real_motive(exports):
    path = exports / "motive_1.21.csv"
    rows = pd.read_csv(path, skiprows=7, header=None).to_numpy()
    (body,) = read_demonstrations(path, None, select="Rigid Body 1")
    assert_motion(body, rows[:, 1], rows[:, [6, 7, 8, 2, 3, 4, 5]])


def test_a_real_motive_body_starts_where_it_is_first_found(exports):
    path = exports / "motive_1.24_throw.csv"
    rows = pd.read_csv(path, skiprows=7, header=None).to_numpy()[86:]
    with pytest.warns(EsgpWarning, match="86 cut off the ends"):
        (body,) = read_demonstrations(path, None, select="V4Glider")
    assert_motion(body, rows[:, 1], np.c_[rows[:, 6:9] / 1000, rows[:, 2:6]])


def test_real_vicon_and_the_c3d_of_the_same_take(exports):
    path = exports / "vicon_nexus_markers.csv"
    column = path.read_text().splitlines()[2].split(",").index("Daphnee:STER")
    rows = pd.read_csv(path, skiprows=5, header=None).dropna(subset=[0]).to_numpy()
    for file in (path, exports / "markers_analogs.c3d"):
        (motion,) = read_demonstrations(file, None, select="STER")
        assert_motion(motion, rows[:, 0] / 100, rows[:, column : column + 3] / 1000, 1e-6)


def test_real_trc_whose_header_overstates_its_frames(exports):
    rows = pd.read_csv(exports / "markers.trc", skiprows=6, header=None).to_numpy()
    with pytest.warns(EsgpWarning, match=f"promises 652 frames; it has {len(rows)}"):
        (motion,) = read_demonstrations(exports / "markers.trc", None, select="ASISl,ASISr")
    assert_motion(motion, rows[:, 1], rows[:, 2:8] / 1000)


def test_real_tum_rostopic_and_plotjuggler(exports):
    path = exports / "tum_freiburg1_xyz-groundtruth.txt"
    rows = np.loadtxt(path)
    with pytest.warns(EsgpWarning, match="a gap is bridged.* lasts 0.11 s"):
        assert_motion(read_demonstrations(path, None)[0], rows[:, 0], rows[:, 1:])

    path = exports / "rostopic_echo_p_fake_joints.csv"
    rows = pd.read_csv(path)
    with pytest.warns(EsgpWarning, match="2 of 2725 samples are spikes, first at 0 s"):
        (motion,) = read_demonstrations(path, None)
    rows = rows.drop(index=[0, 1411]).reset_index(drop=True)
    assert motion.space.names == tuple(rows.filter(like="name").iloc[0])
    assert_motion(motion, rows["field.header.stamp"] / 1e9, rows.filter(like="position"))

    path = exports / "plotjuggler_turtle.csv"
    rows = pd.read_csv(path, index_col=0).filter(like="turtle2").dropna()
    assert_motion(read_demonstrations(path, None, select="/turtle2/cmd_vel")[0], rows.index, rows)
