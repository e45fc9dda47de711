"""Finding ArUco markers in an image, and their orientation from their corners in space."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.vision.features import MAX_FEATURES, Feature, View
from esgp_ros.vision.transform import Transform

PREFIX = "aruco:"
# OpenCV's marker frame: x to the right, y up, z out of the paper.
SQUARE = np.array([[-1.0, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.005)


class ArucoDetector:
    def __init__(self, markers: Sequence[str], dictionary_name: str) -> None:
        names = [name for name in dir(cv2.aruco) if name.startswith("DICT_")]
        if dictionary_name not in names:
            raise EsgpError(f"aruco_dictionary is {dictionary_name!r}; choose {', '.join(names)}")
        dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, dictionary_name))
        self._ids = [_identifier(marker, len(dictionary.bytesList)) for marker in markers]
        self._cells = dictionary.markerSize + 2
        # The default parameters only: setting one crashes OpenCV 4.6.
        self._find: Callable[[Array], Any] = (
            cv2.aruco.ArucoDetector(dictionary).detectMarkers
            if hasattr(cv2.aruco, "ArucoDetector")
            else partial(cv2.aruco.detectMarkers, dictionary=dictionary)
        )

    def detect(self, image: Array) -> View:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        outlines, ids, _ = self._find(grey)
        found = list(zip([] if ids is None else ids.ravel(), outlines, strict=True))
        return tuple(
            [self._measure(grey, outline) for own, outline in found if own == wanted][:MAX_FEATURES]
            for wanted in self._ids
        )

    def _measure(self, grey: Array, outline: Array) -> Feature:
        rough = outline.reshape(4, 1, 2).astype(np.float32)
        area = cv2.contourArea(rough)
        # The window must stay inside the black border, which is one cell wide.
        reach = int(np.clip(0.8 * np.sqrt(area) / self._cells, 2, 6))
        refined = cv2.cornerSubPix(grey, rough, (reach, reach), (-1, -1), _REFINE_UNTIL)
        corners = refined.reshape(4, 2).astype(float)
        # Perspective moves the corners' mean, but not the crossing of the diagonals.
        a, b, c, d = np.column_stack([corners, np.ones(4)])
        crossing = np.cross(np.cross(a, c), np.cross(b, d))
        return Feature(crossing[:2] / crossing[2], area, corners)


def square_orientation(corners: Array, covariances: Array) -> tuple[Array, Array]:
    """The quaternion of a square with these corners (4, 3), and its (3, 3) fixed-axis covariance.

    Depth is far less certain than the outline, so the corners are weighed by their covariances.
    """
    centre = corners.mean(axis=0)
    rotation = Rotation.align_vectors(corners - centre, SQUARE)[0]
    half_side = np.linalg.norm(corners - centre, axis=1).mean() / np.sqrt(2)
    whiten = np.linalg.inv(np.linalg.cholesky(covariances))
    for _ in range(5):
        arms = rotation.apply(SQUARE)
        by_turn = half_side * np.cross(np.eye(3), arms[:, None]).transpose(0, 2, 1)
        by_shift = np.broadcast_to(np.eye(3), (4, 3, 3))
        jacobian = whiten @ np.concatenate([by_turn, by_shift, arms[..., None]], axis=2)
        gain = np.linalg.pinv(jacobian.reshape(12, 7))
        step = gain @ (whiten @ (corners - centre - half_side * arms)[..., None]).ravel()
        rotation = Rotation.from_rotvec(step[:3]) * rotation
        centre, half_side = centre + step[3:6], half_side + step[6]
    return Transform(rotation.as_matrix()).quaternion, gain[:3] @ gain[:3].T


def _identifier(marker: str, count: int) -> int:
    digits = marker.removeprefix(PREFIX)
    if not digits.isdecimal() or int(digits) >= count:
        raise EsgpError(
            f"the marker is {marker!r}, but aruco_dictionary has the ids 0 to {count - 1}"
        )
    return int(digits)
