"""Which left and right features can be one thing in space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.vision.camera import Camera, Rays
from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.settings import TrackerSettings
from esgp_ros.vision.stereo import StereoRig

NOT_SEEN = "not seen by both cameras"
NO_CROSSING = "rays do not meet in front"
OFF_LINE = "beyond max_epipolar_error"
TOO_FAR = "beyond max_range"
WRONG_SIZE = "wrong size"
MOSTLY_HIDDEN = "mostly hidden"
SIZE_RATIO = 1.6
SIZE_NOISE = 0.05
# Radii by which shading and fingers may part the centres that two cameras find of one ball.
CENTRE_ERROR = 0.5


@dataclass(frozen=True, eq=False)
class Match:
    left: Feature
    right: Feature
    point: Array  # (3,)
    unit_covariance: Array  # (3, 3), for one pixel of noise
    epipolar_error: float
    doubt: float  # pixels of error, over and above the usual noise
    diameters: tuple[float, float]  # metres, as each camera sees it; 0 if unknown

    @property
    def features(self) -> tuple[Feature, Feature]:
        return self.left, self.right

    @property
    def pixels(self) -> Array:
        return np.array([self.left.pixel, self.right.pixel])

    @property
    def diameter(self) -> float:
        """Cover only ever makes a marker look smaller."""
        return max(self.diameters)

    @property
    def quality(self) -> float:
        return math.sqrt(self.left.quality * self.right.quality)

    @property
    def agreement(self) -> float:
        """1 if the two views agree wholly, and less as the rays' gap and the doubt grow."""
        return 1 / (1 + (self.epipolar_error + self.doubt) / max(self.left.radius, 1.0))

    @property
    def is_mostly_hidden(self) -> bool:
        """So little of a ball shows that its centre is a guess."""
        return 0 < CENTRE_ERROR * max(self.left.radius, self.right.radius) < self.doubt

    @property
    def was_there(self) -> bool:
        return self.left.was_there and self.right.was_there

    def covariance(self, pixel_noise: float) -> Array:
        return (pixel_noise**2 + self.doubt**2) * self.unit_covariance


def match_features(
    rig: StereoRig, left: Sequence[Feature], right: Sequence[Feature], settings: TrackerSettings
) -> tuple[list[Match], str]:
    """Every pair that passes the gates; if none does, the gate that stopped the last ones."""
    if not left or not right:
        return [], NOT_SEEN
    rows = np.indices((len(left), len(right))).reshape(2, -1)
    views = list(zip(rig.cameras, (left, right), rows, strict=True))
    rays = [eye.rays(np.array([own.pixel for own in view]))[row] for eye, view, row in views]
    found = rig.intersect(*rays)
    areas = np.array([[view[index].area for index in row] for _, view, row in views])
    sizes = np.array(
        [_diameters(*own, found.points) for own in zip(rig.cameras, rays, areas, strict=True)]
    )
    radii = np.array([[view[index].radius for index in row] for _, view, row in views])
    allowed = settings.max_epipolar_error + CENTRE_ERROR * radii.min(axis=0)
    gates = {
        NO_CROSSING: found.valid,
        OFF_LINE: found.epipolar_error <= allowed,
        TOO_FAR: np.linalg.norm(found.points, axis=1) <= settings.max_range,
        WRONG_SIZE: _plausible(sizes, settings.marker_diameter if left[0].edges is None else 0),
    }
    passed = np.ones(len(found.points), dtype=bool)
    for reason, gate in gates.items():
        passed &= gate
        if not passed.any():
            return [], reason
    hidden, matches = _occlusion_error(sizes, areas), []
    for pair in np.flatnonzero(passed):
        one, other = left[rows[0, pair]], right[rows[1, pair]]
        doubt = math.hypot(one.doubt, other.doubt, hidden[pair])
        error = float(found.epipolar_error[pair])
        point, covariance = found.points[pair], found.covariance[pair]
        diameters = float(sizes[0, pair]), float(sizes[1, pair])
        matches.append(Match(one, other, point, covariance, error, doubt, diameters))
    return matches, ""


def _diameters(camera: Camera, rays: Rays, areas: Array, points: Array) -> Array:
    """Of the balls at `points` that would cover these `areas` of the image."""
    (a, b), (c, d) = rays.scale.transpose(1, 2, 0)
    x, y = rays.slopes.T
    own = camera.from_rig.apply(points)
    with np.errstate(all="ignore"):
        solid_angle = areas / (np.abs(a * d - b * c) * (1 + x * x + y * y) ** 1.5)
        diameters: Array = np.sqrt(4 / np.pi * solid_angle * (own * own).sum(axis=1))
    return diameters


def _plausible(sizes: Array, wanted: float) -> Array:
    """Whether both cameras see about one size, and the wanted one. A size of 0 is unknown."""
    larger = sizes.max(axis=0)
    alike: Array = larger <= SIZE_RATIO * sizes.min(axis=0)
    if wanted:
        alike &= (larger == 0) | ((wanted / SIZE_RATIO <= larger) & (larger <= wanted * SIZE_RATIO))
    return alike


def _occlusion_error(sizes: Array, areas: Array) -> Array:
    """Pixels by which a centre is off, when one camera sees less of the marker than the other.

    Hiding the area a at the rim of a disc takes a / 2πr off its radius and moves its centre a / πr.
    """
    loss = np.ptp(sizes, axis=0) / np.maximum(sizes.max(axis=0), 1e-12)
    error: Array = 2 * np.maximum(loss - SIZE_NOISE, 0) * np.sqrt(areas.max(axis=0) / np.pi)
    return error
