"""From views of a chessboard to a stereo rig."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.calibration.chessboard import Board, BoardView
from esgp_ros.vision.camera import FISHEYE, PLUMB_BOB, RATIONAL, Camera
from esgp_ros.vision.stereo import StereoRig

FEWEST_VIEWS = 3
LEAST_TILT = np.radians(10.0)
POOR_PIXELS = 1.0


@dataclass(frozen=True)
class StereoCalibration:
    rig: StereoRig
    views: tuple[BoardView, ...]  # those that were used
    pixel_error: float  # RMS distance between the corners found and the corners projected

    @property
    def coverage(self) -> float:
        """The share of the image that the boards span. The lens is a guess beyond it."""
        corners = np.vstack([view.left for view in self.views]).astype(np.float32)
        return float(cv2.contourArea(cv2.convexHull(corners)) / np.prod(self.rig.left.size))


def calibrate_stereo(
    views: Sequence[BoardView], board: Board, model: str = PLUMB_BOB
) -> StereoCalibration:
    """Fit each lens alone, then the pose between them. A pair that disagrees is left out."""
    if len(views) < FEWEST_VIEWS:
        raise EsgpError(f"{len(views)} pairs show the board; take {FEWEST_VIEWS} at least, or 15")
    if odd := next((view for view in views if view.size != views[0].size), None):
        raise EsgpError(f"{odd.name} and {views[0].name} differ in size; use one resolution")
    try:
        left = _fit_lens([view.left for view in views], views[0].size, board, model)
        right = _fit_lens([view.right for view in views], views[0].size, board, model)
        kept, between, errors = _fit_pose_without_misfits(list(views), left, right, board)
    except cv2.error as error:
        raise EsgpError(
            f"OpenCV cannot fit the {model} model ({error.err}); take more views, or another model"
        ) from error
    pixel_error = float(np.sqrt(np.mean(errors**2)))
    if pixel_error > POOR_PIXELS:
        warnings.warn(
            f"the fit is poor ({pixel_error:.2f} px): hold the board still and flat, "
            "or try another lens model",
            EsgpWarning,
            stacklevel=2,
        )
    rig = StereoRig(left, replace(right, from_rig=between))
    return StereoCalibration(rig, tuple(kept), pixel_error)


def measure_squares(rig: StereoRig, views: Sequence[BoardView], board: Board) -> Array:
    """The side, in metres, of every square in `views` as `rig` triangulates it."""
    corners = [rig.triangulate(view.left, view.right).points for view in views]
    sides = np.concatenate([board.sides(own) for own in corners])
    return np.asarray(sides[np.isfinite(sides)])


def _fit_lens(corners: list[Array], size: tuple[int, int], board: Board, model: str) -> Camera:
    if model == FISHEYE:
        flags = cv2.fisheye.CALIB_RECOMPUTE_EXTRINSIC | cv2.fisheye.CALIB_FIX_SKEW
        known, seen = [board.points[None]] * len(corners), [own[None] for own in corners]
        fit = cv2.fisheye.calibrate(known, seen, size, None, None, flags=flags)
    else:
        flags = cv2.CALIB_RATIONAL_MODEL if model == RATIONAL else 0
        known = _single([board.points] * len(corners))
        fit = cv2.calibrateCamera(known, _single(corners), size, None, None, flags=flags)
    _, matrix, distortion, turns, _ = fit
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    if np.abs(normals @ normals.T).min() > np.cos(LEAST_TILT):
        raise EsgpError(
            "the board faces the same way in every view, which leaves the focal length unknown; "
            "tilt it up, down, left and right"
        )
    return Camera(size, matrix, distortion.ravel()[:8], model)


def _fit_pose_without_misfits(
    views: list[BoardView], left: Camera, right: Camera, board: Board
) -> tuple[list[BoardView], Transform, Array]:
    """The board may have moved between the two shutters, or the files may be wrongly paired."""
    ideal = [(_ideal(left, view.left), _ideal(right, view.right)) for view in views]
    usable = [row for row, pair in enumerate(ideal) if np.isfinite(pair).all()]
    if len(usable) < FEWEST_VIEWS:
        raise EsgpError("the lens model does not explain the corners; take more views")
    while True:
        between, errors = _fit_pose([ideal[row] for row in usable], left, right, board)
        if len(usable) == FEWEST_VIEWS or errors.max() < max(POOR_PIXELS, 3 * np.median(errors)):
            break
        usable.pop(int(errors.argmax()))
    for row in sorted(set(range(len(views))) - set(usable)):
        message = f"{views[row].name} is left out: it disagrees with the rest; did the board move?"
        warnings.warn(message, EsgpWarning, stacklevel=3)
    return [views[row] for row in usable], between, errors


def _ideal(camera: Camera, pixels: Array) -> Array:
    """The pixels with no distortion, so that one routine serves every lens model."""
    ideal: Array = camera.rays(pixels).slopes * np.diag(camera.matrix)[:2] + camera.matrix[:2, 2]
    return ideal


def _fit_pose(
    pairs: Sequence[tuple[Array, Array]], left: Camera, right: Camera, board: Board
) -> tuple[Transform, Array]:
    """The transform from the left camera to the right, and each pair's RMS error in pixels."""
    fit = cv2.stereoCalibrateExtended(
        _single([board.points] * len(pairs)),
        *(_single(side) for side in zip(*pairs, strict=True)),
        *(left.matrix.copy(), np.zeros(5), right.matrix.copy(), np.zeros(5), left.size),
        *(np.eye(3), np.zeros((3, 1))),
        flags=cv2.CALIB_FIX_INTRINSIC,
    )
    rotation, translation, errors = fit[5], fit[6], fit[-1].reshape(len(pairs), 2)
    return Transform(rotation, translation.ravel()), np.sqrt(np.mean(errors**2, axis=1))


def _single(arrays: Sequence[Array]) -> list[Array]:
    return [array.astype(np.float32) for array in arrays]
