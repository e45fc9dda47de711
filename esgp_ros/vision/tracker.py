"""The stereo tracker: images or pixels in, marker positions with their covariance out.

The tracker node, the bag reader and the simulator all run this one class.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform
from esgp_ros.vision.detection.aruco import PREFIX, ArucoDetector
from esgp_ros.vision.detection.colour import ColourDetector, check_colours
from esgp_ros.vision.detection.features import Feature, View
from esgp_ros.vision.detection.square import corner_rays, square_pose
from esgp_ros.vision.settings import TrackerSettings
from esgp_ros.vision.stereo import StereoRig
from esgp_ros.vision.tracking.marker import MarkerTracker, Outcome
from esgp_ros.vision.tracking.matching import NO_CROSSING, Match
from esgp_ros.vision.tracking.pairing import LEFT, RIGHT, SIDES, CameraFrame, Pairer, pair_stamp

__all__ = ["LEFT", "RIGHT", "MarkerPose", "StereoObservation", "StereoTracker", "TrackerSettings"]

TRACKED = "tracked"
GREY = "frames with no colour"


@dataclass(frozen=True)
class StereoView:
    """What both cameras saw at one instant."""

    stamp: int
    left: View
    right: View


@dataclass(frozen=True, eq=False)
class MarkerPose:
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

    def moved(self, transform: Transform) -> "MarkerPose":
        return MarkerPose(
            transform.apply(self.point),
            transform.apply_to_covariance(self.pose_covariance),
            None if self.orientation is None else transform.apply_to_orientation(self.orientation),
        )


@dataclass(frozen=True)
class StereoObservation:
    """In the left camera's raw optical frame."""

    stamp: int  # nanoseconds
    markers: tuple[MarkerPose | None, ...]  # in the order of the settings
    objects: Mapping[str, MarkerPose] = field(default_factory=dict)  # those that were seen


class StereoTracker:
    """Each method returns the observations that its frame completes: nearly always none or one."""

    def __init__(self, rig: StereoRig, settings: TrackerSettings | None = None) -> None:
        self.rig = rig
        self.settings = settings or TrackerSettings()
        self.counts: Counter[str] = Counter()  # frames, pairs, and what became of the markers
        self.view: StereoView | None = None  # the latest pair
        self.outcomes: tuple[str, ...] = ()  # what became there of each marker that is sought
        self._colours, self._tags = make_detectors(self.settings)
        self._pairer = Pairer(self.settings.max_skew)
        self._images: list[Array] = []
        self._restart()

    @property
    def pixel_noise(self) -> float:
        """Of the first marker."""
        return self._markers[0].pixel_noise

    @property
    def mistaken_until(self) -> float:
        """The observations up to this stamp have proved to be of a still look-alike; or -inf."""
        hands = self._markers[: len(self.settings.markers)]
        return max((marker.mistaken_until for marker in hands), default=-np.inf)

    def fitting_dictionary(self) -> str:
        """Another ArUco dictionary, by which the latest images hold a wanted marker; or "".

        It takes as long as some thirty pairs.
        """
        return self._tags.fitting_dictionary(self._images) if self._tags else ""

    def track(self, stamp: int, left: Array, right: Array) -> list[StereoObservation]:
        """Take two bgr8 images of one instant."""
        return self.add_image(LEFT, stamp, left) + self.add_image(RIGHT, stamp, right)

    def add_image(self, side: int, stamp: int, image: Array) -> list[StereoObservation]:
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
        if self._colours and not np.ptp(image[::32, ::32], axis=2).any():
            self.counts[GREY] += 1
        # It is kept until the next pair, and a driver may reuse its buffer.
        return self._add(side, stamp, image.copy())

    def add_pixel(self, side: int, stamp: int, pixel: ArrayLike) -> list[StereoObservation]:
        """Take the first marker's pixel (u, v), as another detector found it."""
        return self._add(side, stamp, finite_array(pixel, f"the {SIDES[side]} pixel", (2,)).copy())

    def _restart(self) -> None:
        self._markers = [
            MarkerTracker(self.rig, self.settings, self.settings.is_object(name))
            for name in self.settings.sought
        ]

    def _add(self, side: int, stamp: int, content: Array) -> list[StereoObservation]:
        self.counts[f"{SIDES[side]} frames"] += 1
        pair = self._pairer.add(side, int(stamp), content)
        if pair is None:
            return []
        if pair[LEFT].content.ndim != pair[RIGHT].content.ndim:
            raise EsgpError("one camera gives images and the other pixels; both must give the same")
        self.counts["pairs"] += 1
        if self.view and pair_stamp(pair) <= self.view.stamp:
            # A bag has looped. Its second pass must give what the first gave.
            self._restart()
        outcomes = self._in_images(pair) if content.ndim == 3 else self._in_pixels(pair)
        found = [
            {at: own for at, match in new if (own := self._sighting(match, marker.pixel_noise))}
            for marker, (new, _) in zip(self._markers, outcomes, strict=True)
        ]
        left, right = (tuple(own.features[side] for own in self._markers) for side in range(2))
        self.view = StereoView(pair_stamp(pair), left, right)
        self.outcomes = tuple(
            TRACKED if sightings else reason or NO_CROSSING
            for sightings, (_, reason) in zip(found, outcomes, strict=True)
        )
        self.counts.update(self.outcomes)
        stamps = sorted({stamp for sightings in found for stamp in sightings})
        return [self._observation(at, [own.get(at) for own in found]) for at in stamps]

    def _observation(self, stamp: int, sightings: list[MarkerPose | None]) -> StereoObservation:
        seen = dict(zip(self.settings.sought, sightings, strict=True))
        names = self.settings.object_markers
        objects = {name: own for name, marker in names.items() if (own := seen[marker])}
        return StereoObservation(stamp, tuple(sightings[: len(self.settings.markers)]), objects)

    def _in_pixels(self, pair: tuple[CameraFrame, CameraFrame]) -> list[Outcome]:
        first, *others = self._markers
        given = [[Feature(frame.content)] for frame in pair]
        return [first.take(pair, given), *(own.take(pair, ([], [])) for own in others)]

    def _in_images(self, pair: tuple[CameraFrame, CameraFrame]) -> list[Outcome]:
        self._images = [frame.content for frame in pair]
        tags = [self._tags.detect(image) for image in self._images] if self._tags else []
        return [
            marker.look(pair, self._colours[name])
            if name in self._colours
            else marker.take(pair, [view[name] for view in tags])
            for name, marker in zip(self.settings.sought, self._markers, strict=True)
        ]

    def _sighting(self, match: Match, pixel_noise: float) -> MarkerPose | None:
        if match.left.edges is None or match.right.edges is None:
            return MarkerPose(match.point, match.covariance(pixel_noise))
        corners = self.rig.intersect(
            corner_rays(self.rig.left, match.left.edges),
            corner_rays(self.rig.right, match.right.edges),
        )
        if not corners.valid.all():
            return None
        variance = pixel_noise**2 + match.doubt**2
        centre, turn, covariance = square_pose(corners.points, variance * corners.covariance)
        return MarkerPose(centre, covariance, turn)


def make_detectors(
    settings: TrackerSettings,
) -> tuple[dict[str, ColourDetector], ArucoDetector | None]:
    """One for each coloured marker, and one for all the ArUco markers."""
    tags = [marker for marker in settings.sought if marker.startswith(PREFIX)]
    colours = [marker for marker in settings.sought if marker not in tags]
    check_colours(colours)
    detectors = {name: ColourDetector(name, settings, colours) for name in colours}
    return detectors, ArucoDetector(tags, settings.aruco_dictionary) if tags else None
