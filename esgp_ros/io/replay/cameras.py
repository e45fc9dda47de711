"""A bag's stereo pair as the stream that a live tracker would have seen."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from esgp_ros.errors import EsgpError
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.bags.contents import BagContents
from esgp_ros.io.bags.stereo import FRAME_TOPICS, StereoPair, find_pairs, frame_stamp
from esgp_ros.io.formats import naming
from esgp_ros.io.recording import only
from esgp_ros.io.replay.playlist import Cue
from esgp_ros.io.selection import selected_names
from esgp_ros.io.settings import ReadSettings
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.vision.tracking.pairing import SIDES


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
    """The stereo pair that `reading` selects from the bag `paths[0]`, if it selects one."""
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
