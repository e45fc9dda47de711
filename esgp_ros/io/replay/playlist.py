"""Recordings as the stream that a live graph would have seen."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.bags.contents import BagContents
from esgp_ros.io.bags.stereo import FRAME_TOPICS, StereoPair, find_pairs, frame_stamp
from esgp_ros.io.demonstrations import make_demonstrations, read_tracks
from esgp_ros.io.folders import is_bag
from esgp_ros.io.formats import naming
from esgp_ros.io.recording import NANOSECONDS, only
from esgp_ros.io.selection import selected_names
from esgp_ros.io.settings import ReadSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.vision.tracking.pairing import SIDES

# A stamp holds its seconds in 32 bits, and zero means that it was not filled in.
_FIRST_STAMP, _LAST_STAMP = NANOSECONDS, (2**31 - 1) * NANOSECONDS


class Cue(NamedTuple):
    """A point, or a camera's serialised message with the tracker's name for its topic."""

    stamp: int
    content: Array | bytes
    topic: str = ""


class Points:
    """The demonstrations of some recordings, with `pause` seconds between them.

    The first keeps its own stamps, so that what a graph makes of it lines up with the recording.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        reading: ReadSettings,
        cutting: CutSettings | None,
        pause: float,
    ) -> None:
        tracks = [entry for path in paths for entry in read_tracks(path, reading).items()]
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
            yield from map(Cue, stamps.tolist(), self.space.take(motion.points, motion.space))
            start = int(stamps[-1]) + self._pause


class Cameras:
    """A bag's stereo pair as it was recorded. `types` names the message type of each topic."""

    def __init__(self, bag: Bag, pair: StereoPair) -> None:
        self._bag, self._pair = bag, pair
        frames = FRAME_TOPICS[bag.topics[pair.frames[0]].type]
        self._names = {
            topic: f"{side}/{name}"
            for topics, name in ((pair.frames, frames), (pair.infos, "camera_info"))
            for topic, side in zip(topics, SIDES, strict=False)
        }
        self.types = {name: bag.topics[topic].type for topic, name in self._names.items()}

    def __iter__(self) -> Iterator[Cue]:
        """A camera's info follows the frames' clock: its own stamp is often left at zero."""
        bag = self._bag
        with naming(bag.path):
            first = next(bag.stored(self._pair.frames))
            stamp = frame_stamp(bag.decode(first), first)
            for stored in bag.stored(self._names):
                if stored.topic in self._pair.frames:
                    stamp = frame_stamp(bag.decode(stored), stored)
                yield Cue(stamp, _stamped(bag.as_cdr(stored), stamp), self._names[stored.topic])


def _stamped(message: bytes, stamp: int) -> bytes:
    """In CDR, the second byte gives the byte order, and a header's stamp starts at the fifth."""
    packed = struct.pack("<iI" if message[1] & 1 else ">iI", *divmod(stamp, NANOSECONDS))
    return message[:4] + packed + message[12:]


def find_cameras(
    paths: Sequence[Path], reading: ReadSettings, resources: ExitStack
) -> Cameras | None:
    """The stereo pair that `reading` selects, if it selects one."""
    if not is_bag(paths[0]):
        return None
    with naming(paths[0]):
        bag = Bag(paths[0], resources)
        contents = BagContents(bag, reading)
        recording, pairs = contents.recording(), contents.pairs
        if not recording.tracks and (pairs := find_pairs(bag, calibrated=True)):
            # With no camera info in the bag, the tracker node has its calibration from files.
            tracks = dict.fromkeys(pairs, "a stereo pair")
            recording = replace(recording, tracks=tracks, default=only(tracks))
        names = selected_names(recording, reading.select)
    if names[0] not in pairs:
        return None
    if len(paths) > 1:
        raise EsgpError(f"cameras are played from one bag at a time, not from {len(paths)}")
    return Cameras(bag, pairs[names[0]])
