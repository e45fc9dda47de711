"""`esgp bench tracking`: the tracker's accuracy, on real images and on rendered ones."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from esgp_ros.arrays import Array
from esgp_ros.bench.footage import footage_rows
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.errors import EsgpWarning
from esgp_ros.sim.stereo_rig import RATE, Ball, SyntheticRig, Tag, synthetic_cameras
from esgp_ros.vision.calibration.chessboard import Board, find_boards, pair_image_files
from esgp_ros.vision.calibration.stereo import calibrate_stereo, measure_squares
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings

CHESSBOARDS = "stereo/opencv_chessboard"
BOARD = Board(9, 6, 0.025)
DISTANCE = 0.5
JPEG_QUALITY = 80
FRAME_NS = round(1e9 / RATE)


class Conditions(NamedTuple):
    scale: int = 1  # times 320x240
    noise: float = 3.0  # grey levels
    jpeg: bool = False
    marker: str = "green"


CASES = {
    "320x240": Conditions(),
    "320x240 noisy": Conditions(noise=12.0),
    "320x240 JPEG": Conditions(jpeg=True),
    "640x480": Conditions(scale=2),
    "320x240 ArUco": Conditions(marker="aruco:0"),
    "640x480 ArUco": Conditions(scale=2, marker="aruco:0"),
}
TIMED = ("320x240", "640x480", "320x240 ArUco", "640x480 ArUco")


def run(settings: BenchSettings) -> list[Row]:
    with _one_thread():
        real = chessboard_rows() + footage_rows(settings)
    return real + rendered_rows(settings) + time_rows(settings)


def chessboard_rows() -> list[Row]:
    """Calibrate on every other pair and measure the squares of the rest; then the other way."""
    folder = Path(os.environ.get("ESGP_DATA_DIR", "")).expanduser() / CHESSBOARDS
    if not folder.is_dir():
        warnings.warn(
            "the real chessboard pairs are left out: copy left??.jpg and right??.jpg from OpenCV's "
            f"samples/data to $ESGP_DATA_DIR/{CHESSBOARDS}",
            EsgpWarning,
            stacklevel=2,
        )
        return []
    views, rows = find_boards(pair_image_files([folder]), BOARD), []
    for name, first in (("odd pairs", 0), ("even pairs", 1)):
        calibration = calibrate_stereo(views[first::2], BOARD)
        squares = [measure_squares(calibration.rig, [own], BOARD) for own in views[1 - first :: 2]]
        errors = 100 * (np.mean(squares, axis=1) / BOARD.square - 1)
        figures = {
            "square_mm": 1000 * np.mean(squares),
            "error_percent": errors.mean(),
            "worst_pair_percent": np.abs(errors).max(),
            "reprojection_px": calibration.pixel_error,
        }
        labels = {"calibrated_on": name}
        rows += [Row("chessboard", "esgp", *figure, labels) for figure in _floats(figures)]
    return rows


def rendered_rows(settings: BenchSettings) -> list[Row]:
    seeds, frames = (1, 4) if settings.quick else (settings.seeds or 3, 100)
    return [
        Row("tracking", "esgp", *figure, {"images": name})
        for name, case in CASES.items()
        for figure in _floats(accuracy(case, seeds, frames))
    ]


def time_rows(settings: BenchSettings) -> list[Row]:
    """Processor time on one thread, from two bgr8 images to a point with its covariance."""
    frames = 2 if settings.quick else 30
    with _one_thread():
        return [
            Row("tracking time", "esgp", "pair_ms", _pair_ms(CASES[name], frames), {"images": name})
            for name in TIMED
        ]


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def accuracy(case: Conditions, seeds: int, frames: int) -> dict[str, float]:
    errors, distances = np.hstack([_errors(case, frames, seed) for seed in range(seeds)])
    return {
        "rmse_mm": 1000 * np.sqrt(np.mean(errors**2)),
        "coverage_95": np.mean(distances <= chi2.ppf(0.95, 3)),
        "tracked": len(errors) / (seeds * frames),
    }


def _film(case: Conditions, frames: int, seed: int) -> Iterator[tuple[Array, Array, Array]]:
    """A marker's true point and both images, as it wanders about `DISTANCE` at a hand's pace."""
    rig = SyntheticRig(synthetic_cameras(case.scale), image_noise=case.noise)
    rng = np.random.default_rng(seed)
    phases = np.arange(frames)[:, None] / RATE * [1.3, 1.9, 2.3] + rng.uniform(0, 2 * np.pi, 3)
    for wave in np.sin(phases):
        point = np.array([0.034, 0.0, DISTANCE]) + wave * [0.2, 0.15, 0.05]
        turn = Rotation.from_rotvec([np.pi, 0, 0]) * Rotation.from_rotvec([0.4, 0.4, 1.0] * wave)
        thing = Ball(point) if case.marker == "green" else Tag(point, turn.as_quat())
        left, right = (_compressed(own) if case.jpeg else own for own in rig.render([thing], rng))
        yield point, left, right


def _compressed(image: Array) -> Array:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


def _tracker(case: Conditions) -> StereoTracker:
    return StereoTracker(synthetic_cameras(case.scale), TrackerSettings(markers=(case.marker,)))


def _errors(case: Conditions, frames: int, seed: int) -> Array:
    """(2, n): each tracked point's error in metres, and its squared Mahalanobis distance."""
    tracker, path, found = _tracker(case), [], []
    for frame, (point, left, right) in enumerate(_film(case, frames, seed)):
        path.append(point)
        for observation in tracker.track(frame * FRAME_NS, left, right):
            (marker,) = filter(None, observation.markers)
            miss = marker.point - path[observation.stamp // FRAME_NS]
            found.append((np.linalg.norm(miss), miss @ np.linalg.solve(marker.covariance, miss)))
    return np.array(found).T


def _pair_ms(case: Conditions, frames: int) -> float:
    tracker, seconds = _tracker(case), []
    for frame, (_, left, right) in enumerate(list(_film(case, frames, seed=0))):
        start = time.process_time()
        tracker.track(frame * FRAME_NS, left, right)
        seconds.append(time.process_time() - start)
    return 1000 * float(np.median(seconds))


def _floats(figures: dict[str, float]) -> list[tuple[str, float]]:
    return [(metric, float(value)) for metric, value in figures.items()]
