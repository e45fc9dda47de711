"""Two calibrated cameras: from a pair of pixels to a point in space, with its covariance."""

import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.vision.calibration.camera_info import CameraInfo, place_cameras
from esgp_ros.vision.calibration.files import naming, read_cameras, write_cameras
from esgp_ros.vision.camera import Camera, Rays

PIXEL_NOISE = 0.5
SHORTEST_BASELINE, LONGEST_BASELINE = 0.001, 3.0
# In baselines. Rays that meet farther off are parallel for any real camera.
FARTHEST = 1e4
REFINEMENTS = 2


@dataclass(frozen=True, eq=False)
class Triangulation:
    """Points in metres, in the left camera's raw optical frame. A rejected one is all NaN."""

    points: Array  # (n, 3)
    covariance: Array  # (n, 3, 3)
    epipolar_error: Array  # (n,) pixels by which the two rays miss each other

    @property
    def valid(self) -> Array:
        """(n,) False where a pixel is beyond the lens model, or the rays do not meet in front."""
        valid: Array = np.isfinite(self.epipolar_error)
        return valid


@dataclass(frozen=True, eq=False)
class StereoRig:
    left: Camera
    right: Camera

    def __post_init__(self) -> None:
        across, down, _ = self.right.from_rig.translation
        if self.baseline < SHORTEST_BASELINE:
            cause = "was the left calibration given twice, or each camera calibrated alone?"
        elif self.baseline > LONGEST_BASELINE:
            cause = "was the chessboard's square given in millimetres or centimetres, not metres?"
        elif across > abs(down):
            raise EsgpError(
                f"the baseline is {-self.baseline:.4g} m: the right camera's Tx is positive, which "
                "puts it on the left; were the cameras swapped when they were calibrated?"
            )
        else:
            return
        raise EsgpError(f"the baseline is {self.baseline:.4g} m: {cause}")

    @classmethod
    def from_files(
        cls,
        left: str | os.PathLike[str],
        right: str | os.PathLike[str] | None = None,
        *,
        rectified: bool = False,
    ) -> "StereoRig":
        """From two ROS YAML files, one or two OpenCV YAML files, or an icubEyes.ini.

        With `rectified`, the rig takes the pixels of rectified images.
        """
        paths = [left] if right is None else [left, right]
        cameras = read_cameras(paths, rectified)
        with naming(*paths):
            return cls(*cameras)

    @classmethod
    def from_camera_info(cls, left: Any, right: Any, *, rectified: bool = False) -> "StereoRig":
        """From two sensor_msgs/CameraInfo messages, live or out of a bag."""
        infos = CameraInfo.from_message(left), CameraInfo.from_message(right)
        return cls(*place_cameras(*infos, rectified))

    @property
    def cameras(self) -> tuple[Camera, Camera]:
        return self.left, self.right

    @cached_property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.right.from_rig.translation))

    def save(self, folder: str | os.PathLike[str]) -> tuple[Path, Path]:
        """Write the ROS calibration files left.yaml and right.yaml, and return their paths."""
        return write_cameras(self.left, self.right, folder)

    def project(self, points: ArrayLike) -> tuple[Array, Array]:
        """The left and right pixels (n, 2) of points (n, 3); NaN where a lens cannot see."""
        checked = finite_array(points, "the points", (None, 3))
        return self.left.project(checked), self.right.project(checked)

    def triangulate(
        self, left_px: ArrayLike, right_px: ArrayLike, pixel_noise: float = PIXEL_NOISE
    ) -> Triangulation:
        """The points seen at pixels (n, 2), whose coordinates have the deviation `pixel_noise`."""
        left = finite_array(left_px, "the left pixels", (None, 2))
        right = finite_array(right_px, "the right pixels", (len(left), 2))
        if not 0 < pixel_noise < np.inf:
            raise EsgpError(f"pixel_noise is {pixel_noise}; it must be above 0")
        if not len(left):
            return Triangulation(np.empty((0, 3)), np.empty((0, 3, 3)), np.empty(0))
        found = self.intersect(self.left.rays(left), self.right.rays(right))
        if not found.valid.all():
            warnings.warn(
                f"{np.sum(~found.valid)} of {len(left)} points are NaN: their pixels are beyond "
                "the lens model, or their rays do not meet in front of the cameras",
                EsgpWarning,
                stacklevel=2,
            )
        return Triangulation(found.points, pixel_noise**2 * found.covariance, found.epipolar_error)

    def intersect(self, left: Rays, right: Rays) -> Triangulation:
        """The points that best explain the rays' pixels, with the covariance for 1 px of noise.

        OpenCV's linear solution starts Gauss-Newton on the pixel error r, with Jacobian J.
        The covariance is (JᵀJ)⁻¹.
        """
        points = self._linear_solution(left.slopes, right.slopes)
        for _ in range(REFINEMENTS):
            rows = np.flatnonzero(self._in_front(points))
            miss, jacobian = self._reprojection(points[rows], left[rows], right[rows])
            spread = _inverse_gram(jacobian)
            points[rows] += (spread @ (miss[:, None] @ jacobian).transpose(0, 2, 1))[..., 0]
        covariance, error = np.full((len(points), 3, 3), np.nan), np.full(len(points), np.nan)
        covariance[rows] = (spread + spread.transpose(0, 2, 1)) / 2
        # Each image takes half of the gap between the rays, so the gap is √2 |r|.
        error[rows] = np.sqrt(2) * np.linalg.norm(miss, axis=1)
        rejected = ~self._in_front(points)
        points[rejected] = covariance[rejected] = error[rejected] = np.nan
        return Triangulation(points, covariance, error)

    @cached_property
    def _poses(self) -> Array:
        """(2, 3, 4): each camera's [R | t]."""
        places = [eye.from_rig for eye in self.cameras]
        return np.array([np.column_stack([own.rotation, own.translation]) for own in places])

    def _linear_solution(self, left: Array, right: Array) -> Array:
        usable = np.isfinite(left + right).all(axis=1)
        slopes = [np.ascontiguousarray(np.where(usable, side.T, 0.0)) for side in (left, right)]
        homogeneous = cv2.triangulatePoints(*self._poses, *slopes).T
        usable &= np.abs(homogeneous[:, 3]) > 1e-12
        points: Array = homogeneous[:, :3] / np.where(usable, homogeneous[:, 3], np.nan)[:, None]
        return points

    def _in_front(self, points: Array) -> Array:
        depths = self._poses[:, 2, :3] @ points.T + self._poses[:, 2, 3:]
        return np.asarray(((depths > 1e-6) & (depths < FARTHEST * self.baseline)).all(axis=0))

    def _reprojection(self, points: Array, left: Rays, right: Rays) -> tuple[Array, Array]:
        """The pixel error (n, 4), and the pixels' derivatives (n, 4, 3) by the points."""
        turns, shifts = self._poses[..., :3], self._poses[..., 3]
        own = (turns @ points[:, None, :, None])[..., 0] + shifts  # (n, 2, 3), in each camera
        slopes = own[..., :2] / own[..., 2:]
        seen = np.concatenate([left.slopes, right.slopes], axis=1).reshape(-1, 2, 2)
        scale = np.concatenate([left.scale, right.scale], axis=1).reshape(-1, 2, 2, 2)
        misses = scale @ (seen - slopes)[..., None]
        by_point = (turns[:, :2] - slopes[..., None] * turns[:, 2:]) / own[..., 2:, None]
        return misses.reshape(-1, 4), (scale @ by_point).reshape(-1, 4, 3)


def _inverse_gram(jacobians: Array) -> Array:
    """(JᵀJ)⁻¹. The ridge gives a point in line with both cameras a vast variance, not an error."""
    gram = jacobians.transpose(0, 2, 1) @ jacobians
    ridge = 1e-14 * (1 + np.trace(gram, axis1=1, axis2=2))
    inverse: Array = np.linalg.inv(gram + ridge[:, None, None] * np.eye(3))
    return inverse
