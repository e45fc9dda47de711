"""Which of several look-alikes is the marker, from frame to frame.

Everything that looks like the marker has a track. Motion is the best evidence, then quality:

- A thing that has not moved is followed only while it is clearly a marker, and clearly the best.
- A thing that moves takes over from that, if it is at least a likely marker.
- From then on, another must be far better, or move while the marker has long been still or lost.
- A jump faster than `max_speed` starts a new track. If that lasts, it takes over. If not, it was
  a spike.

Points that were held back in doubt come out late, once their track is chosen.
"""

import math
from collections.abc import Sequence

from esgp_ros.vision.detection.features import Feature
from esgp_ros.vision.tracking.matching import Match
from esgp_ros.vision.tracking.track import COASTING, MarkerTrack

UNCLEAR = "nothing is clearly the marker"
AMBIGUOUS = "several things look like the marker"
NOT_FOLLOWED = "a jump, or a look-alike"

# Qualities. Skin and wood seldom keep up the first, and a ball in plain view has the second.
LIKELY, CLEAR = 0.11, 0.25
MARGIN = 1.5  # the ratio of two qualities at which one is clearly the better
CONFIRMING_FRAMES = 3
PATIENCE = 2.0  # seconds
MAX_OTHERS = 16
LOST_TRACK_PENALTY = 0.03  # metres


