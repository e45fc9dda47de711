import re
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from support.cameras import LENSES, opencv_pixels, rig_with, scattered_points

from esgp_ros import EsgpError, StereoRig
from esgp_ros.vision.calibration.camera_info import describe_cameras
from esgp_ros.vision.calibration.files import MAX_BYTES

RIG, POINTS = rig_with("plumb_bob"), scattered_points(10)
LEFT, RIGHT = RIG.cameras
ROTATION, SHIFT = RIGHT.from_rig.rotation, RIGHT.from_rig.translation
INTRINSICS = {"M1": LEFT.matrix, "D1": LEFT.distortion, "M2": RIGHT.matrix, "D2": RIGHT.distortion}


def assert_sees(rig, pixels=None, points=POINTS, tolerance=1e-6):
    pixels = opencv_pixels(RIG, points) if pixels is None else pixels
    np.testing.assert_allclose(rig.triangulate(*pixels).points, points, atol=tolerance)


def opencv_file(path, **entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in entries.items():
        storage.write(name, value)
    storage.release()
    return path


def icub_file(path):
    lines = []
    for side, camera in (("RIGHT", RIGHT), ("LEFT", LEFT)):
        values = [*camera.size, *camera.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], *camera.distortion[:4]]
        names = ["w", "h", "fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"]
        lines += [f"[CAMERA_CALIBRATION_{side}]", "projection  pinhole  // as always"]
        lines += [f"{name}\t{value}" for name, value in zip(names, values, strict=True)]
    pose = " ".join(map(str, np.column_stack([ROTATION, SHIFT]).ravel()))
    path.write_text("\n".join([*lines, "[STEREO_DISPARITY]", f"HN ({pose} 0 0 0 1)"]))
    return path


def messages(rig=RIG, roi=(0, 0, 0, 0), binning=0):
    window = SimpleNamespace(x_offset=roi[0], y_offset=roi[1], width=roi[2], height=roi[3])
    return [
        SimpleNamespace(**info.message_fields(), roi=window, binning_x=binning, binning_y=binning)
        for info in describe_cameras(*rig.cameras)
    ]


def rectified_pixels(lenses, pixels):
    """For each camera's (K, D, R, P), by OpenCV alone."""
    rectified = []
    for (k, d, r, p), seen in zip(lenses, pixels, strict=True):
        until = (cv2.TERM_CRITERIA_COUNT, 100, 0)
        if hasattr(cv2, "undistortPointsIter"):
            rectified.append(cv2.undistortPointsIter(seen[:, None], k, d, r, p, until)[:, 0])
        else:
            rectified.append(
                cv2.undistortPoints(seen[:, None], k, d, R=r, P=p, criteria=until)[:, 0]
            )
    return rectified


def ros_matrices(path):
    fields = yaml.safe_load(path.read_text())
    matrices = [value for value in fields.values() if isinstance(value, dict) and "data" in value]
    return [np.reshape(np.array(m["data"], float), (m["rows"], m["cols"])) for m in matrices]


@pytest.mark.parametrize("model", LENSES)
def test_ros_files_and_messages_keep_the_rig(model, tmp_path):
    rig = rig_with(model)
    assert_sees(StereoRig.from_files(*rig.save(tmp_path)), opencv_pixels(rig, POINTS))
    assert_sees(StereoRig.from_camera_info(*messages(rig)), opencv_pixels(rig, POINTS))


@pytest.mark.parametrize("real", [False, True])
def test_raw_and_rectified_pixels_give_the_depth_of_ros_own_formula(real, request, tmp_path):
    if real:
        paths = sorted(request.getfixturevalue("data_dir").glob("stereo/camera_info/ps4eye/*"))
    else:
        paths = RIG.save(tmp_path)
    lenses, rig = [ros_matrices(path) for path in paths], StereoRig.from_files(*paths)
    left, right = rectified_pixels(lenses, opencv_pixels(rig, POINTS))
    np.testing.assert_allclose(left[:, 1], right[:, 1], atol=0.01)
    depths = -lenses[1][3][0, 3] / (left - right)[:, 0]
    np.testing.assert_allclose(depths, POINTS @ lenses[0][2][2], atol=1e-4)
    assert_sees(StereoRig.from_files(*paths, rectified=True), (left, right), tolerance=1e-4)


