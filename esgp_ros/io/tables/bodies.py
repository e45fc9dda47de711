"""The positions and poses among a table's columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES, QUATERNION_AXES, Space
from esgp_ros.io import units
from esgp_ros.io.tables.headings import Heading, body_and_axis, stem_and_number, without_fields
from esgp_ros.io.tables.layout import Columns
from esgp_ros.io.tables.orientations import Form, Orientation

MATRIX_AXES = tuple(f"m{row}{column}" for row in range(3) for column in range(3))
_LAST_ROW = ("m30", "m31", "m32", "m33")
# The axes of each form, and whether makers differ on what they mean. A ? marks an assumed order.
_FORMS = (
    (QUATERNION_AXES, Form.QUATERNION, False),
    (("qx", "qy", "qz", "w"), Form.QUATERNION, False),
    (("rx", "ry", "rz", "rw"), Form.QUATERNION, False),
    (("?qx", "?qy", "?qz", "?qw"), Form.QUATERNION, True),
    ((*MATRIX_AXES, *_LAST_ROW), Form.MATRIX, False),
    (MATRIX_AXES, Form.MATRIX, False),
    (("roll", "pitch", "yaw"), Form.RPY, False),
    (("vx", "vy", "vz"), Form.VECTOR, False),
    (("rx", "ry", "rz"), Form.UNSAID, False),
    (("w", "p", "r"), Form.RPY, False),  # Fanuc
    (("c", "b", "a"), Form.RPY, True),  # KUKA
    (("ex", "ey", "ez"), Form.RPY, True),
)
# The end of the name that numbered columns share, and their axes in order.
_NUMBERED = (
    ("pos|positions?|xyz|translation", POSITION_AXES),
    ("rpy", ("roll", "pitch", "yaw")),
    ("euler", ("ex", "ey", "ez")),
    ("rotvec|axis_?angle", ("vx", "vy", "vz")),
    (r"(?<=robot\d_eef_)quat|(?:quat\w*_)?xyzw", QUATERNION_AXES),  # robomimic
    (r"(?:quat\w*_)?wxyz", ("qw", "qx", "qy", "qz")),
    ("quat|quaternion|orientation|ori|rot|rotation", ("?qx", "?qy", "?qz", "?qw")),
    ("q", ("?qw", "?qx", "?qy", "?qz")),  # ABB
    ("r", MATRIX_AXES),
    ("(?<=tcp[ _.])pose", (*POSITION_AXES, "rx", "ry", "rz")),  # UR
    ("poses?|cartesian_position", (*POSITION_AXES, "", "", "")),
    ("poses?|cartesian_position", (*POSITION_AXES, "?qx", "?qy", "?qz", "?qw")),
)


def find_bodies(
    headings: Sequence[Heading], length: str = "", angle: str = ""
) -> dict[str, Columns]:
    """`length` and `angle` are the units of the columns that state none."""
    axes: dict[str, dict[str, Heading]] = {}
    for body, axis, heading in _coordinates(headings):
        if axes.setdefault(body, {}).setdefault(axis, heading) is not heading:
            raise EsgpError(
                f"columns {axes[body][axis].name!r} and {heading.name!r} are both the "
                f"{axis.strip('?')} of one thing; rename one with --columns"
            )
    _adopt_quaternion(axes, headings)
    return {
        body: body_columns(found, length, angle)
        for body, found in axes.items()
        if found.keys() >= set(POSITION_AXES) and found["x"].unit not in units.RADIANS
    }


def body_columns(axes: dict[str, Heading], length: str = "", angle: str = "") -> Columns:
    position = _in_one_unit([axes[axis] for axis in POSITION_AXES], length)
    for heading in position:
        units.metres(heading.unit)
    for names, form, is_assumed in _FORMS:
        if axes.keys() >= set(names):
            turn = [axes[axis] for axis in names]
            turn = _in_one_unit(turn, angle) if len(turn) == 3 else _without_unit(turn)
            if any(own.unit and own.unit not in units.RADIANS for own in turn):
                continue
            is_assumed |= form == Form.UNSAID and units.RADIANS.get(turn[0].unit, 1) != 1
            return Columns(Space.pose(), position, Orientation(form, turn, is_assumed))
    return Columns(Space.position(), position)


def _adopt_quaternion(axes: dict[str, dict[str, Heading]], headings: Sequence[Heading]) -> None:
    """A table's only position takes four columns of unit length that are named apart from it."""
    for first in range(len(headings) - 3):
        four = headings[first : first + 4]
        order = "".join(own.words[-2] for own in four).replace("0", "w")
        if set(order) != set("xyzw") or not is_unit_quaternion(four):
            continue
        places = [body for body, found in axes.items() if found.keys() >= set(POSITION_AXES)]
        false = [body for body in places if axes[body]["x"] in four]
        real = [body for body in places if body not in false]
        if len(real) == 1 and not body_columns(axes[real[0]]).orientation:
            axes[real[0]] |= {f"?q{axis}": own for axis, own in zip(order, four, strict=True)}
            for body in false:
                del axes[body]
            return


