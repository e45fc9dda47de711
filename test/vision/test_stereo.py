from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation
from support.cameras import LENSES, opencv_pixels, rig_with, scattered_points

from esgp_ros import EsgpError, StereoRig
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.transform import Transform
from esgp_ros.sim.stereo_rig import synthetic_cameras
from esgp_ros.vision.camera import Camera

RIG = synthetic_cameras()
POINTS = scattered_points(40)


@pytest.mark.parametrize("model", LENSES)
def test_pixels_from_opencv_give_the_points_back(model):
    rig = rig_with(model)
    pixels = opencv_pixels(rig, POINTS)
    found = rig.triangulate(*pixels)
    np.testing.assert_allclose(found.points, POINTS, atol=1e-6)
    np.testing.assert_allclose(rig.project(POINTS), pixels, atol=1e-6)
    assert found.epipolar_error.max() < 1e-4


@pytest.mark.parametrize("model", LENSES)
def test_noisy_pixels_give_the_least_squares_point_and_its_covariance(model):
    rig, truth = rig_with(model), np.array([[0.22, -0.14, 0.45]])
    seen = np.hstack(opencv_pixels(rig, truth))[0] + [0.4, -0.5, -0.2, 0.3]
    fit = least_squares(lambda x: np.hstack(opencv_pixels(rig, x[None]))[0] - seen, truth[0])
    found = rig.triangulate(seen[None, :2], seen[None, 2:], pixel_noise=0.3)
    np.testing.assert_allclose(found.points[0], fit.x, atol=2e-5)
    expected = 0.3**2 * np.linalg.inv(fit.jac.T @ fit.jac)
    np.testing.assert_allclose(found.covariance[0], expected, rtol=0.01)


def test_the_covariance_covers_the_errors():
    points, rng = scattered_points(2000), np.random.default_rng(0)
    found = RIG.triangulate(*(RIG.project(points) + 0.5 * rng.normal(size=(2, len(points), 2))))
    misses = (found.points - points)[..., None]
    distances = np.sum(misses * np.linalg.solve(found.covariance, misses), axis=(1, 2))
    assert 0.93 < np.mean(distances < 7.815) < 0.97


@pytest.mark.parametrize(
    "recast",
    [
        lambda pixels: pixels.astype(np.int32),
        lambda pixels: pixels.astype(np.uint16),
        lambda pixels: pixels.astype(np.float32),
        lambda pixels: np.repeat(np.repeat(pixels, 2, axis=0), 3, axis=1)[::2, ::3],
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_integer_and_sliced_pixels_give_the_same_points(recast):
    left, right = np.abs(np.rint(RIG.project(POINTS)))
    found = RIG.triangulate(recast(left), recast(right))
    np.testing.assert_array_equal(found.points, RIG.triangulate(left, right).points)


@pytest.mark.parametrize(("k2", "solvable"), [(0.11, True), (0.0, False)])
def test_a_corner_pixel_of_a_wide_lens_comes_back_or_is_rejected(k2, solvable):
    camera = replace(RIG.left, distortion=np.array([-0.33, k2, 0, 0, 0]))
    grid = np.dstack(np.meshgrid(np.linspace(0, 319, 33), np.linspace(0, 239, 25))).reshape(-1, 2)

    def round_trip_errors(slopes):
        return np.abs(camera.project(np.column_stack([slopes, np.ones(len(grid))])) - grid)

    opencv = cv2.undistortPoints(grid[:, None], camera.matrix, camera.distortion)[:, 0]
    assert not (round_trip_errors(opencv) < 0.05).all()
    slopes = camera.rays(grid).slopes
    kept = np.isfinite(slopes).all(axis=1)
    assert round_trip_errors(slopes)[kept].max() < 0.05
    assert kept[0] == kept[-1] == solvable
    assert kept[np.linalg.norm(grid - camera.matrix[:2, 2], axis=1) < 145].all()


def test_rays_that_do_not_meet_spoil_their_own_row_only():
    left, right = RIG.project(POINTS[:3])
    right[1] = left[1] + [40, 0]
    with pytest.warns(EsgpWarning, match="1 of 3 points are NaN"):
        found = RIG.triangulate(left, right)
    assert found.valid.tolist() == [True, False, True]
    assert np.isnan(found.points[1]).all()
    np.testing.assert_allclose(found.points[::2], POINTS[:3:2], atol=1e-6)


def test_cameras_one_above_the_other():
    below = Transform(translation=np.array([0.0, -0.1, 0.0]))
    rig = StereoRig(RIG.left, Camera(RIG.left.size, RIG.left.matrix, from_rig=below))
    np.testing.assert_allclose(rig.triangulate(*rig.project(POINTS)).points, POINTS, atol=1e-6)


def test_a_point_in_line_with_both_cameras_is_not_given_a_depth():
    ahead = Camera(RIG.left.size, RIG.left.matrix, from_rig=Transform(translation=-np.eye(3)[2]))
    rig = StereoRig(replace(ahead, from_rig=Transform()), ahead)
    found = rig.triangulate(*rig.project([[1e-9, 0.0, 2.0]]))
    assert found.covariance[0, 2, 2] > 1e3


def test_no_pixels_give_no_points():
    assert RIG.triangulate(np.empty((0, 2)), np.empty((0, 2))).covariance.shape == (0, 3, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2]], [[1, 2], [3, 4]]), r"right pixels must have shape \(1, 2\)"),
        (([[1, 2, 3]], [[1, 2, 3]]), r"left pixels must have shape \(n, 2\)"),
        (([[1, np.nan]], [[1, 2]]), "NaN"),
        (([[1, 2]], [[1, 2]], 0.0), "above 0"),
    ],
)
def test_wrong_pixels_are_named(arguments, message):
    with pytest.raises(EsgpError, match=message):
        RIG.triangulate(*arguments)


def test_a_transform_moves_points_turns_and_covariances_alike():
    turn, other = Rotation.from_rotvec([0.3, -1.0, 2.0]), Rotation.from_rotvec([1.0, 0.2, 0.0])
    transform = Transform.from_values([1, 2, 3, *(-1.01 * turn.as_quat())])
    moved = transform.apply(POINTS)
    np.testing.assert_allclose(moved, turn.apply(POINTS) + np.array([1, 2, 3]))
    np.testing.assert_allclose((transform.inverse() @ transform).apply(POINTS), POINTS)
    np.testing.assert_allclose(transform.apply_to_covariance(np.cov(POINTS.T)), np.cov(moved.T))
    turned = Rotation.from_quat(transform.apply_to_orientation(other.as_quat()))
    np.testing.assert_allclose(turned.as_matrix(), (turn * other).as_matrix())
