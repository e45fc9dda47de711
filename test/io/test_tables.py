import numpy as np
import pytest

from esgp_ros import EsgpError, read_demonstrations
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.io import recording

pytestmark = pytest.mark.filterwarnings("error::esgp_ros.errors.EsgpWarning")

TIMES = np.arange(12) / 20
POINTS = np.column_stack([0.1 + 0.4 * TIMES, TIMES**2 - 0.25, 1.5 - 0.2 * TIMES]).round(4)


def table(header, *columns, separator=",", number="{:.12g}".format):
    rows = zip(*(np.atleast_1d(column) for column in columns), strict=True)
    cells = ([c if isinstance(c, str) else number(c) for c in row] for row in rows)
    return "\n".join([header, *map(separator.join, cells)]) + "\n"


CLEAN = table("time,x,y,z", TIMES, *POINTS.T)
BODY = CLEAN.partition("\n")[2]
EPOCH_NS = [str(1_780_000_000_123_456_789 + 50_000_000 * step) for step in range(12)]


@pytest.fixture
def read(tmp_path):
    def read(text, rate=None, **options):
        path = tmp_path / "motion.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_demonstrations(path, rate, **options)

    return read


UNTIDY = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "joined files with their marks": CLEAN.replace("\n0.3,", "\n\ufefftime,x,y,z\n0.3,"),
    "bars": CLEAN.replace(",", " | "),
    "title full of numbers": "Day,3,Subject,12,Rate,20\n" + CLEAN,
    "commas in the header alone": "# t, x, y, z\n" + BODY.replace(",", " "),
    "axis first": "time (sec.),X Position,y_pos,zpos\n" + BODY,
    "wrapped header": table('t,"x\n(mm)","y\n(mm)","z\n(mm)"', TIMES, *POINTS.T * 1e3),
    "unit after a comma or a dash": table('t,"x, cm",y-cm,z-cm', TIMES, *POINTS.T * 100),
    "header's unit before the title's": "Cup sizes in cm\ntime,x [m],y,z\n" + BODY,
    "index saved twice": table("Unnamed: 0,time,x,y,z", np.arange(12), TIMES, *POINTS.T),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Reach for the cup, take 2\nRate,20\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "case and padding": " Time , X , Y ,\xa0Z \n" + BODY,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "quotes": table('"time","x","y","z"', TIMES, *POINTS.T, number='"{:g}"'.format),
    "quotes and spaces": '"time" "x" "y" "z"\n' + BODY.replace(",", " "),
    "paths": "time,/hand/x,/hand/y,/hand/z\n" + BODY,
    "column order": table("z,time,y,x", POINTS[:, 2], TIMES, POINTS[:, 1], POINTS[:, 0]),
    "index column": table(",time,x,y,z", np.arange(12), TIMES, *POINTS.T),
    "units in brackets": table("t [ms],x (mm),y (mm),z (mm)", TIMES * 1e3, *POINTS.T * 1e3),
    "units as suffixes": table("time_s,x_cm,y_cm,z_cm", TIMES, *POINTS.T * 100),
    "row of units": table("time,x,y,z\ns,mm,mm,mm", TIMES, *POINTS.T * 1e3),
    "epoch seconds": table("stamp,x,y,z", [f"{t + 1.78e9:.2f}" for t in TIMES], *POINTS.T),
    "epoch nanoseconds": table("timestamp,x,y,z", EPOCH_NS, *POINTS.T),
    "nanoseconds from zero": table("time,x,y,z", TIMES * 1e9, *POINTS.T),
    "sec and nanosec": table("sec,nanosec,x,y,z", [132] * 12, TIMES * 1e9, *POINTS.T),
    "record time and header stamp": table(
        "Time,header.seq,header.stamp.secs,header.stamp.nsecs,x,y,z",
        *(3 * TIMES, np.arange(12), [132] * 12, TIMES * 1e9, *POINTS.T),
    ),
    "stamp fields": table("stamp_sec,stamp_nsec,x,y,z", [132] * 12, TIMES * 1e9, *POINTS.T),
    "repeated header": CLEAN.replace("\n0.3,", "\ntime,x,y,z\n0.3,"),
    "dates": table("time,x,y,z", [f"2025-05-09 18:01:{t:05.2f}" for t in TIMES], *POINTS.T),
    "message fields": "time,pose.position.x,pose.position.y,pose.position.z\n" + BODY,
    "ros2 topic echo": table("", ["132"] * 12, (TIMES * 1e9).round(), ["map"] * 12, *POINTS.T),
}


