"""The stereo tracker: images or pixels in, marker positions with their covariance out.

The tracker node, the bag reader and the simulator all run this one class.
"""

from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.detection import aruco
from esgp_ros.vision.detection.colour import ColourDetector
from esgp_ros.vision.detection.features import Detector, Feature, View
from esgp_ros.vision.detection.square import corner_rays, square_pose
from esgp_ros.vision.settings import TrackerSettings
from esgp_ros.vision.stereo import PIXEL_NOISE, StereoRig
from esgp_ros.vision.tracking.matching import Match, match_features
from esgp_ros.vision.tracking.pairing import LEFT, RIGHT, SIDES, Pairer, StereoView
from esgp_ros.vision.tracking.tracks import MarkerTracks

__all__ = ["LEFT", "RIGHT", "Observation", "Sighting", "StereoTracker", "TrackerSettings"]

TRACKED = "tracked"
GREY = "frames with no colour"
NOT_FOLLOWED = "a jump, or a look-alike"
NOISE_WINDOW, NOISE_WARM_UP = 100, 10
# Pixels of error along the baseline that the rays' gap cannot show, such as a background's pull.
UNSEEN_NOISE = 0.02


@dataclass(frozen=True, eq=False)
class Sighting:
    """One marker at one instant. Only an ArUco marker has an orientation."""

    point: Array  # (3,) metres
    pose_covariance: Array  # (3, 3), or (6, 6) with the turns about the fixed axes
    orientation: Array | None = None  # (4,) x, y, z, w

    @property
    def covariance(self) -> Array:
        """(3, 3), of the point."""
        return self.pose_covariance[:3, :3]

    @property
    def pose(self) -> Array:
        """The point, then the orientation if there is one."""
        return self.point if self.orientation is None else np.append(self.point, self.orientation)

    def moved(self, transform: Transform) -> "Sighting":
        return Sighting(
            transform.apply(self.point),
            transform.apply_to_covariance(self.pose_covariance),
            None if self.orientation is None else transform.apply_to_orientation(self.orientation),
        )


@dataclass(frozen=True)
class Observation:
    """In the left camera's raw optical frame."""

    stamp: int  # nanoseconds
    markers: tuple[Sighting | None, ...]  # in the order of the settings; at least one is there


