import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.cameras import LENSES, opencv_pixels, rig_with, scattered_points

from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.calibration.chessboard import Board, BoardView, pair_image_files
from esgp_ros.vision.calibration.hand_eye import locate_camera
from esgp_ros.vision.calibration.stereo import calibrate_stereo

BOARD = Board(7, 5, 0.04)
CAMERA = Transform.from_values([1.2, -0.3, 0.8, 0.6, 0.7, -0.3, -0.2])
OFFSET, TIMES = np.array([0.02, -0.03, 0.09]), np.arange(300) / 20


def board_views(rig, count=12, tilt=0.5):
    rng, views = np.random.default_rng(0), []
    for number in range(count):
        turn = Rotation.from_rotvec(rng.uniform(-1, 1, 3) * [tilt, tilt, 0.3])
        place = rng.uniform([-0.1, -0.1, 0.35], [0.16, 0.1, 0.5])
        pixels = opencv_pixels(rig, turn.apply(BOARD.points - BOARD.points.mean(axis=0)) + place)
        noisy = pixels + 0.05 * rng.normal(size=np.shape(pixels))
        views.append(BoardView(f"pair{number}", rig.left.size, *noisy))
    return views


@pytest.mark.parametrize("model", LENSES)
def test_each_lens_model_is_recovered(model):
    truth, points = rig_with(model), scattered_points(20)
    result = calibrate_stereo(board_views(truth), BOARD, model)
    assert result.rig.left.model == model
    assert result.pixel_error < 0.1
    found = result.rig.triangulate(*opencv_pixels(truth, points)).points
    np.testing.assert_allclose(found, points, atol=0.004)


def test_a_pair_in_which_the_board_moved_is_left_out():
    truth = rig_with("plumb_bob")
    views = board_views(truth)
    views[4] = BoardView("moved", views[4].size, views[4].left, views[5].right)
    with pytest.warns(EsgpWarning, match="moved is left out"):
        result = calibrate_stereo(views, BOARD)
    assert len(result.views) == 11
    assert result.rig.baseline == pytest.approx(truth.baseline, rel=0.01)


@pytest.mark.parametrize(("count", "tilt", "text"), [(2, 0.5, "3 at least"), (6, 0, "tilt it")])
def test_views_that_cannot_fix_the_lens_are_refused(count, tilt, text):
    with pytest.raises(EsgpError, match=text):
        calibrate_stereo(board_views(rig_with("plumb_bob"), count, tilt), BOARD)


@pytest.mark.parametrize("pattern", ["{}-{}.png", "{}/{}.JPG", "left_over/cam_{}/{}.png"])
def test_images_pair_by_their_paths(tmp_path, pattern):
    paths = [
        tmp_path / pattern.format(*own) for own in zip(["Left", "Right"] * 2, "1123", strict=True)
    ]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    with pytest.warns(EsgpWarning, match="no partner") as warnings:
        assert pair_image_files([tmp_path]) == [tuple(paths[:2])]
    assert len(warnings) == 2


def waving(travel=(0.2, 0.2, 0.1), tilt=(0.5, 0.5, 0.8)):
    def hand_at(times):
        waves = np.sin(times[:, None] * [0.9, 1.3, 1.7, 0.7, 1.1, 1.9])
        poses = np.tile(np.eye(4), (len(times), 1, 1))
        poses[:, :3, :3] = Rotation.from_rotvec(waves[:, 3:] * tilt).as_matrix()
        poses[:, :3, 3] = [0.5, 0.0, 0.4] + waves[:, :3] * travel
        return poses

    return hand_at


def seen(hand_at, delay=0.0):
    marker = (hand_at(TIMES - delay) @ np.append(OFFSET, 1))[:, :3]
    noise = np.random.default_rng(0).normal(size=marker.shape) * [0.0005, 0.0005, 0.002]
    return CAMERA.inverse().apply(marker) + noise


def test_the_camera_is_placed_despite_a_delay_and_false_points():
    points = seen(waving(), delay=0.06)
    points[::25] += [0.2, 0.0, 0.1]
    result = locate_camera(TIMES, points, waving(), (0.0, 15.0))
    miss = np.linalg.norm(result.camera.translation - CAMERA.translation)
    assert miss < min(0.003, 3 * result.position_spread)
    np.testing.assert_allclose(result.camera.rotation, CAMERA.rotation, atol=0.004)
    np.testing.assert_allclose(result.marker_offset, OFFSET, atol=0.001)
    assert result.delay == pytest.approx(0.06, abs=0.003)
    assert np.median(result.residuals) < 0.002


@pytest.mark.parametrize(
    ("hand_at", "span", "text"),
    [
        (waving(travel=(0.2, 0, 0), tilt=(0, 0, 0)), (0, 15), "within 1 cm of a line"),
        (waving(tilt=(0, 0, 1)), (0, 15), "turn it about two axes"),
        (waving(), (100, 115), "stamped by one clock"),
    ],
)
def test_a_recording_that_leaves_the_pose_open_is_refused(hand_at, span, text):
    with pytest.raises(EsgpError, match=text):
        locate_camera(TIMES, seen(hand_at), hand_at, span)
