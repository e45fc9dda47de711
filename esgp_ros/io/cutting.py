"""From one track to its demonstrations: whole, or cut into takes as the learner would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.imitation.cleaning import cleaned
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.io import repair
from esgp_ros.io.formats import naming
from esgp_ros.io.objects import places_at
from esgp_ros.io.recording import Track, listed, warn
from esgp_ros.io.splitting import with_objects
from esgp_ros.live import segmentation
from esgp_ros.live.journal import SavedTake
from esgp_ros.live.outliers import Filtered, Observation, Reason
from esgp_ros.live.rest import RestSettings, moves
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import CutSettings, Segment
from esgp_ros.live.timeline import NANOSECONDS

# The rate at which a recording is searched for rests, for the hint to use `cut`.
_HINT_RATE = 10.0
_HINT_SECONDS = 120.0
_ROUNDING = 1e-5


class Mark(NamedTuple):
    """A span of a recording, in seconds, and what became of it."""

    first: float
    last: float
    text: str
    is_kept: bool


class Cut(NamedTuple):
    stream: Demonstration
    segments: list[Segment]

    @classmethod
    def whole(cls, take: Demonstration) -> "Cut":
        """A recording that is one take as it stands."""
        first, last = take.times[[0, -1]].tolist()
        motion = replace(take, times=take.times - first)
        return cls(take, [Segment(Role.TAKE, motion, first, (first, last), Reason.END)])

    @property
    def takes(self) -> list[Demonstration]:
        return [segment.motion for segment in self.segments if segment.role == Role.TAKE]


def make_demonstrations(
    name: str, track: Track, cutting: CutSettings | None
) -> list[Demonstration]:
    """The track as one demonstration or, with `cutting`, as one for each motion in it."""
    with naming(name):
        return _cut(name, track, cutting) if cutting else [_whole(name, track)]


def moving(takes: list[Demonstration], settings: RestSettings) -> list[Demonstration]:
    """The takes to learn from. A warning names each one in which nothing moves."""
    kept = [take for take in takes if moves(take, settings)]
    if not kept:
        names = listed([take.name for take in takes])
        raise EsgpError(f"nothing moves in {names}; for a very small motion, lower --rest-radius")
    for take in takes:
        if take not in kept:
            warn(take.name, "nothing moves in it, so it is left out (see --rest-radius)")
    return kept


def _cleaned(track: Track, name: str) -> tuple[Demonstration, int]:
    """The motion from time 0, and the stamp of that moment."""
    motion = cleaned(Demonstration(track.seconds, track.points, track.space, name), name)
    first = np.searchsorted(track.seconds, motion.times[0])
    return replace(motion, times=motion.times - motion.times[0]), int(track.stamps[first])


def _whole(name: str, track: Track) -> Demonstration:
    motion, start = _cleaned(repair.repaired(track, name), name)
    motion = replace(motion, objects=places_at(track, start, name))
    if track.demos is None and _seems_several(motion):
        warn(name, "it seems to hold several motions; --cut makes a demonstration of each")
    return motion


def _seems_several(motion: Demonstration) -> bool:
    """A quick look at the start, so that a long recording costs no more than a short one."""
    ticks = np.arange(0, min(motion.times[-1], _HINT_SECONDS), 1 / _HINT_RATE)
    rows = np.unique(np.searchsorted(motion.times, ticks))
    thinned = [Observation(motion.times[row], motion.points[row]) for row in rows]
    segmenter = segmentation.Segmenter(motion.space, CutSettings())
    found = segmenter.push(Filtered(thinned)) + segmenter.finish()
    # One motion there and back, with no rest in it, is no sign of several.
    return any(b.began - a.began - a.duration > CutSettings.rest_time for a, b in pairwise(found))


def cut_track(name: str, track: Track, cutting: CutSettings) -> list[Cut]:
    """One for each pass of the track's clock."""
    return [
        Cut(stream, [_placed(one, part, start) for one in segmentation.segment(stream, cutting)])
        for part, stream, start in _streams(name, track)
    ]


def as_recorded(
    name: str, track: Track, kept: Sequence[SavedTake]
) -> Iterator[tuple[Demonstration, list[Mark]]]:
    """Each pass of a learner's raw file, marked with what that learner `kept` and what it cut."""
    for _, stream, start in _streams(name, track):
        end, origin = float(stream.times[-1]), start / NANOSECONDS
        marks = [Mark(0.0, end, "left out", False)]
        for take in kept:
            first, last = max(take.first - origin, 0.0), min(take.last - origin, end)
            if first < last:
                marks = [
                    Mark(0.0, first, "cut off", False),
                    Mark(first, last, f"{take.name}, {take.state.value}", take.is_kept),
                    Mark(last, end, "cut off", False),
                ]
        yield stream, [one for one in marks if one.last - one.first > _ROUNDING] or marks


def _streams(name: str, track: Track) -> Iterator[tuple[Track, Demonstration, int]]:
    """Each pass of the track's clock, with its motion from time 0, and the stamp of that moment."""
    passes = _passes(track)
    objects = {name: _passes(own) for name, own in track.objects.items()}
    for number, part in passes.items():
        label = name if len(passes) == 1 else f"{name} pass {number}"
        part = repair.in_order(repair.measured(with_objects(part, objects, number), label), label)
        yield part, *_cleaned(part, label)


def _passes(track: Track) -> dict[int, Track]:
    rows = np.split(np.arange(len(track.stamps)), repair.restarts(track))
    return {number: track.rows(own) for number, own in enumerate(rows, 1)}


def _placed(segment: Segment, track: Track, origin: int) -> Segment:
    if segment.role != Role.TAKE:
        return segment
    start = origin + round(segment.began * NANOSECONDS)
    objects = places_at(track, start, segment.motion.name)
    return segment._replace(motion=replace(segment.motion, objects=objects))


def _cut(name: str, track: Track, cutting: CutSettings) -> list[Demonstration]:
    takes = [take for cut in cut_track(name, track, cutting) for take in cut.takes]
    if not takes:
        raise EsgpError(
            f"nothing in it moves by {cutting.min_travel:g} m; lower --min-travel, or drop --cut"
        )
    return takes