def _in_one_unit(headings: list[Heading], default: str) -> list[Heading]:
    """A unit that is given once, as in `x [mm], y, z`, holds for all three."""
    stated = next((heading.unit for heading in headings if heading.unit), default)
    return [replace(heading, unit=(heading.unit or stated).lower()) for heading in headings]


def _without_unit(headings: list[Heading]) -> list[Heading]:
    return [replace(heading, unit="") for heading in headings]


def _coordinates(headings: Sequence[Heading]) -> Iterator[tuple[str, str, Heading]]:
    stems: dict[str, list[Heading]] = {}
    for heading in headings:
        body, axis = body_and_axis(heading.name)
        if axis:
            yield body, axis, heading
        elif stem := stem_and_number(heading.name)[0]:
            stems.setdefault(stem, []).append(heading)
    for stem, members in stems.items():
        members.sort(key=lambda heading: stem_and_number(heading.name)[1])
        body, axes = _numbered_axes(stem, members)
        named = zip(axes, members, strict=False)
        yield from ((body, axis, heading) for axis, heading in named if axis)


def _numbered_axes(stem: str, members: Sequence[Heading]) -> tuple[str, Sequence[str]]:
    if "joint" in stem.lower():
        return "", ()
    if len(members) == 16:
        return without_fields(stem)[0], _transform_axes(members)
    for ending, axes in _NUMBERED:
        match = re.fullmatch(rf"(?:(.*)[ ._/:-])?(?:{ending})", stem, re.IGNORECASE)
        if match and len(axes) == len(members):
            if "?qw" in axes and not is_unit_quaternion(members[-4:]):
                axes = axes[:-4]
            return without_fields(match[1] or "")[0], axes
    return "", ()


def is_unit_quaternion(members: Sequence[Heading]) -> bool:
    lengths = np.hypot.reduce([member.sample for member in members])
    return bool((lengths > 0).any() and not (np.abs(lengths[lengths > 0] - 1) > 0.01).any())


def _transform_axes(members: Sequence[Heading]) -> Sequence[str]:
    """The place of 0, 0, 0, 1 shows whether a 4x4 is by rows or, as Franka's is, by columns."""
    rows = [[*MATRIX_AXES[3 * row : 3 * row + 3], axis] for row, axis in enumerate(POSITION_AXES)]
    by_rows = np.array([*rows, _LAST_ROW])
    values = np.column_stack([member.sample for member in members])
    values = values[np.isfinite(values).all(axis=1) & values.any(axis=1)]
    for axes in (by_rows.ravel(), by_rows.T.ravel()):
        if len(values) and np.allclose(
            values[:, np.isin(axes, _LAST_ROW)], [0, 0, 0, 1], atol=1e-4
        ):
            return list(map(str, axes))
    return ()