@pytest.mark.parametrize("text", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_table_reads_as_the_clean_one(read, text):
    (motion,) = read(text)
    assert (motion.space.names, motion.space.kinds) == (("x", "y", "z"), (Kind.POSITION,) * 3)
    np.testing.assert_allclose(motion.times, TIMES, atol=1e-12)
    np.testing.assert_allclose(motion.points, POINTS, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (BODY, "taken as time, x, y, z"),
        ("0,1,2,3\n" + BODY, "first row numbers the columns|taken as time"),
        (table("Units,mm\nt,x,y,z", TIMES, *POINTS.T * 1e3), "in mm, as its title says"),
        (table("# reach, in inches\nt,x,y,z", TIMES, *POINTS.T / 0.0254), "in inches"),
        (CLEAN + "Total,3.3,2,-1,17\n", "line 14, 'Total', is left out"),
        (CLEAN + BODY.splitlines()[-1], "1 of 13 samples repeat a time"),
        (CLEAN + "\nExported by a tool\n", "line 15, 'Exported by a tool', is left out"),
        (CLEAN + ",1,2,3\n", "for want of a time: line 14"),
        (table("time,x,y,z,note", TIMES, *POINTS.T, ["ok"] * 12), "left out: note"),
        (table("time,x,y,z", TIMES[::-1], *POINTS[::-1].T), "out of order"),
    ],
)
def test_whatever_is_guessed_or_left_out_is_told(read, text, notice):
    with pytest.warns(EsgpWarning, match=notice):
        (motion,) = read(text)
    np.testing.assert_allclose(motion.points, POINTS)


def test_a_length_in_the_title_leaves_joints_alone(read):
    (motion,) = read("Links in mm\ntime,joint1,joint2,joint3\n" + BODY)
    np.testing.assert_allclose(motion.points, POINTS)


def test_a_sample_that_happens_to_count_is_kept(read):
    with pytest.warns(EsgpWarning, match="taken as time"):
        (motion,) = read(table("", TIMES, *(POINTS - POINTS[0] + [1, 2, 3]).T))
    np.testing.assert_array_equal(motion.points[0], [1, 2, 3])


@pytest.mark.parametrize("name", ["trial_id", "Demo No.", "episode_index", "take"])
def test_the_demonstration_column_has_several_names(read, name):
    motions = read(table(f"{name},time,x,y,z", ["1"] * 5 + ["1.0"] + ["2"] * 6, TIMES, *POINTS.T))
    assert [motion.points.shape for motion in motions] == [(6, 3), (6, 3)]


def test_a_missing_value_is_bridged_and_reported(read):
    holed = POINTS.copy()
    holed[5, 0] = np.nan
    with pytest.warns(EsgpWarning, match="1 of 12 samples .* in x, first at 0.25 s: 1 bridged"):
        (motion,) = read(table("time,x,y,z", TIMES, *holed.T), 20)
    np.testing.assert_allclose(motion.points, POINTS, atol=3e-3)