def test_binning_and_a_region_of_interest_move_the_pixels():
    rig = StereoRig.from_camera_info(*messages(roi=(40, 20, 200, 160), binning=2))
    assert rig.left.size == (100, 80)
    assert_sees(rig, (np.array(opencv_pixels(RIG, POINTS)) - [40, 20]) / 2)


def test_opencv_files_one_or_two_raw_or_rectified(tmp_path):
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        *INTRINSICS.values(), LEFT.size, ROTATION, SHIFT[:, None]
    )
    paths = (
        opencv_file(tmp_path / "intrinsics.yml", **INTRINSICS),
        opencv_file(tmp_path / "extrinsics.yml", R=ROTATION, T=SHIFT, R1=r1, R2=r2, P1=p1, P2=p2),
    )
    assert_sees(StereoRig.from_files(*paths))
    lenses = [(LEFT.matrix, LEFT.distortion, r1, p1), (RIGHT.matrix, RIGHT.distortion, r2, p2)]
    pixels = rectified_pixels(lenses, opencv_pixels(RIG, POINTS))
    assert_sees(StereoRig.from_files(*paths, rectified=True), pixels)
    whole = opencv_file(tmp_path / "all.yml", **INTRINSICS, R=cv2.Rodrigues(ROTATION)[0], T=SHIFT)
    assert_sees(StereoRig.from_files(whole))


def test_an_opencv_file_with_four_coefficients_must_name_its_model(tmp_path):
    lens = np.array(LENSES["equidistant"])
    entries = {**INTRINSICS, "D1": lens, "D2": lens, "R": ROTATION, "T": SHIFT}
    with pytest.raises(EsgpError, match="add the line distortion_model: equidistant"):
        StereoRig.from_files(opencv_file(tmp_path / "a.yml", **entries))
    named = opencv_file(tmp_path / "b.yml", **entries, distortion_model="equidistant")
    assert_sees(StereoRig.from_files(named), opencv_pixels(rig_with("equidistant"), POINTS))


@pytest.mark.parametrize("name", ["iCubGenova04_icubEyes.ini", "iCubLisboa01_icubEyes320_240.ini"])
def test_a_real_icub_has_its_right_eye_68_mm_to_the_right(data_dir, name):
    rig = StereoRig.from_files(data_dir / "stereo/icub" / name)
    np.testing.assert_allclose(rig.right.from_rig.inverse().translation, [0.068, 0, 0], atol=0.005)
    assert rig.left.matrix[0, 2] in (145.904, 149.053)
    assert_sees(rig, opencv_pixels(rig, POINTS))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("camera_info/uby56_swapped/*", r"baseline is -0.06312 m: .* Tx is positive.*swapped"),
        ("camera_info/ps4eye/left.yaml", "describes one camera"),
        ("icub/iCubLondon01*", "no HN .* no baseline"),
        ("icub/icub-main*", "no HN .* no baseline"),
        ("opencv_chessboard/intrinsics.yml", "no T, so no baseline; give the extrinsics"),
        ("opencv_chessboard/left_intrinsics.yml", "describes one camera"),
        ("opencv_aruco/tutorial_camera_*", "no projection_matrix, so no baseline"),
        ("opencv_aruco/tutorial_dict.yml", "has no M1"),
        ("opencv_chessboard/left01.jpg", "not a YAML calibration"),
    ],
)
def test_real_files_that_make_no_rig_say_why(data_dir, pattern, message):
    paths = sorted((data_dir / "stereo").glob(pattern))
    with pytest.raises(EsgpError, match=f"{paths[0].name}.*{message}"):
        StereoRig.from_files(*paths)


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (0, 0.06, "baseline is -0.06 m: the right camera's Tx is positive"),
        (-0.06, 0, "baseline of 0.06 m: .* are left and right swapped"),
        (-0.06, -0.06, "same Tx, so the baseline is 0; was the right calibration given twice"),
        (0, 0, "baseline is 0 m: was the left calibration given twice"),
        (0, -60, "baseline is 60 m: .* millimetres"),
    ],
)
def test_a_wrong_baseline_is_named_with_its_likely_cause(left, right, message):
    infos = messages()
    for info, shift in zip(infos, (left, right), strict=True):
        info.p[3] = shift * info.p[0]
    with pytest.raises(EsgpError, match=message):
        StereoRig.from_camera_info(*infos)


