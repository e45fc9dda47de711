"""Recordings as the stream that a live graph would have seen."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.objects import object_topic
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.io.cutting import make_demonstrations
from esgp_ros.io.demonstrations import read_tracks
from esgp_ros.io.formats import naming
from esgp_ros.io.settings import ReadSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.timeline import NANOSECONDS

# A stamp holds its seconds in 32 bits, and zero means that it was not filled in.
_FIRST_STAMP, _LAST_STAMP = NANOSECONDS, (2**31 - 1) * NANOSECONDS
_OBJECT_PERIOD = NANOSECONDS // 10


class Cue(NamedTuple):
    """A point; or, with its topic, an object's place or a camera's serialised message.

    One that `waits` is played only when every listener has handled all that came before it.
    """

    stamp: int
    content: Array | bytes
    topic: str = ""
    waits: bool = False


class Points:
    """The demonstrations of some recordings, with `pause` seconds between them.

    The first keeps its own stamps, so that what a graph makes of it lines up with the recording.
    Each one's objects stay where they were when it began.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        reading: ReadSettings,
        cutting: CutSettings | None,
        pause: float,
        channels: Sequence[str] = (),
    ) -> None:
        tracks = [
            entry for path in paths for entry in read_tracks(path, reading, None, channels).items()
        ]
        self.motions: list[Demonstration] = [
            motion for name, track in tracks for motion in make_demonstrations(name, track, cutting)
        ]
        self.space = self.motions[0].space
        for motion in self.motions:
            with naming(motion.name):
                self.space.take(motion.points, motion.space)
        first = tracks[0][1]
        self._start = int(first.stamps[np.isfinite(first.points).all(axis=1)].min())
        if not _FIRST_STAMP <= self._start < _LAST_STAMP:
            self._start = _FIRST_STAMP
        self._pause = round(pause * NANOSECONDS)

    def __iter__(self) -> Iterator[Cue]:
        start = self._start
        for motion in self.motions:
            stamps = start + np.round(motion.times * NANOSECONDS).astype(np.int64)
            points, due = self.space.take(motion.points, motion.space), start
            for stamp, point in zip(stamps.tolist(), points, strict=True):
                # Topics are not in order with each other, and a take must get its own objects.
                waits = stamp == start and bool(motion.objects)
                if stamp >= due:
                    due = stamp + _OBJECT_PERIOD
                    for name, place in motion.objects.items():
                        yield Cue(stamp, place, object_topic(name), waits)
                yield Cue(stamp, point, waits=waits)
            start = int(stamps[-1]) + self._pause
