"""What a column's name says: which body it belongs to, and which axis it is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES, QUATERNION_AXES, Space
from esgp_ros.io import units
from esgp_ros.io.tables.layout import Columns

_AXIS = re.compile(
    r"(?:(.*)[ ._/:-])?(q|p|t|pos|position|quat)?([xyzw])(?:[ ._-]?pos(?:ition)?)?", re.IGNORECASE
)
_FIELD = re.compile(
    r"(?:^|[ ._/:-]+)(pose|point|pos|position|translation|transform|p|t"
    r"|(?P<turn>orientation|rotation|ori|rot|quaternion|quat|q))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Heading:
    column: int
    name: str
    unit: str = ""


def body_and_axis(name: str) -> tuple[str, str]:
    """("hand", "qx") for `hand.qx` or `hand/pose/orientation/x`; ("", "") for no coordinate."""
    match = _AXIS.fullmatch(name)
    if not match:
        return "", ""
    body, turned = match[1] or "", (match[2] or "").lower().startswith("q")
    while word := _FIELD.search(body):
        body, turned = body[: word.start()], turned or bool(word["turn"])
    return body, "q" * turned + match[3].lower()


def find_bodies(headings: Iterable[Heading], unit: str) -> dict[str, Columns]:
    """The positions and poses among the columns. `unit` is that of a position which states none."""
    axes: dict[str, dict[str, Heading]] = {}
    for heading in headings:
        body, axis = body_and_axis(heading.name)
        if axis and axes.setdefault(body, {}).setdefault(axis, heading) is not heading:
            raise EsgpError(
                f"columns {axes[body][axis].name!r} and {heading.name!r} are both the {axis} "
                "of one thing; rename one"
            )
    return {
        body: body_columns(found, unit)
        for body, found in axes.items()
        if found.keys() >= set(POSITION_AXES) and found["x"].unit not in units.RADIANS
    }


def body_columns(axes: dict[str, Heading], unit: str = "") -> Columns:
    axes = {"qw": axes["w"], **axes} if "w" in axes else axes
    space = Space.pose() if axes.keys() >= set(QUATERNION_AXES) else Space.position()
    position = [axes[axis] for axis in POSITION_AXES]
    # A unit that is given once, as in `x [mm], y, z`, holds for the whole position.
    stated = next((heading.unit for heading in position if heading.unit), unit)
    scales = [units.metres(heading.unit or stated) for heading in position]
    scales += [1.0] * (len(space.names) - len(scales))
    return Columns(space, [axes[axis].column for axis in space.names], scales)