def test_an_uncalibrated_driver_is_named():
    infos = messages()
    infos[0].k, infos[0].d, infos[0].distortion_model = [0.0] * 9, [], ""
    with pytest.raises(EsgpError, match="not calibrated"):
        StereoRig.from_camera_info(*infos)


@pytest.fixture(params=["ros", "opencv", "icub"])
def files(request, tmp_path):
    """Of each format. The last file holds the baseline."""
    if request.param == "ros":
        return RIG.save(tmp_path)
    if request.param == "icub":
        return [icub_file(tmp_path / "icubEyes.ini")]
    return [opencv_file(tmp_path / "stereo.yml", **INTRINSICS, R=ROTATION, T=SHIFT)]


def test_a_file_copied_from_the_web_and_saved_on_windows_is_the_same(files):
    expected = StereoRig.from_files(*files).project(POINTS)
    np.testing.assert_allclose(expected, opencv_pixels(RIG, POINTS), atol=0.5)
    for path in files:
        text = path.read_text().replace("\n", " \r\n").replace(": ", ":\xa0") + "\r\n# café\r\n"
        path.write_bytes(text.encode("utf-8-sig"))
    np.testing.assert_array_equal(StereoRig.from_files(*files).project(POINTS), expected)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::esgp_ros.errors.EsgpWarning")
def test_a_damaged_file_gives_a_rig_or_one_line(files):
    rng, refusals = np.random.default_rng(0), []
    words = re.split(r"([\s,\[\]()]+)", files[-1].read_text())
    noise = [
        "",
        "nan",
        "-1",
        "0",
        "1e300",
        "-1e-300",
        "x",
        "[",
        "]",
        "{}",
        "[[1]]",
        "*a",
        "\0",
        ":",
    ]
    for _ in range(120):
        damaged = words[: rng.integers(1, len(words))] if rng.random() < 0.1 else list(words)
        damaged[2 * rng.integers(len(damaged) / 2 + 0.5)] = rng.choice(noise)
        files[-1].write_text("".join(damaged))
        try:
            found = StereoRig.from_files(*files).triangulate(*RIG.project(POINTS[:2]))
            assert np.isfinite(found.covariance[found.valid]).all()
        except EsgpError as error:
            refusals.append(str(error))
    assert len(refusals) > 40
    assert all(files[-1].name in line and "\n" not in line for line in refusals)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "not a calibration"), ("#" * (MAX_BYTES + 1), "at most"), ("[" * 2000, "not a YAML")],
    ids=["empty", "huge", "deep"],
)
def test_an_empty_or_endless_file_is_refused(tmp_path, text, message):
    (tmp_path / "left.yaml").write_text(text)
    with pytest.raises(EsgpError, match=message):
        StereoRig.from_files(tmp_path / "left.yaml")


def test_a_real_calibration_with_no_image_size_is_saved_whole(data_dir, tmp_path):
    rig = StereoRig.from_files(data_dir / "footage/caliscope_aruco/stereo.yml")
    again = StereoRig.from_files(*rig.save(tmp_path))
    np.testing.assert_allclose(again.project([[0, 0, 1]]), rig.project([[0, 0, 1]]), atol=1e-4)