class MarkerTracks:
    def __init__(self, max_speed: float) -> None:
        self.followed: MarkerTrack | None = None
        self.mistaken_until = -math.inf  # the points up to this stamp were of a still look-alike
        self._has_followed_motion = False
        self._max_speed = max_speed
        self._others: list[MarkerTrack] = []
        self._given_until = -math.inf

    def continues(self, stamp: int, match: Match, pixel_noise: float) -> bool:
        """Whether `match` can be the followed marker."""
        own = self.followed
        return own is not None and own.admits(stamp, match, self._reach(own, stamp), pixel_noise)

    def is_settled(self, stamp: int) -> bool:
        """Whether nothing else in view could take over now."""
        own = self.followed
        return own is not None and own.rest(stamp) <= PATIENCE and own.best_quality >= CLEAR

    def contenders(self, stamp: int) -> list[MarkerTrack]:
        """The things that were in view just now, and would take over if they moved."""
        recent = [own for own in self._others if own.is_recent(stamp)]
        return [own for own in recent if own.quality >= self._bar(own, stamp)]

    def update(
        self, stamp: int, matches: Sequence[Match], pixel_noise: float
    ) -> tuple[list[tuple[int, Match]], str]:
        """The marker's new matches with their stamps, or why there are none.

        Call it for every frame, in order.
        """
        self._assign(stamp, matches, pixel_noise)
        self._prune(stamp)
        heirs = [own for own in self._others if own.is_visible and self._takes_over(own, stamp)]
        if heirs:
            self._follow(max(heirs, key=lambda own: own.quality))
        followed = self.followed
        if followed is None:
            return [], UNCLEAR
        if not followed.is_visible:
            return [], NOT_FOLLOWED
        if followed.moved_at is None and self._has_equal(followed):
            return [], AMBIGUOUS
        new = [entry for entry in followed.history if entry[0] > self._given_until]
        self._given_until = stamp
        return new, ""

    def _assign(self, stamp: int, matches: Sequence[Match], pixel_noise: float) -> None:
        """Give each track its nearest match, and use each feature once, so that no ghost arises."""
        tracks = [self.followed, *self._others] if self.followed else self._others
        options = [
            (self._cost(track, stamp, match), track, match)
            for track in tracks
            for match in matches
            if track.admits(stamp, match, self._reach(track, stamp), pixel_noise)
        ]
        used: set[Feature] = set()
        seen: set[MarkerTrack] = set()
        for _, track, match in sorted(options, key=lambda option: option[0]):
            if track not in seen and _claim(match, used):
                track.extend(stamp, match)
                seen.add(track)
        for track in tracks:
            track.streak = track.streak + 1 if track in seen else 0
        best_first = sorted(matches, key=lambda match: -match.quality * match.agreement)
        self._others += [MarkerTrack(stamp, match) for match in best_first if _claim(match, used)]

    def _reach(self, track: MarkerTrack, stamp: int) -> float:
        """Only the marker is looked for elsewhere after it was lost."""
        is_sought = track is self.followed or track.is_recent(stamp)
        return self._max_speed * track.age(stamp) if is_sought else 0.0

    def _cost(self, track: MarkerTrack, stamp: int, match: Match) -> float:
        distance = math.dist(match.point, track.expected(stamp)[0])
        return distance + (0.0 if track.is_visible else LOST_TRACK_PENALTY)

    def _prune(self, stamp: int) -> None:
        others, followed = self._others, self.followed
        if followed and followed.is_visible:
            # A finger across the marker splits it in two.
            others = [own for own in others if not _is_part(own.last, followed.last)]
            for other in others:
                other.is_rival |= other.is_visible
        others = [own for own in others if own.is_rival or own.is_recent(stamp)]
        others.sort(key=lambda own: (own.age(stamp), -own.quality))
        self._others = others[:MAX_OTHERS]

    def _takes_over(self, other: MarkerTrack, stamp: int) -> bool:
        followed, frames = self.followed, other.streak
        is_moving = other.rest(stamp) <= COASTING and _has_lasted(other)
        if is_moving and other.quality >= self._bar(other, stamp):
            return True
        if followed is None:
            return other.quality >= CLEAR
        if followed.moved_at is None and other.quality >= MARGIN * followed.best_quality:
            return True
        if followed.is_visible or other.is_rival or (other.is_scenery and not is_moving):
            return False
        # Two points that agree outvote a lone first one, which may itself have been the spike.
        lasts = frames >= min(CONFIRMING_FRAMES, len(followed.history) + 1)
        is_same = followed.resembles(other.last) and other.quality >= followed.quality / MARGIN
        return lasts and (is_same or (followed.moved_at is None and other.quality >= CLEAR))

    def _bar(self, other: MarkerTrack, stamp: int) -> float:
        """The quality with which `other` takes over by moving."""
        followed = self.followed
        if followed is None or followed.moved_at is None:
            best = max(own.quality for own in filter(None, [followed, *self._others]))
            return max(LIKELY, min(best, CLEAR) / MARGIN)
        if followed.rest(stamp) <= PATIENCE:
            return MARGIN * followed.best_quality
        bar = min(followed.best_quality, CLEAR)
        return max(LIKELY, bar / MARGIN) if followed.resembles(other.last) else bar

    def _follow(self, heir: MarkerTrack) -> None:
        self._others.remove(heir)
        if self.followed and self.followed.moved_at is not None:
            self._has_followed_motion = True
        if self.followed and (heir.is_rival or self.followed.is_visible):
            if not self._has_followed_motion:
                self.mistaken_until = self._given_until
            self.followed.is_rival = True
            self._others.append(self.followed)
        self.followed, heir.is_rival = heir, False
        for other in self._others:
            other.is_rival |= other.is_visible

    def _has_equal(self, track: MarkerTrack) -> bool:
        return any(
            other.is_rival and MARGIN * other.quality > track.best_quality for other in self._others
        )


class ObjectTracks(MarkerTracks):
    """An object lies still among things that move, so only its looks count."""

    def _takes_over(self, other: MarkerTrack, stamp: int) -> bool:
        followed = self.followed
        if followed is None or other.quality >= MARGIN * followed.best_quality:
            return other.quality >= CLEAR
        is_same = followed.resembles(other.last) and other.quality >= followed.quality / MARGIN
        return is_same and _has_lasted(other) and not (followed.is_visible or other.is_rival)


def _has_lasted(track: MarkerTrack) -> bool:
    """The less like a marker it is, the longer it must."""
    return track.streak >= CONFIRMING_FRAMES * max(CLEAR / track.quality, 1.0) ** 2


def _is_part(one: Match, whole: Match) -> bool:
    return all(
        math.dist(own.pixel, other.pixel) < 2 * other.radius - own.radius
        for own, other in zip(one.features, whole.features, strict=True)
    )


def _claim(match: Match, used: set[Feature]) -> bool:
    free = used.isdisjoint(match.features)
    if free:
        used.update(match.features)
    return free
