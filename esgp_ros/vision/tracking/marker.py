"""One marker through both cameras: where to look for it, and what to make of what is found."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.vision.detection.colour import ColourDetector, apart
from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.settings import TrackerSettings
from esgp_ros.vision.stereo import PIXEL_NOISE, StereoRig
from esgp_ros.vision.tracking.matching import MOSTLY_HIDDEN, Match, match_features
from esgp_ros.vision.tracking.occlusion import OcclusionFilter
from esgp_ros.vision.tracking.pairing import LEFT, CameraFrame, moved_back, pair_stamp
from esgp_ros.vision.tracking.track import COASTING, MarkerTrack
from esgp_ros.vision.tracking.tracks import PATIENCE, MarkerTracks, ObjectTracks

NOISE_WINDOW, NOISE_WARM_UP = 100, 10
# Pixels of error along the baseline that the rays' gap cannot show, such as a background's pull.
UNSEEN_NOISE = 0.015

Features = Sequence[list[Feature]]  # left, then right
Outcome = tuple[list[tuple[int, Match]], str]  # the new matches and their stamps, or why none


class MarkerTracker:
    """Takes each pair of frames in order, with features that were found in it or to look in it."""

    def __init__(self, rig: StereoRig, settings: TrackerSettings, is_object: bool) -> None:
        self.features: Features = ([], [])  # of the latest pair
        self._rig = rig
        self._settings = replace(settings, marker_diameter=0.0) if is_object else settings
        self._tracks = (ObjectTracks if is_object else MarkerTracks)(settings.max_speed)
        self._uncovered = OcclusionFilter() if is_object else None
        self._errors: deque[float] = deque(maxlen=NOISE_WINDOW)
        self._pair: Sequence[CameraFrame] = ()
        self._searched_at = 0
        self._coloured: Array | None = None  # where the left image had the colour at that search

    @property
    def pixel_noise(self) -> float:
        """The rays' gap has the noise of two pixels. A usual value stands in until it is known."""
        if self._settings.pixel_noise:
            return self._settings.pixel_noise
        variances = [error**2 / 2 for error in self._errors]
        if len(variances) < NOISE_WARM_UP:
            variances.append(PIXEL_NOISE**2)
        return math.sqrt(sum(variances) / len(variances) + UNSEEN_NOISE**2)

    @property
    def mistaken_until(self) -> float:
        return self._tracks.mistaken_until

    def take(self, pair: Sequence[CameraFrame], features: Features) -> Outcome:
        return self._update(pair, features, *self._match(pair, features))

    def look(self, pair: Sequence[CameraFrame], detector: ColourDetector) -> Outcome:
        """Look near the followed ball for its own colour. Search everywhere only if need be."""
        stamp, track = pair_stamp(pair), self._tracks.followed
        images = [frame.content for frame in pair]
        previous = [
            old.content if old and old.content.shape == image.shape else None
            for old, image in zip(self._pair or (None, None), images, strict=True)
        ]
        near: Features = ([], [])
        if track and track.is_recent(stamp):
            watched = [track, *self._tracks.contenders(stamp)]
            near = [
                apart([one for own in watched for one in _look_near(detector, own, stamp, *view)])
                for view in zip(range(2), images, previous, strict=True)
            ]
            matches, obstacle = self._match(pair, near)
            if not any(self._tracks.continues(stamp, own, self.pixel_noise) for own in matches):
                near = ([], [])
            elif not self._may_have_rival(stamp, track, detector, images[LEFT]):
                return self._update(pair, near, matches, obstacle)
        features = [
            detector.search(image, before, own)
            for image, before, own in zip(images, previous, near, strict=True)
        ]
        outcome = self.take(pair, features)
        track, self._searched_at = self._tracks.followed, stamp
        self._coloured = detector.coloured(images[LEFT], track.colours[LEFT]) if track else None
        return outcome

    def _may_have_rival(
        self, stamp: int, track: MarkerTrack, detector: ColourDetector, image: Array
    ) -> bool:
        """A search is slow, so it waits for the colour to turn up somewhere new."""
        if self._tracks.is_settled(stamp):
            return False
        pause = PATIENCE if track.rest(stamp) <= PATIENCE else COASTING
        return (stamp - self._searched_at) / 1e9 >= pause and detector.has_spread(
            self._coloured, image, track.colours[LEFT], track.last.left
        )

    def _match(self, pair: Sequence[CameraFrame], features: Features) -> tuple[list[Match], str]:
        """The later camera's features are first moved back to the earlier stamp."""
        stamp, focal_length, aligned = pair_stamp(pair), self._rig.left.matrix[0, 0], []
        for side, frame in enumerate(pair):
            late = (frame.stamp - stamp) / 1e9
            interval = (frame.stamp - self._pair[side].stamp) / 1e9 if self._pair else np.inf
            past = self.features[side]
            aligned.append(
                [moved_back(own, past, late, interval, focal_length) for own in features[side]]
            )
        return match_features(self._rig, aligned[0], aligned[1], self._settings)

    def _update(
        self, pair: Sequence[CameraFrame], features: Features, matches: list[Match], obstacle: str
    ) -> Outcome:
        self._pair, self.features = pair, features
        new, doubt = self._tracks.update(pair_stamp(pair), matches, self.pixel_noise)
        self._errors.extend(own.epipolar_error for _, own in new if not own.doubt)
        if self._uncovered:
            new = [(stamp, self._uncovered(match)) for stamp, match in new]
        clear = [(stamp, match) for stamp, match in new if not match.is_mostly_hidden]
        return clear, obstacle or doubt or MOSTLY_HIDDEN


def _look_near(
    detector: ColourDetector,
    track: MarkerTrack,
    stamp: int,
    side: int,
    image: Array,
    before: Array | None,
) -> list[Feature]:
    if not track.diameter:  # It came from another detector's pixels.
        return []
    last, pixel = track.last.features[side], track.expected(stamp)[1][side]
    # The size that it has when nothing covers it.
    radius = math.sqrt(last.area / math.pi) * track.diameter / track.last.diameters[side]
    reach = radius + math.dist(pixel, last.pixel) / 2
    return detector.look_near(image, pixel, radius, track.colours[side], reach, before)