def test_a_long_gap_is_reported(read):
    with pytest.warns(EsgpWarning, match="a gap is bridged.* lasts 1.05 s, from 0.25 s"):
        read(table("time,x,y,z", TIMES + (TIMES > 0.26), *POINTS.T))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("time,x,y,z\n", "no numbers below 'time,x,y,z'"),
        (b"PK\x03\x04\x14\0\0\0", "nor UTF-8 text; save it as CSV"),
        (CLEAN.encode("utf-16"), "nor UTF-8 text; save it as CSV"),
        (
            table("time,x,y,z,note", TIMES, *POINTS.T, ["", "", '"slipped', *[""] * 9]),
            "line 4 has a stray quote",
        ),
        (CLEAN.replace("0.12,", "#DIV/0!,"), "line 3, column 2: '#DIV/0!' is not a plain number"),
        (CLEAN.replace("z\n0,", "z\n#REF!,"), "line 2, column 1: '#REF!' is not a plain number"),
        (table("time,x,y,z", 45786 + np.arange(12) / 86400, *POINTS.T), "time \\[days\\]"),
        ("time,x\n09/05/2025 18:01:10,1\n", "is not a time like 2025-05-09 18:01:10.25"),
        (CLEAN.replace("0.12,", "inf,"), "line 3, column 2: 'inf' is not finite"),
        (CLEAN.replace("0.12,", "3.4e38,"), "x is 3.4e\\+38 at sample 2, over the limit"),
        (CLEAN.replace("0.12,", '"1,100",'), "'1,100' is ambiguous"),
        (CLEAN.replace("0.12,", "0,12,"), "line 3 has 5 cells"),
        (CLEAN + BODY, "time goes back .* add a demo column or use --cut"),
        (table("x,y,z", *POINTS.T), "no clock.*--input-rate"),
        (table("time,x,y,z", TIMES * 1e3, *POINTS.T), "rises by 50 a row.*time \\[ms\\]"),
        ("time,elbow [°]\n0,90\n".encode("cp1252"), "unit of 'elbow' is unreadable"),
        (table("t,x,y,z", TIMES, ["5 mm"] * 12, TIMES, TIMES), "'5 mm' is not a plain number"),
        ("time,x,x,z\n" + BODY, "several columns named 'x'"),
        ("time,x [furlong],y,z\n" + BODY, "positions are in 'furlong'"),
    ],
)
def test_a_bad_or_ambiguous_table_gets_one_line_with_the_cause(read, text, cause):
    with pytest.raises(EsgpError, match=f"motion.csv: .*{cause}") as error:
        read(text)
    assert "\n" not in str(error.value)


def test_options_say_what_the_file_does_not(read):
    (motion,) = read(table("x,y,z", *POINTS.T * 1e3), input_rate=20, units="mm", frame="table")
    assert motion.space == Space.position("table")
    np.testing.assert_allclose(np.c_[motion.times, motion.points], np.c_[TIMES, POINTS])
    with pytest.raises(EsgpError, match="no option 'unit'"):
        read(CLEAN, unit="mm")


def test_demonstrations_go_by_their_label_however_it_is_typed(read):
    labels = ["Café", "cafe\u0301", "CAFÉ.", "", "", "", "", "mean", "", "", "mean", "mean"]
    first, second = read(table("demo,time,x,y,z", labels, TIMES, *POINTS.T))
    assert [first.name[-5:], second.name[-5:]] == ["#Café", "#mean"]
    np.testing.assert_allclose(np.vstack([first.points, second.points]), POINTS)
    assert second.times[0] == 0


def test_columns_make_poses_markers_and_joints(read):
    turn = np.tile([0.8, 0.0, 0.6, 0.0], (12, 1))
    (pose,) = read(table("t,w,qx,qy,qz,x,y,z,gripper", TIMES, *turn.T, *POINTS.T, TIMES))
    assert pose.space == Space.pose(extras=["gripper"])
    np.testing.assert_allclose(pose.points[1], [*POINTS[1], 0.0, 0.6, 0.0, 0.8, 0.05])

    two = table("t,elbow_x,elbow_y,elbow_z,hand.x,hand.y,hand.z", TIMES, *POINTS.T, *-POINTS.T)
    assert read(two)[0].space == Space.markers(["elbow", "hand"])
    np.testing.assert_allclose(read(two, select="hand")[0].points, -POINTS)
    with pytest.raises(EsgpError, match="no 'knee'; --select takes elbow, hand"):
        read(two, select="knee")

    (arm,) = read(table("t,Shoulder [deg],Elbow [deg]", TIMES, TIMES * 180, TIMES))
    assert arm.space == Space.joints(["Shoulder", "Elbow"])
    np.testing.assert_allclose(arm.points[:, 0], TIMES * np.pi)


def test_a_gripper_may_be_true_or_false(read):
    (motion,) = read(table("t,x,y,z,gripper_shut", TIMES, *POINTS.T, ["False", "True"] * 6))
    np.testing.assert_array_equal(motion.points[:, 3], [0, 1] * 6)


