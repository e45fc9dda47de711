"""Where a task's objects are: by name, a position or a pose in the motion's frame."""

import re
from collections.abc import Mapping

from numpy.typing import ArrayLike

from esgp_ros.arrays import LARGEST, Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions

MAX_OBJECTS = 16

Objects = Mapping[str, Array]
"""Each is x, y, z in metres, or those and qx, qy, qz, qw."""
GivenObjects = Mapping[str, ArrayLike] | None


def checked_objects(given: GivenObjects) -> Objects:
    """A copy of what a user gave."""
    if given is not None and not isinstance(given, Mapping):
        raise EsgpError('objects must map names to places, such as {"cup": [0.4, 0.1, 0.0]}')
    return {name: _place(name, own) for name, own in (given or {}).items()}


def object_topic(name: str) -> str:
    """The ROS topic of an object's pose."""
    if not re.fullmatch(r"[A-Za-z_]\w{0,99}", name, re.ASCII):
        raise EsgpError(
            f"objects/{name} cannot be a topic: an object's name must have only letters, digits "
            "and underscores, and must not begin with a digit"
        )
    return f"objects/{name}"


def _place(name: str, values: ArrayLike) -> Array:
    if not isinstance(name, str) or not name:
        raise EsgpError(f"an object's name must be some text, not {name!r}")
    place = finite_array(values, f"object {name!r}", (None,))
    if len(place) not in (3, 7):
        raise EsgpError(
            f"object {name!r} has {len(place)} numbers; give x, y, z, or those and qx, qy, qz, qw"
        )
    if abs(place).max() > LARGEST:
        raise EsgpError(f"object {name!r} holds a number over the limit of {LARGEST:g}")
    if len(place) == 7:
        try:
            quaternions.normalized(place[3:])
        except EsgpError as error:
            raise EsgpError(f"object {name!r}: {error}") from error
    place.flags.writeable = False
    return place
