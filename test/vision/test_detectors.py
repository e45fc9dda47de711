from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.bags import stereo_entries, write_bag

from esgp_ros import EsgpError, read_demonstrations
from esgp_ros.sim.stereo_rig import Ball, SyntheticRig, Tag
from esgp_ros.vision.detection.aruco import ArucoDetector
from esgp_ros.vision.detection.colour import HUES, ColourDetector
from esgp_ros.vision.detection.features import MAX_FEATURES
from esgp_ros.vision.detection.square import SQUARE, crossings, square_pose
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings
from esgp_ros.vision.tracking.advice import advice
from esgp_ros.vision.tracking.debug_image import RED, draw_debug_image

RIG, POINT, STEP = SyntheticRig(), np.array([0.1, -0.06, 0.5]), 50_000_000
FACING = Rotation.from_rotvec([np.pi, 0, 0])
BGR = {
    "red": (35, 25, 200),
    "orange": (20, 130, 240),
    "yellow": (30, 220, 230),
    "green": (60, 170, 40),
    "cyan": (200, 190, 20),
    "blue": (200, 60, 20),
    "purple": (170, 40, 110),
    "magenta": (160, 30, 210),
}


def left_view(things):
    return RIG.render(things, np.random.default_rng(0))[0]


def green_in(image):
    return ColourDetector("green", TrackerSettings()).search(image)


def test_every_named_colour_is_told_from_the_others():
    points = np.linspace([-0.25, 0.1, 0.5], [0.25, -0.1, 0.5], len(HUES))
    image = left_view([Ball(point, BGR[name]) for name, point in zip(HUES, points, strict=True)])
    view = [ColourDetector(name, TrackerSettings(), list(HUES)).search(image) for name in HUES]
    found = [features[0].pixel for features in view]
    np.testing.assert_allclose(found, RIG.project(points)[0], atol=0.2)


def test_dim_light_and_a_highlight_leave_the_centre_in_place():
    image, (pixel,) = left_view([Ball(POINT)]), RIG.project(POINT[None])[0]
    shiny = cv2.circle(image.copy(), (round(pixel[0]) + 3, round(pixel[1]) - 3), 2, (255,) * 3, -1)
    for changed in (image // 3, shiny):
        np.testing.assert_allclose(green_in(changed)[0].pixel, pixel, atol=0.15)


def test_a_ball_lit_from_one_side_moves_by_less_than_a_pixel():
    image, (pixel,) = left_view([Ball(POINT)]), RIG.project(POINT[None])[0]
    light = np.clip(0.7 + 0.03 * (np.arange(320) - pixel[0]), 0.4, 1)[:, None]
    np.testing.assert_allclose(green_in((image * light).astype(np.uint8))[0].pixel, pixel, atol=0.7)


def test_a_marker_cut_by_the_border_is_doubted():
    (pixel,) = RIG.project(POINT[None])[0]
    (feature,) = green_in(left_view([Ball(POINT)])[:, : round(pixel[0])].copy())
    assert np.linalg.norm(feature.pixel - pixel) < 1.2 * feature.doubt


@pytest.mark.parametrize("radius", [35, 58, 90])
def test_a_large_ball_is_measured_to_a_fraction_of_a_pixel(radius):
    fine = np.full((8 * 240, 8 * 320, 3), 130, np.uint8)
    cv2.circle(fine, (1283, 966), 8 * radius, BGR["green"], -1)
    (feature,) = green_in(cv2.resize(fine, (320, 240), interpolation=cv2.INTER_AREA))
    np.testing.assert_allclose(feature.pixel, (np.array([1283, 966]) - 3.5) / 8, atol=0.05)
    assert feature.area == pytest.approx(np.pi * radius**2, rel=0.03)


def test_the_centre_of_a_partly_covered_ball_is_that_of_its_rim():
    image = np.full((120, 160, 3), 130, np.uint8)
    cv2.circle(image, (80, 60), 20, BGR["green"], -1, cv2.LINE_AA)
    cv2.circle(image, (102, 60), 18, (110, 130, 190), -1, cv2.LINE_AA)
    assert np.nonzero(image[..., 2] < 80)[1].mean() < 77
    np.testing.assert_allclose(green_in(image)[0].pixel, (80, 60), atol=0.5)


def test_static_gives_a_bounded_number_of_features():
    static = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)
    assert 0 < len(green_in(static.repeat(4, axis=0).repeat(4, axis=1))) <= MAX_FEATURES


def test_grey_images_are_named_as_the_cause():
    tracker, grey = StereoTracker(RIG.cameras), left_view([Ball(POINT)])[..., [1, 1, 1]].copy()
    for frame in range(10):
        assert tracker.track(frame * STEP, grey, grey) == []
    assert "no colour" in advice(tracker)


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("singlemarkersoriginal.jpg", [23, 40, 62, 98, 124, 203], [0, 24]),
        ("choriginal.jpg", range(17), [17]),
        ("chocclusion.jpg", [12, 15], [17]),
        ("gboriginal.png", [], range(35)),  # Its markers are of a dictionary of their own.
    ],
)
def test_real_photographs_of_aruco_markers(data_dir, name, present, absent):
    image = cv2.imread(str(data_dir / "stereo/opencv_aruco" / name))
    markers = [f"aruco:{number}" for number in [*present, *absent]]
    view = ArucoDetector(markers, "DICT_6X6_250").detect(image).values()
    assert list(map(len, view)) == [1] * len(present) + [0] * len(absent)


