"""What the columns of a motion mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError

MAX_CHANNELS = 256
METRES_PER_RADIAN = 0.25
"""What a turn counts for, where it is measured beside a position."""
POSITION_AXES = ("x", "y", "z")
QUATERNION_AXES = ("qx", "qy", "qz", "qw")


class Kind(str, Enum):
    POSITION = "position"
    ORIENTATION = "orientation"
    JOINT = "joint"
    PLAIN = "plain"

    @property
    def unit(self) -> str:
        """Empty for a quaternion's part, and for a plain channel, whose unit is not known."""
        return {Kind.POSITION: "m", Kind.JOINT: "rad"}.get(self, "")


@dataclass(frozen=True)
class Space:
    """The name and kind of each channel, and the frame that they are in ("" if unknown).

    An orientation is four channels in a row: a quaternion in ROS's order (x, y, z, w).
    """

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    frame: str = ""

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= MAX_CHANNELS:
            raise EsgpError(f"a motion has 1 to {MAX_CHANNELS} channels, not {len(self.names)}")
        if len(self.kinds) != len(self.names):
            raise EsgpError(f"{len(self.names)} channels cannot have {len(self.kinds)} kinds")
        if len(set(self.names)) != len(self.names):
            raise EsgpError(f"channel names must differ, but are {', '.join(self.names)}")
        columns = self.columns(Kind.ORIENTATION)
        if columns != [start + offset for start in columns[::4] for offset in range(4)]:
            raise EsgpError("an orientation must be four channels in a row: qx, qy, qz, qw")

    @classmethod
    def plain(cls, count: int) -> "Space":
        """The space of a bare array."""
        return cls(tuple(f"c{column}" for column in range(count)), (Kind.PLAIN,) * count)

    @classmethod
    def position(cls, frame: str = "", extras: Sequence[str] = ()) -> "Space":
        """A position, then plain channels such as a gripper's opening."""
        kinds = (Kind.POSITION,) * 3 + (Kind.PLAIN,) * len(extras)
        return cls((*POSITION_AXES, *extras), kinds, frame)

    @classmethod
    def pose(cls, frame: str = "", extras: Sequence[str] = ()) -> "Space":
        """A position, an orientation, then plain channels such as a gripper's opening."""
        kinds = (Kind.POSITION,) * 3 + (Kind.ORIENTATION,) * 4 + (Kind.PLAIN,) * len(extras)
        return cls((*POSITION_AXES, *QUATERNION_AXES, *extras), kinds, frame)

    @classmethod
    def markers(cls, names: Sequence[str], frame: str = "") -> "Space":
        """Several positions, with channels such as `elbow.x`."""
        channels = tuple(f"{name}.{axis}" for name in names for axis in POSITION_AXES)
        return cls(channels, (Kind.POSITION,) * len(channels), frame)

    @classmethod
    def joints(cls, names: Sequence[str]) -> "Space":
        return cls(tuple(names), (Kind.JOINT,) * len(names))

    @property
    def is_bare(self) -> bool:
        """Whether this is the space of a bare array, whose columns go by their order."""
        return self.names == Space.plain(len(self.names)).names

    @property
    def quaternions(self) -> list[slice]:
        """The columns of each orientation."""
        return [slice(start, start + 4) for start in self.columns(Kind.ORIENTATION)[::4]]

    @property
    def tangent_names(self) -> tuple[str, ...]:
        """The axes of a covariance: every channel but the fourth of each quaternion."""
        fourths = self.columns(Kind.ORIENTATION)[3::4]
        return tuple(name for column, name in enumerate(self.names) if column not in fourths)

    def columns(self, kind: Kind) -> list[int]:
        return [column for column, own in enumerate(self.kinds) if own == kind]

    def channels(self, names: Sequence[str]) -> tuple[str, ...]:
        """Those that `names` stand for, in this space's order. Each is a channel or a marker."""
        for name in names:
            if not any(_is_under(own, name) for own in self.names):
                markers = dict.fromkeys(own.rpartition(".")[0] or own for own in self.names)
                raise EsgpError(
                    f"there is no marker or channel {name!r}; choose from {', '.join(markers)}"
                )
        return tuple(own for own in self.names if any(_is_under(own, name) for name in names))

    def only(self, channels: Sequence[str]) -> "Space":
        kinds = tuple(self.kinds[self.names.index(name)] for name in channels)
        return Space(tuple(channels), kinds, self.frame)

    def take(self, points: Array, source: "Space") -> Array:
        """Pick this space's channels, by name, from `points` (..., channels) given in `source`."""
        if self.frame and source.frame and self.frame != source.frame:
            raise EsgpError(
                f"the points are in frame {source.frame!r}, but {self.frame!r} is needed; "
                "transform them first"
            )
        if (self.is_bare or source.is_bare) and len(self.names) == len(source.names):
            return points
        columns = {name.casefold(): column for column, name in enumerate(source.names)}
        columns |= {name: column for column, name in enumerate(source.names)}
        taken = [columns.get(name, columns.get(name.casefold())) for name in self.names]
        if None in taken or len(set(taken)) < len(taken):
            raise EsgpError(
                f"{len(self.names)} channels are needed ({', '.join(self.names)}), "
                f"but the points have {len(source.names)} ({', '.join(source.names)})"
            )
        return points[..., np.array(taken)]


def _is_under(channel: str, name: str) -> bool:
    return channel == name or channel.startswith(f"{name}.")
