"""ROS's description of a camera, and how two of them make a stereo pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.camera import FISHEYE, PLUMB_BOB, RATIONAL, Camera

LARGEST_ENTRY = 1e9


@dataclass(frozen=True, eq=False)
class CameraInfo:
    """The content of a sensor_msgs/CameraInfo, or of a ROS calibration file."""

    camera: Camera
    rectification: Array  # (3, 3), from the raw optical frame to the rectified one
    projection: Array  # (3, 4); its last column is Tx = -fx * baseline, Ty, 0

    @classmethod
    def from_message(cls, message: Any) -> "CameraInfo":
        """From a message of rclpy or of a bag. ROS 1 names the matrices in capitals."""
        k, d, r, p = (
            getattr(message, name) for name in ("kdrp" if hasattr(message, "k") else "KDRP")
        )
        camera = make_camera((message.width, message.height), k, d, message.distortion_model)
        whole = cls(camera, as_matrix(r, "R", 3, 3), as_matrix(p, "P", 3, 4))
        roi = message.roi
        window = (roi.x_offset, roi.y_offset, roi.width, roi.height)
        return whole.cropped(window, (message.binning_x, message.binning_y))

    def cropped(self, window: Sequence[int], binning: Sequence[int]) -> "CameraInfo":
        """For images that hold a `window` (x, y, width, height) of the sensor, in binned pixels."""
        across, down = (max(int(step), 1) for step in binning)
        width, height = window[2:] if all(window[2:]) else self.camera.size
        shrink = np.diag([1 / across, 1 / down, 1]) @ [
            [1, 0, -window[0]],
            [0, 1, -window[1]],
            [0, 0, 1],
        ]
        camera = replace(
            self.camera, size=(width // across, height // down), matrix=shrink @ self.camera.matrix
        )
        return CameraInfo(camera, self.rectification, shrink @ self.projection)

    def message_fields(self) -> dict[str, Any]:
        """The keywords that make a sensor_msgs/CameraInfo of this."""
        return {
            "width": self.camera.size[0],
            "height": self.camera.size[1],
            "distortion_model": self.camera.model,
            "d": self.camera.distortion.tolist(),
            "k": self.camera.matrix.ravel().tolist(),
            "r": self.rectification.ravel().tolist(),
            "p": self.projection.ravel().tolist(),
        }


def make_camera(
    size: Sequence[int], matrix: ArrayLike, distortion: ArrayLike, model: str
) -> Camera:
    """A camera from flat lists, with the model named as loosely as drivers name it."""
    coefficients = finite_array(distortion, "the distortion", (None,))
    if model == "fisheye":
        model = FISHEYE
    if model == FISHEYE:
        # Some drivers pad the four coefficients to five.
        coefficients = coefficients if coefficients[4:].any() else coefficients[:4]
    elif not coefficients.any():
        model, coefficients = PLUMB_BOB, np.zeros(5)
    elif model in ("", PLUMB_BOB, RATIONAL):
        model = RATIONAL if len(coefficients) > 5 else PLUMB_BOB
    intrinsics = as_matrix(matrix, "the camera matrix", 3, 3)
    return Camera((int(size[0]), int(size[1])), intrinsics, coefficients, model)


def as_matrix(values: ArrayLike, what: str, rows: int, columns: int) -> Array:
    matrix = finite_array(values, what, (rows * columns,)).reshape(rows, columns)
    if np.abs(matrix).max() > LARGEST_ENTRY:
        raise EsgpError(f"{what} holds {np.abs(matrix).max():.3g}, which no camera has")
    return matrix


def as_rotation(matrix: Array, what: str) -> Array:
    """The nearest exact rotation, as files round theirs to a few digits."""
    u, stretch, vt = np.linalg.svd(matrix)
    if np.abs(stretch - 1).max() > 0.01 or np.linalg.det(matrix) < 0:
        raise EsgpError(f"{what} is not a rotation; calibrate the cameras as a stereo pair")
    rotation: Array = u @ vt
    return rotation


def place_cameras(left: CameraInfo, right: CameraInfo, rectified: bool) -> tuple[Camera, Camera]:
    """Both cameras in the left one's raw optical frame, for raw or for rectified pixels."""
    left_shift, right_shift = _shift(left, "left"), _shift(right, "right")
    if left_shift.any():
        cause = (
            "both have the same Tx, so the baseline is 0; was the right calibration given twice?"
            if np.allclose(left_shift, right_shift)
            else "only the right camera may have a Tx; are left and right swapped?"
        )
        baseline = np.linalg.norm(left_shift)
        raise EsgpError(f"the left camera's Tx holds a baseline of {baseline:.4g} m: {cause}")
    turn = as_rotation(left.rectification, "the left rectification matrix")
    if rectified:
        return _rectified(left, Transform(turn)), _rectified(right, Transform(turn, right_shift))
    unturn = Transform(as_rotation(right.rectification, "the right rectification matrix").T)
    return left.camera, replace(right.camera, from_rig=unturn @ Transform(turn, right_shift))


def describe_cameras(left: Camera, right: Camera) -> tuple[CameraInfo, CameraInfo]:
    """The inverse of `place_cameras`, for raw pixels."""
    between = right.from_rig @ left.from_rig.inverse()
    # A fisheye's rectified view keeps the focal length, as its whole field would not fit in one.
    lenses = [np.zeros(5) if eye.model == FISHEYE else eye.distortion for eye in (left, right)]
    # OpenCV's files need not give the images' size, and without one P comes out as NaN.
    size = left.size if all(left.size) else tuple(round(2 * own) for own in left.matrix[:2, 2])
    turn_left, turn_right, project_left, project_right = cv2.stereoRectify(
        *(left.matrix, lenses[0], right.matrix, lenses[1], size),
        *(between.rotation, between.translation.reshape(3, 1)),
    )[:4]
    return (
        CameraInfo(replace(left, from_rig=Transform()), turn_left, project_left),
        CameraInfo(replace(right, from_rig=Transform()), turn_right, project_right),
    )


def _shift(info: CameraInfo, side: str) -> Array:
    """The rectified left camera's position in this rectified camera's frame."""
    focal = np.diag(info.projection)[:2]
    if focal.min() <= 0:
        raise EsgpError(
            f"the {side} projection matrix is empty, so there is no baseline; "
            "calibrate the cameras as a stereo pair"
        )
    return np.append(info.projection[:2, 3] / focal, 0.0)


def _rectified(info: CameraInfo, from_rig: Transform) -> Camera:
    return Camera(info.camera.size, info.projection[:, :3].copy(), from_rig=from_rig)