def test_the_markers_of_a_real_flat_board_lie_on_a_grid(data_dir):
    image = cv2.imread(str(data_dir / "stereo/opencv_aruco/choriginal.jpg"))
    view = (
        ArucoDetector([f"aruco:{number}" for number in range(17)], "DICT_6X6_250")
        .detect(image)
        .values()
    )
    # They fill every other square of a board five squares wide, and are half a square across.
    centres = np.column_stack(np.divmod(np.arange(1, 35, 2), 5)[::-1])
    printed = (centres[:, None] + 0.25 * SQUARE[:, :2] * [1, -1]).reshape(-1, 2)
    seen = np.vstack([crossings(own[0].edges) for own in view])
    fitted = cv2.perspectiveTransform(printed[None], cv2.findHomography(printed, seen)[0])[0]
    assert np.sqrt(np.mean((fitted - seen) ** 2)) < 0.4


def test_a_tag_has_a_pose_beside_a_coloured_marker():
    tracker = StereoTracker(RIG.cameras, TrackerSettings(markers=("aruco:7", "green")))
    rng, ball = np.random.default_rng(0), Ball(np.array([-0.1, 0.1, 0.5]))
    for frame, roll in enumerate([0.2, 1.7, 3.0, -2.0]):
        turn = FACING * Rotation.from_euler("xyz", [0.4, -0.2, roll])
        things = [Tag(POINT, turn.as_quat(), 7), ball, Tag(POINT * [-1, 1, 1], turn.as_quat(), 8)]
        (observation,) = tracker.track(frame * STEP, *RIG.render(things, rng))
        tag, green = observation.markers
        np.testing.assert_allclose(tag.point, POINT, atol=0.0006)
        assert (Rotation.from_quat(tag.orientation) * turn.inv()).magnitude() < np.radians(0.6)
        np.testing.assert_allclose(green.pose, ball.centre, atol=0.003)


def test_a_white_tag_on_black_is_read_as_well_as_a_black_one():
    images = RIG.render([Tag(POINT, FACING.as_quat(), 7)], np.random.default_rng(0))
    tracker = StereoTracker(RIG.cameras, TrackerSettings(markers=("aruco:7",)))
    (observation,) = tracker.track(0, *(255 - image for image in images))
    np.testing.assert_allclose(observation.markers[0].point, POINT, atol=0.0006)


@pytest.mark.parametrize("name", ["DICT_ARUCO_ORIGINAL", "DICT_5X5_50", "DICT_APRILTAG_36H11"])
def test_a_bag_with_a_tag_of_another_dictionary_is_told_which(tmp_path, name):
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))
    draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker
    views = np.full((2, 240, 320, 3), 220, np.uint8)
    views[0, 90:146, 150:206] = views[1, 94:150, 120:176] = draw(dictionary, 7, 56)[..., None]
    film = SimpleNamespace(cameras=RIG.cameras, render=lambda *_: views)
    bag = write_bag(tmp_path / "take", stereo_entries(film, [POINT] * 3, "image_raw"))
    with pytest.raises(EsgpError, match=f"is of {name}, not DICT_4X4_50"):
        read_demonstrations(bag, markers="aruco:7")


def test_the_covariance_of_a_pose_is_that_of_its_errors():
    turn, rng = FACING * Rotation.from_rotvec([0.5, 0.3, 1.0]), np.random.default_rng(0)
    corners, spreads, errors = Tag(POINT, turn.as_quat()).corners, np.array([1, 1, 9]) * 1e-4, []
    for noise in spreads * rng.normal(size=(400, 4, 3)):
        centre, found, covariance = square_pose(corners + noise, [np.diag(spreads**2)] * 4)
        errors.append([*(centre - POINT), *(Rotation.from_quat(found) * turn.inv()).as_rotvec()])
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), np.transpose(errors))
    np.testing.assert_allclose(np.cov(whitened), np.eye(6), atol=0.2)


def test_the_debug_image_crosses_the_marker_and_only_rings_a_look_alike():
    points = np.array([POINT, [-0.1, 0.1, 0.7]])
    tracker = StereoTracker(RIG.cameras)
    balls = [Ball(points[0]), Ball(points[1], (90, 150, 80))]
    images = RIG.render(balls, np.random.default_rng(0))
    picture = draw_debug_image(tracker, images, *tracker.track(0, *images))
    for panel, image, pixels in zip(
        np.hsplit(picture[:240], 2), images, RIG.project(points), strict=True
    ):
        (u, v), (other_u, other_v) = np.rint(pixels).astype(int)
        assert tuple(panel[v, u]) == RED
        assert tuple(panel[other_v, other_u]) == tuple(image[other_v, other_u])
        assert (panel != image)[other_v, other_u : other_u + 15].any()
    assert picture[240:].any()