class StereoTracker:
    """Each method returns the observations that its frame completes: nearly always none or one."""

    def __init__(self, rig: StereoRig, settings: TrackerSettings | None = None) -> None:
        self.rig = rig
        self.settings = settings or TrackerSettings()
        self.counts: Counter[str] = Counter()  # frames, pairs, and what became of the markers
        self.view: StereoView | None = None  # the latest pair
        self.outcomes: tuple[str, ...] = ()  # what became of each marker in it
        self._detectors = make_detectors(self.settings)
        self._seeks_colour = any(type(own) is ColourDetector for own in self._detectors.values())
        self._pairer = Pairer(self.settings.max_skew, rig.left.matrix[0, 0])
        self._restart()

    @property
    def pixel_noise(self) -> float:
        """Of the first marker."""
        return self._pixel_noise(0)

    def track(self, stamp: int, left: Array, right: Array) -> list[Observation]:
        """Take two bgr8 images of one instant."""
        return self.add_image(LEFT, stamp, left) + self.add_image(RIGHT, stamp, right)

    def add_image(self, side: int, stamp: int, image: Array) -> list[Observation]:
        """Take one camera's bgr8 image."""
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise EsgpError(f"an image must be bgr8, not {image.dtype} of shape {image.shape}")
        size, calibrated = image.shape[1::-1], self.rig.cameras[side].size
        if all(calibrated) and size != calibrated:
            raise EsgpError(
                "the {} image is {}x{}, but its calibration is for {}x{}".format(
                    SIDES[side], *size, *calibrated
                )
            )
        if self._seeks_colour and not np.ptp(image[::32, ::32], axis=2).any():
            self.counts[GREY] += 1
        found: dict[str, list[Feature]] = {}
        for markers, detector in self._detectors.items():
            found.update(zip(markers, detector.detect(image), strict=True))
        return self._add(side, stamp, tuple(found[marker] for marker in self.settings.markers))

    def add_pixel(self, side: int, stamp: int, pixel: ArrayLike) -> list[Observation]:
        """Take the first marker's pixel (u, v), as another detector found it."""
        feature = Feature(finite_array(pixel, f"the {SIDES[side]} pixel", (2,)))
        return self._add(side, stamp, ([feature], *([] for _ in self.settings.markers[1:])))

    def _restart(self) -> None:
        self._tracks = [MarkerTracks(self.settings.max_speed) for _ in self.settings.markers]
        self._errors: list[deque[float]] = [deque(maxlen=NOISE_WINDOW) for _ in self._tracks]

    def _add(self, side: int, stamp: int, view: View) -> list[Observation]:
        self.counts[f"{SIDES[side]} frames"] += 1
        pair = self._pairer.add(side, int(stamp), view)
        if pair is None:
            return []
        self.counts["pairs"] += 1
        if self.view and pair.stamp <= self.view.stamp:
            # A bag has looped. Its second pass must give what the first gave.
            self._restart()
        results = [self._follow(marker, pair) for marker in range(len(self._tracks))]
        self.view, self.outcomes = pair, tuple(outcome for _, outcome in results)
        self.counts.update(self.outcomes)
        stamps = sorted({stamp for sightings, _ in results for stamp in sightings})
        return [Observation(at, tuple(own.get(at) for own, _ in results)) for at in stamps]

    def _follow(self, marker: int, pair: StereoView) -> tuple[dict[int, Sighting], str]:
        matches, obstacle = match_features(
            self.rig, pair.left[marker], pair.right[marker], self.settings
        )
        followed = self._tracks[marker].update(pair.stamp, matches, self._pixel_noise(marker))
        self._errors[marker].extend(own.epipolar_error for _, own in followed if not own.doubt)
        noise = self._pixel_noise(marker)
        sightings = {at: own for at, match in followed if (own := self._sighting(match, noise))}
        return sightings, TRACKED if sightings else obstacle or NOT_FOLLOWED

    def _pixel_noise(self, marker: int) -> float:
        """The rays' gap has the noise of two pixels. A usual value stands in until it is known."""
        if self.settings.pixel_noise:
            return self.settings.pixel_noise
        variances = np.square(self._errors[marker]) / 2
        if len(variances) < NOISE_WARM_UP:
            variances = np.append(variances, PIXEL_NOISE**2)
        return float(np.sqrt(variances.mean() + UNSEEN_NOISE**2))

    def _sighting(self, match: Match, pixel_noise: float) -> Sighting | None:
        if match.left.edges is None or match.right.edges is None:
            return Sighting(match.point, match.covariance(pixel_noise))
        corners = self.rig.intersect(
            corner_rays(self.rig.left, match.left.edges),
            corner_rays(self.rig.right, match.right.edges),
        )
        if not corners.valid.all():
            return None
        variance = pixel_noise**2 + match.doubt**2
        centre, turn, covariance = square_pose(corners.points, variance * corners.covariance)
        return Sighting(centre, covariance, turn)


def make_detectors(settings: TrackerSettings) -> dict[tuple[str, ...], Detector]:
    """The detectors that the settings call for, each under its markers."""
    tags = tuple(marker for marker in settings.markers if marker.startswith(aruco.PREFIX))
    colours = tuple(marker for marker in settings.markers if marker not in tags)
    detectors: dict[tuple[str, ...], Detector] = {}
    if colours:
        detectors[colours] = ColourDetector(colours, settings)
    if tags:
        detectors[tags] = aruco.ArucoDetector(tags, settings.aruco_dictionary)
    return detectors