def test_fast_input_is_resampled_without_aliasing(read):
    times = np.arange(1001) / 500
    # Taking every 25th sample would turn this 41 Hz shake into a 1 Hz sway of the same size.
    shaken = times + 0.01 * np.sin(2 * np.pi * 41 * times)
    (motion,) = read(table("time,x", times, shaken), 20)
    np.testing.assert_allclose(motion.times, np.arange(41) / 20)
    assert np.abs(motion.points[:-1, 0] - motion.times[:-1]).max() < 2e-4


def test_several_motions_get_a_hint_and_can_be_cut(read):
    out = np.r_[np.zeros(40), np.linspace(0, 0.3, 30), np.full(40, 0.3)]
    x = np.r_[out, out[::-1]]
    text = table("time,x,y,z", np.arange(len(x)) / 20, x, 0 * x, 0 * x)
    with pytest.warns(EsgpWarning, match="several motions; --cut"):
        assert len(read(text)) == 1
    there, back = read(text, cut=True, skip_returns=False)
    np.testing.assert_allclose(there.points[[0, -1], 0], [0, 0.3])
    np.testing.assert_allclose(back.points[[0, -1], 0], [0.3, 0])
    assert len(read(text, cut=True)) == 1
    with pytest.raises(EsgpError, match="nothing in it moves by 1 m"):
        read(text, cut=True, min_travel=1.0)


def test_a_folder_is_read_in_natural_order_without_its_notes(tmp_path):
    (tmp_path / "day2").mkdir()
    for name in ("take10.csv", "take2.CSV", "day2/take1.tsv"):
        (tmp_path / name).write_text(CLEAN)
    for name in ("README.txt", ".hidden.csv", "photo.png"):
        (tmp_path / name).write_text("words")
    names = [motion.name.removeprefix(f"{tmp_path}/") for motion in read_demonstrations(tmp_path)]
    assert names == ["day2/take1.tsv", "take2.CSV", "take10.csv"]
    with pytest.raises(EsgpError, match=r"absent\.csv does not exist"):
        read_demonstrations(tmp_path / "absent.csv")


def test_arrays_are_read_and_never_unpickled(tmp_path):
    path = tmp_path / "motions.npy"
    np.save(path, np.stack([POINTS, -POINTS]) * 100)
    motions = read_demonstrations(path, input_rate=20, units="cm")
    np.testing.assert_allclose([motion.points for motion in motions], [POINTS, -POINTS])
    with pytest.raises(EsgpError, match="no clock"):
        read_demonstrations(path, None)
    np.save(path, np.c_[2 * TIMES, POINTS])
    with pytest.warns(EsgpWarning, match="taken as time, x, y, z"):
        np.testing.assert_allclose(read_demonstrations(path, None)[0].times, 2 * TIMES)
    np.save(path, np.array([{"x": 1}]))
    with pytest.raises(EsgpError, match="plain numbers"):
        read_demonstrations(path)


def test_input_past_a_limit_is_refused(read, tmp_path, monkeypatch):
    def wide(count):
        return table("time," + ",".join(f"c{n}" for n in range(count)), *[TIMES] * (count + 1))

    with pytest.raises(EsgpError, match="limit of 256 channels; use --select"):
        read(wide(300))
    assert read(wide(300), select="c7,c9")[0].space.names == ("c7", "c9")
    with pytest.raises(EsgpError, match="limit of 10,000 columns"):
        read(wide(recording.MAX_COLUMNS))
    with pytest.raises(EsgpError, match="a line over the limit"):
        read("1" * 2**21)
    with pytest.raises(EsgpError, match="limit of 1,000,000 steps"), pytest.warns(EsgpWarning):
        read(CLEAN + "1e6,1,1,1\n", 20, max_gap=1e7)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(recording.MAX_FILE_BYTES + 1)
    with pytest.raises(EsgpError, match="over the limit of 512 MB"):
        read_demonstrations(tmp_path / "huge.csv")
    monkeypatch.setattr(recording, "MAX_SAMPLES", 10)
    with pytest.raises(EsgpError, match="limit of 10 samples"):
        read(CLEAN)
