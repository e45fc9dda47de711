"""Real coloured balls, filmed by one camera: how often each is found, and how well it is followed.

A shifted copy of each frame stands in for the second camera, so this says nothing about depth.
"""

import csv
import math
import re
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.downloads import data_file, data_folder, sources
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.camera import Camera
from esgp_ros.vision.detection.colour import ColourDetector
from esgp_ros.vision.stereo import StereoRig
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings

VIDEOS = (
    "green_in_hand",
    "juggle",
    "orange_bounce",
    "orange_dribble",
    "pendulum",
    "red_disc",
    "tennis_throw",
    "yellow_dribble",
)
PHOTOGRAPHS = ("red_in_hand",)
# These have skin, wood or red clutter in view, and nothing that could be called a red ball.
WITH_NO_RED_BALL = ("green_in_hand", "tennis_throw", "yellow_dribble")
FRAME_NS = 10**9 // 30
BASELINE, DEPTH = 0.05, 1.0  # metres
# The second camera is darker and warmer, has noise of its own, and is a pixel out of calibration.
GAINS, NOISE, DROP = (0.8, 0.87, 0.94), 2.0, 1.0


class Label(NamedTuple):
    pixel: tuple[float, float]
    radius: float
    colour: str

    def holds(self, pixel: Array) -> bool:
        return math.dist(pixel, self.pixel) <= self.radius


def footage_rows(settings: BenchSettings) -> list[Row]:
    folder = data_folder() / "footage"
    if not all((folder / name / "reference.csv").is_file() for name in VIDEOS + PHOTOGRAPHS):
        message = f"the real footage is left out: its labels are not in {folder}/*/reference.csv"
        warnings.warn(message, EsgpWarning, stacklevel=2)
        return []
    videos = ("red_disc",) if settings.quick else VIDEOS
    found = {name: detect(name) for name in videos + PHOTOGRAPHS}
    followed = {
        f"{name} {colour}": follow(name, colour)
        for name in videos
        for colour in sorted({own.colour for each in labels(name).values() for own in each})
    }
    absent = {name: follow(name, "red") for name in WITH_NO_RED_BALL if name in videos}
    times = ("following_us", "following"), ("searching_us", "searching")
    return [
        *_rows("real balls found", found, ("found", "labels"), ("ranked_first", "labels")),
        *_rows(
            "real balls followed", followed, ("followed", "labels"), ("false", "judged"), *times
        ),
        *_rows("no red ball in view", absent, ("points", "pairs")),
    ]


def detect(name: str) -> Counter[str]:
    """Each labelled frame on its own. A ball is first if only other labelled balls precede it."""
    counts: Counter[str] = Counter()
    labelled = labels(name)
    for number, image in frames(name):
        for label in labelled.get(number, []):
            features = ColourDetector(label.colour, TrackerSettings()).search(image)
            twins = [own for own in labelled[number] if own.colour == label.colour and own != label]
            hits = [
                math.dist(feature.pixel, label.pixel) <= label.radius / 2
                for feature in features
                if label.holds(feature.pixel) or not any(own.holds(feature.pixel) for own in twins)
            ]
            counts.update(labels=1, found=any(hits), ranked_first=any(hits[:1]))
    return counts


def follow(name: str, colour: str) -> Counter[str]:
    """The whole tracker on every frame. Its points are judged on the labelled ones."""
    counts: Counter[str] = Counter()
    tracker, points, was_tracked = None, {}, False
    for number, left, right in shifted_pairs(name):
        tracker = tracker or StereoTracker(shifted_rig(left), TrackerSettings(markers=(colour,)))
        start = time.process_time()
        observations = tracker.track(number * FRAME_NS, left, right)
        state = "following" if was_tracked and observations else "searching"
        counts.update({state: 1, f"{state}_us": round(1e6 * (time.process_time() - start))})
        was_tracked = bool(observations)
        for observation in observations:
            (marker,) = filter(None, observation.markers)
            points[observation.stamp // FRAME_NS] = tracker.rig.project([marker.point])
    counts.update(pairs=counts["following"] + counts["searching"], points=len(points))
    for number, own in labels(name).items():
        for label in (label for label in own if label.colour == colour):
            counts["labels"] += 1
            if tracker and number in points:
                (left,), (right,) = points[number]
                shift = _disparity(max(tracker.rig.left.size))
                is_right = label.holds(left) and label.holds(right + np.array([shift, 0]))
                counts.update(judged=1, followed=is_right, false=not is_right)
    return counts


def labels(name: str) -> dict[int, list[Label]]:
    """By the frame's number."""
    found = defaultdict(list)
    with (data_folder() / "footage" / name / "reference.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            pixel = float(row["u"]), float(row["v"])
            found[int(row["frame"])].append(Label(pixel, float(row["radius"]), row["colour"]))
    return dict(found)


def frames(name: str) -> Iterator[tuple[int, Array]]:
    """A video's frames count from 0. A picture's number ends its file's name."""
    for file in sorted(own for own in sources() if own.startswith(f"footage/{name}/")):
        path = data_file(file)
        if path.suffix == ".mp4":
            video = cv2.VideoCapture(str(path))
            yield from enumerate(video.retrieve()[1] for _ in iter(video.grab, False))
        else:
            yield int(re.findall(r"\d+", path.stem)[-1]), np.asarray(cv2.imread(str(path)))


def shifted_pairs(name: str) -> Iterator[tuple[int, Array, Array]]:
    """Each frame, and what a poorer camera beside it would see if the scene were flat."""
    rng, noise = np.random.default_rng(0), None
    for number, left in frames(name):
        height, width = left.shape[:2]
        if noise is None:
            noise = np.rint(NOISE * rng.standard_normal((2 * height, width, 3))).astype(np.int16)
        shift = np.array([[1.0, 0, -_disparity(max(height, width))], [0, 1, DROP]])
        right = cv2.transform(cv2.warpAffine(left, shift, (width, height)), np.diag(GAINS))
        top = int(rng.integers(height))
        yield number, left, cv2.add(right, noise[top : top + height], dtype=cv2.CV_8U)


def shifted_rig(image: Array) -> StereoRig:
    """The cameras by which `shifted_pairs` puts everything at `DEPTH`."""
    height, width = image.shape[:2]
    focal_length = max(height, width)
    matrix = np.array([[focal_length, 0, width / 2], [0, focal_length, height / 2], [0, 0, 1]])
    beside = Transform(np.eye(3), np.array([-BASELINE, 0, 0]))
    return StereoRig(
        Camera((width, height), matrix), Camera((width, height), matrix, from_rig=beside)
    )


def _disparity(focal_length: float) -> float:
    return focal_length * BASELINE / DEPTH


def _rows(task: str, counts: dict[str, Counter[str]], *ratios: tuple[str, str]) -> list[Row]:
    """Each count as a share of another, for each recording and for all."""
    counts = {**counts, "all": sum(counts.values(), Counter())}
    return [
        Row(task, "esgp", part, own[part] / own[whole], {"recording": name}, {"of": own[whole]})
        for name, own in counts.items()
        for part, whole in ratios
        if own[whole]
    ]
