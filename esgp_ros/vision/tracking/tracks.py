"""Which of several look-alikes is the marker, from frame to frame.

Everything that looks like the marker has a track, and one track is followed:

- At first, that of the largest thing in the image.
- A rival, which has been seen beside the marker, does not stand in for it while it is hidden.
  But a rival that moves takes over from a track that has long been still or lost.
- A jump faster than `max_speed` starts a new track. If that lasts, it takes over, and its points
  come out late. If not, it was a spike.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.tracking.matching import Match

MAX_OTHERS = 16
CONFIRMING_FRAMES = 3
NOISE_DEVIATIONS = 4.0
NEARBY = 0.05  # metres: within this, a thing has not moved, and two things are one
LOST_TRACK_PENALTY = 0.03  # metres
COASTING = 0.15  # seconds for which a velocity holds
PATIENCE = 2.0  # seconds


class _Track:
    def __init__(self, stamp: int, match: Match) -> None:
        self.recent = deque([(stamp, match)], maxlen=CONFIRMING_FRAMES)
        self.anchor = match
        self.moved_at: int | None = None
        self.is_rival = False
        self.is_visible = True

    @property
    def last(self) -> Match:
        return self.recent[-1][1]

    def age(self, stamp: int) -> float:
        return (stamp - self.recent[-1][0]) / 1e9

    def expected(self, stamp: int) -> Array:
        if len(self.recent) < 2 or self.age(stamp) > COASTING:
            return self.last.point
        earlier, before = self.recent[-2]
        velocity = (self.last.point - before.point) / -self.age(earlier)
        expected: Array = self.last.point + velocity * self.age(stamp)
        return expected

    def extend(self, stamp: int, match: Match, pixel_noise: float) -> None:
        self.recent.append((stamp, match))
        if not _within(NEARBY, self.anchor, match, pixel_noise):
            self.anchor, self.moved_at = match, stamp


class MarkerTracks:
    def __init__(self, max_speed: float) -> None:
        self._max_speed = max_speed
        self._tracks: list[_Track] = []  # the followed one first

    def update(
        self, stamp: int, matches: Sequence[Match], pixel_noise: float
    ) -> list[tuple[int, Match]]:
        """The marker's new matches, with their stamps. Call it for every frame, in order."""
        self._assign(stamp, matches, pixel_noise)
        if not self._tracks:
            return []
        self._prune()
        followed, *others = self._tracks
        heir = next((other for other in others if _takes_over(other, followed, stamp)), None)
        if heir is None:
            return [followed.recent[-1]] if followed.is_visible else []
        others.remove(heir)
        if heir.is_rival:
            heir.is_rival, followed.is_rival = False, True
            self._tracks = [heir, followed, *others]
            return [heir.recent[-1]]
        self._tracks = [heir, *others]
        return list(heir.recent)

    def _assign(self, stamp: int, matches: Sequence[Match], pixel_noise: float) -> None:
        """Give each track its nearest match, and use each feature once, so that no ghost arises."""
        options = [
            (_cost(track, stamp, match), track, match)
            for track in self._tracks
            for match in matches
            if _within(self._reach(track, stamp), track.last, match, pixel_noise)
        ]
        used: set[Feature] = set()
        seen: set[_Track] = set()
        for _, track, match in sorted(options, key=lambda option: option[0]):
            if track not in seen and _claim(match, used):
                track.extend(stamp, match, pixel_noise)
                seen.add(track)
        for track in self._tracks:
            track.is_visible = track in seen
        best_first = sorted(matches, key=lambda match: match.epipolar_error + match.doubt)
        new = [match for match in best_first if _claim(match, used)]
        new.sort(key=lambda match: -match.left.area)
        self._tracks += [_Track(stamp, match) for match in new]

    def _reach(self, track: _Track, stamp: int) -> float:
        if track.is_rival and not track.is_visible:
            return NEARBY
        return self._max_speed * track.age(stamp)

    def _prune(self) -> None:
        followed, *others = self._tracks
        if followed.is_visible:
            # A finger across the marker splits it in two.
            here = followed.last.point
            others = [one for one in others if np.linalg.norm(one.last.point - here) > NEARBY]
            for other in others:
                other.is_rival |= other.is_visible
        others = [other for other in others if other.is_rival or other.is_visible]
        others.sort(key=lambda other: -other.recent[-1][0])
        self._tracks = [followed, *others[:MAX_OTHERS]]


def _takes_over(other: _Track, followed: _Track, stamp: int) -> bool:
    if other.is_rival:
        idle = followed.moved_at is None or (stamp - followed.moved_at) / 1e9 > PATIENCE
        return idle and other.moved_at == stamp and len(other.recent) == CONFIRMING_FRAMES
    # Two points that agree outvote a lone first one, which may itself have been the spike.
    return len(other.recent) >= min(CONFIRMING_FRAMES, len(followed.recent) + 1)


def _cost(track: _Track, stamp: int, match: Match) -> float:
    distance = float(np.linalg.norm(match.point - track.expected(stamp)))
    return distance + (0.0 if track.is_visible else LOST_TRACK_PENALTY)


def _claim(match: Match, used: set[Feature]) -> bool:
    free = match.left not in used and match.right not in used
    if free:
        used.update((match.left, match.right))
    return free


def _within(distance: float, one: Match, other: Match, pixel_noise: float) -> bool:
    """Whether two points may be this near, given their noise along the line between them."""
    step = other.point - one.point
    squared = step @ step
    if squared <= distance**2:
        return True
    variance = step @ (one.covariance(pixel_noise) + other.covariance(pixel_noise)) @ step / squared
    return bool(squared <= distance**2 + NOISE_DEVIATIONS**2 * variance)
