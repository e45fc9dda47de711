"""What every reader gives: a recording, which offers tracks by name and loads them on demand."""

import warnings
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.timeline import NANOSECONDS

MAX_SAMPLES = 5_000_000
MAX_COLUMNS = 10_000
MAX_FILE_BYTES = 512 * 2**20
"""For a file that is read whole. A bag is streamed, and may have any size."""


@dataclass(frozen=True, eq=False)
class Track:
    """Samples as a file holds them: in its order, and with NaN where nothing was measured.

    Attributes:
        stamps: (n,) integer nanoseconds or, if not `timed`, the samples' numbers.
        points: (n, channels) in SI units.
        demos: (n,) the demonstration that each sample belongs to, if the file says.
        objects: the track of each object of the task, by name.
        units: the unit that the file gave each channel in, where it gave one.
    """

    stamps: Array
    points: Array
    space: Space
    timed: bool = True
    demos: Array | None = None
    objects: Mapping[str, "Track"] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def rows(self, which: Array | slice) -> "Track":
        demos = None if self.demos is None else self.demos[which]
        return replace(self, stamps=self.stamps[which], points=self.points[which], demos=demos)

    def channels(self, columns: Sequence[int]) -> "Track":
        """Part of a position is no position, so its channels become plain."""
        kinds = [self.space.kinds[column] for column in columns]
        if kinds.count(Kind.POSITION) % 3:
            kinds = [Kind.PLAIN if kind == Kind.POSITION else kind for kind in kinds]
        names = tuple(self.space.names[column] for column in columns)
        space = Space(names, tuple(kinds), self.space.frame)
        return replace(self, points=self.points[:, list(columns)], space=space)

    @property
    def seconds(self) -> Array:
        """Since the first sample. Subtracting first keeps the digits that an epoch would take."""
        seconds: Array = (self.stamps - self.stamps[0]) / NANOSECONDS
        return seconds


@dataclass(frozen=True)
class Recording:
    """An open file or bag.

    Attributes:
        format: what kind of file it is, for a user.
        tracks: a description of each thing in it that can be read as a motion, by name.
        load: reads the tracks with these names.
        default: the tracks to read if the user selects none. Empty means that they must choose.
        others: a description of each other thing in it, by name.
        fixed: the things that never move, which can be objects but not motions.
        load_in: reads a track or a fixed thing in a given frame, if the recording has transforms.
        columns: how each column of a table was understood, by its heading.
        groups: further names to select by, each with the tracks that it stands for.
        spare: what a user should be told that `default` leaves out.
    """

    format: str
    tracks: Mapping[str, str]
    load: Callable[[Sequence[str]], list[Track]]
    default: Sequence[str]
    others: Mapping[str, str]
    fixed: Sequence[str] = ()
    load_in: Callable[[str, str], Track] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    spare: Sequence[str] = ()


def only(names: Iterable[str]) -> list[str]:
    """The default among candidates: the single one, or none."""
    candidates = list(names)
    return candidates if len(candidates) == 1 else []


def describe(space: Space) -> str:
    kinds = dict.fromkeys(space.kinds)
    if list(kinds) == [Kind.POSITION, Kind.ORIENTATION]:
        return "pose"
    return ", ".join("values" if kind == Kind.PLAIN else kind.value for kind in kinds)


def listed(names: Iterable[str], most: int = 60) -> str:
    every = list(names)
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def warn(source: Path | str, text: str) -> None:
    warnings.warn(f"{source}: {text}", EsgpWarning, stacklevel=2)


def check_sample_count(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise EsgpError(f"it has more than the limit of {MAX_SAMPLES:,} samples; split it")


def check_size(size: int, state: str = "") -> None:
    """`size` is in bytes, and `state` says if they are not those on the disk."""
    if size > MAX_FILE_BYTES:
        raise EsgpError(
            f"its {size / 2**20:,.0f} MB{state} are over the limit of "
            f"{MAX_FILE_BYTES // 2**20} MB; split it, or export fewer channels"
        )


def check_column_count(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise EsgpError(f"it has more than the limit of {MAX_COLUMNS:,} columns")


def unused_name(name: str, taken: Container[str]) -> str:
    """Capture systems let two markers share a name; the second becomes `name#2`."""
    candidates = chain([name], (f"{name}#{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)
