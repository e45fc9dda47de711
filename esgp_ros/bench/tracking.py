"""`esgp bench tracking`: the tracker's accuracy, on real chessboards and on rendered images."""

import os
import time
import warnings
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import chi2

from esgp_ros.arrays import Array
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.errors import EsgpWarning
from esgp_ros.sim.stereo_rig import RATE, Ball, SyntheticRig, synthetic_cameras
from esgp_ros.vision.chessboard import Board, find_boards, pair_image_files
from esgp_ros.vision.stereo_calibration import calibrate_stereo, measure_squares
from esgp_ros.vision.tracker import StereoTracker

CHESSBOARDS = "stereo/opencv_chessboard"
BOARD = Board(9, 6, 0.025)
DISTANCE = 0.5
# Each case's image scale, and its sensor noise in grey levels.
CASES = {"320x240": (1, 3.0), "320x240 noisy": (1, 12.0), "640x480": (2, 3.0)}
FRAME_NS = round(1e9 / RATE)


def run(settings: BenchSettings) -> list[Row]:
    folder = Path(os.environ.get("ESGP_DATA_DIR", "")).expanduser() / CHESSBOARDS
    if folder.is_dir():
        return chessboard_rows(folder) + rendered_rows(settings)
    warnings.warn(
        f"the real chessboard pairs are left out: copy left??.jpg and right??.jpg from OpenCV's "
        f"samples/data to $ESGP_DATA_DIR/{CHESSBOARDS}",
        EsgpWarning,
        stacklevel=2,
    )
    return rendered_rows(settings)


def chessboard_rows(folder: Path) -> list[Row]:
    """Calibrate on every other pair and measure the squares of the rest; then the other way."""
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
    seeds, frames = (1, 40) if settings.quick else (settings.seeds or 3, 200)
    rows = []
    for name, (scale, noise) in CASES.items():
        rig = SyntheticRig(synthetic_cameras(scale), image_noise=noise)
        errors, distances = np.hstack([_errors(rig, frames, seed) for seed in range(seeds)])
        figures = {
            "rmse_mm": 1000 * np.sqrt(np.mean(errors**2)),
            "coverage_95": np.mean(distances <= chi2.ppf(0.95, 3)),
            "tracked": len(errors) / (seeds * frames),
        }
        rows += [Row("tracking", "esgp", *figure, {"images": name}) for figure in _floats(figures)]
    return rows


def time_rows(settings: BenchSettings) -> list[Row]:
    """Processor time on one thread, from two bgr8 images to a point with its covariance."""
    threads, rows = cv2.getNumThreads(), []
    cv2.setNumThreads(1)
    try:
        for name in ("320x240", "640x480"):
            rig = SyntheticRig(synthetic_cameras(CASES[name][0]))
            seconds = _seconds_a_pair(rig, 10 if settings.quick else 60)
            rows.append(Row("speed", "esgp", f"tracking_{name}_ms", 1000 * seconds))
    finally:
        cv2.setNumThreads(threads)
    return rows


def _wander(frames: int, rng: np.random.Generator) -> Array:
    """A hand-paced path (frames, 3) across the view, at about `DISTANCE` from the cameras."""
    phases = np.arange(frames)[:, None] / RATE * [1.3, 1.9, 2.3] + rng.uniform(0, 2 * np.pi, 3)
    path: Array = [0.034, 0.0, DISTANCE] + [0.2, 0.15, 0.05] * np.sin(phases)
    return path


def _errors(rig: SyntheticRig, frames: int, seed: int) -> Array:
    """(2, n): each tracked point's error in metres, and its squared Mahalanobis distance."""
    rng, tracker, found = np.random.default_rng(seed), StereoTracker(rig.cameras), []
    path = _wander(frames, rng)
    for frame, point in enumerate(path):
        for observation in tracker.track(frame * FRAME_NS, *rig.render([Ball(point)], rng)):
            (marker,) = filter(None, observation.markers)
            miss = marker.point - path[observation.stamp // FRAME_NS]
            found.append((np.linalg.norm(miss), miss @ np.linalg.solve(marker.covariance, miss)))
    return np.array(found).T


def _seconds_a_pair(rig: SyntheticRig, frames: int) -> float:
    rng, tracker, seconds = np.random.default_rng(0), StereoTracker(rig.cameras), []
    for frame, point in enumerate(_wander(frames, rng)):
        images = rig.render([Ball(point)], rng)
        start = time.process_time()
        tracker.track(frame * FRAME_NS, *images)
        seconds.append(time.process_time() - start)
    return float(np.median(seconds))


def _floats(figures: dict[str, float]) -> list[tuple[str, float]]:
    return [(metric, float(value)) for metric, value in figures.items()]
