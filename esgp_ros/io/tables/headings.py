"""What a column's name says: which quantity it is, and of which body and axis."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.io import units

# In order of preference, without spaces or punctuation. IPOC and ZeitInSec are KUKA's.
TIME_NAMES: tuple[str, ...] = ("time", "t", "timestamp", "stamp", "times", "timestamps", "stamps")
TIME_NAMES += ("elapsed", "elapsedtime", "datetime", "ipoc")
SECONDS_NAMES = ("seconds", "secs", "sec", "zeitinsec")
NANOSECONDS_NAMES = ("nanosec", "nsec", "nsecs", "zeitinnanosec")
DEMO_NAMES = tuple(
    word + ending
    for word in ("demo", "demonstration", "episode", "trial", "take", "trajectory")
    for ending in ("", "id", "no", "number", "index", "name")
)

_AXIS = re.compile(
    r"(?:(.*)[ ._/:-])?(q|p|t|r|pos|position|quat)?([xyzw])(?:[ ._-]?pos(?:ition)?)?"
    r"|(?:(.*)[ ._/:-])?(roll|pitch|yaw|[abcpr])",
    re.IGNORECASE,
)
_FIELD = re.compile(
    r"(?:^|[ ._/:-]+)(pose|point|pos|position|translation|transform|xyz|p|t"
    r"|(?P<q>orientation|rotation|ori|rot|quaternion|quat|q)"
    r"|(?P<e>rpy|euler|theta)|(?P<v>rotvec|axis_?angle))$",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(.*?)[ ._/]?[\[(]?(\d{1,6})[\])]?")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

# These are matched against the words of a name, with a space on each side of every word.
_RATE = re.compile(
    r"\w*(?:force|torque|wrench|effort|velocit|accel|twist|speed|loadcell)\w*"
    r"| (?:vel|acc|jerk|gyro|imu|omega|rate|[xyzq]?dot|qdd?|d?dq|dtheta|qvel|qacc|j?v \d+"
    r"|moments?|tau|trq|eff(?= \d* ?$)|load|f ext"
    r"|(?:[fmvawd]|vel|acc)[xyz]|(?:f|v|ft|mag|linear|angular) [xyz]"
    # Before an axis, `current` is an adjective.
    r"|currents?(?!.* (?:[qr]?[xyzw]|roll|pitch|yaw) $))(?= )"
)
_PLACE = re.compile(r" (?:pos|positions?|pose|translation|orientation|quat|quaternion|angles?) ")
_STAMP = re.compile(r" (?:\w*stamps?|time|n?secs?|nanosec) ")
_SPREAD = re.compile(r" (?:err|errors?|cov|covariance|std|sigma|deviation) ")
_STATUS = re.compile(
    r" (?:temp|temperatures?|voltages?|mode|status|cos|sin|contact|collision|output"
    r"|rewards?|dones?|task index) "
)
_COMMAND = re.compile(
    r" (?:actions?|cmd|commands?|commanded|des|desired|setpoint|r sol|as pos) "
    r"| (?:o t ee|q) [dc] \d+ $"
)
_JOINT = re.compile(r"joint| (?:jnt|qpos|axis q) | (?:q|q d|j|a|axis|rax) \d+ ")


class ColumnRole(str, Enum):
    """Each value is what `esgp inspect` calls it."""

    MEASURED = ""
    COMMAND = "a command"
    RATE = "a force, velocity or effort"
    STATUS = "a status"
    STAMP = "a stamp"


@dataclass(frozen=True)
class Heading:
    """`array` names the array that the column is of, and `sample` holds its first numbers."""

    column: int
    name: str
    unit: str = ""
    array: str = ""
    sample: Array = field(default_factory=lambda: np.empty(0), compare=False)

    @property
    def words(self) -> str:
        """` joint vel 1 `, for `jointVel_1`."""
        return f" {' '.join(_WORD.findall(self.name)).lower()} "

    @property
    def is_numeric(self) -> bool:
        return bool(np.isfinite(self.sample).any())

    @property
    def counts(self) -> bool:
        """Whether it holds whole numbers that mostly rise, as a row number does."""
        values = self.sample[np.isfinite(self.sample)]
        return np.array_equal(values, values.round()) and self.rises

    @property
    def rises(self) -> bool:
        steps = np.diff(self.sample[np.isfinite(self.sample)])
        return bool(np.sum(steps > 0) >= 2 * np.sum(steps < 0))


def name_key(name: str) -> str:
    """`header.stamp.sec` and `stamp_sec` are `sec`, and `header.frame_id` is `frameid`."""
    return re.sub(r"^header[\W_]|(?<![a-z])stamp[\W_](?=n?sec|nanosec)|[\W_]", "", name.lower())


def find(headings: Sequence[Heading], keys: Sequence[str]) -> list[Heading]:
    """Those whose `name_key` is among `keys`, in the order of these."""
    keyed = [(name_key(heading.name), heading) for heading in headings]
    return [heading for key in keys for own, heading in keyed if own == key]


def role(heading: Heading, all_words: Collection[str]) -> ColumnRole:
    """`all_words` are those of the whole table, where `tx` beside `fx` is a torque."""
    words = heading.words
    rates = list(_RATE.finditer(words))
    # In `force_sensor/pose/x`, the later word says what the column holds.
    if rates and not _PLACE.search(words, rates[-1].end()):
        return ColumnRole.RATE
    if re.search(r"/|s\^-", heading.unit) or heading.unit in units.EFFORTS:
        return ColumnRole.RATE
    if {"fx", "x"} <= {*all_words} and re.search(" t[xyz] $", words):
        return ColumnRole.RATE
    if heading.unit in units.SECONDS or (_STAMP.search(words) and heading.rises):
        return ColumnRole.STAMP
    if _SPREAD.search(words) or (_STATUS.search(words) and not body_and_axis(heading.name)[1]):
        return ColumnRole.STATUS
    # Alone, a target may be a thing to reach for.
    is_target = " target " in words and "actual" in all_words
    return ColumnRole.COMMAND if is_target or _COMMAND.search(words) else ColumnRole.MEASURED


def is_joint(heading: Heading) -> bool:
    words = heading.words
    is_gripper = " gripper " in words and "joint" not in words
    return heading.unit in units.RADIANS or bool(_JOINT.search(words) and not is_gripper)


def lower_case(name: str) -> str:
    """`tcp_x` for `tcpX`, where only a capital sets the axis or the array's name apart."""
    is_camel = re.fullmatch(r"[A-Za-z]*[a-z][A-Z][A-Za-z]*\[?\d*]?", name)
    is_hidden = is_camel and not body_and_axis(name)[1]
    return ("_".join(_WORD.findall(name)) if is_hidden else name).lower()


def body_and_axis(name: str) -> tuple[str, str]:
    """("hand", "qx") for `hand.qx` or `hand/pose/orientation/x`; ("", "") for no coordinate.

    An axis of a turn has a letter before it: q for a quaternion, e for Euler angles, v for a
    rotation vector, and r where the name does not say.
    """
    match = _AXIS.fullmatch(name)
    if not match:
        return "", ""
    body, turn = without_fields(match[1] or match[4] or "")
    if match[5]:
        return body, match[5].lower()
    own = (match[2] or "")[:1].lower()
    return body, (own if own in ("q", "r") else turn) + match[3].lower()


def without_fields(name: str) -> tuple[str, str]:
    """("hand", "q") for `hand/pose/orientation`."""
    turn = ""
    while word := _FIELD.search(name):
        name, turn = name[: word.start()], turn or next((k for k in "qev" if word[k]), "")
    return name, turn


def stem_and_number(name: str) -> tuple[str, int]:
    """("pose", 3) for `pose_3` or `pose[3]`; ("", 0) for a name with no number."""
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2])) if match else ("", 0)
