"""Which of a table's tracks are its motion, if the user selects none."""

import re
from collections.abc import Mapping

from esgp_ros.geometry.space import Kind
from esgp_ros.io.tables.headings import ColumnRole
from esgp_ros.io.tables.layout import Columns

_ARMS_STATE = re.compile(r" actual (?:q|tcp pose) \d| o t ee ")
_TOOL = re.compile(r" (?:eef?|tcp|tool|flange|end effector|o t ee|rist) ")
_GRIPPER = re.compile(r"grip|finger")
_JOINTS_OF_AN_ARM = range(5, 8)

Tracks = Mapping[str, Columns]


def motion_tracks(tracks: Tracks, main: str) -> list[str]:
    """`main` is the array that the format names as its motion, if it names one."""
    offered = {name: own for name, own in tracks.items() if main and own.array == main} or tracks
    measured = _in_role(offered, ColumnRole.MEASURED) or _in_role(offered, ColumnRole.COMMAND)
    bodies = [name for name in measured if Kind.POSITION in tracks[name].space.kinds]
    joints = [name for name in measured if Kind.JOINT in tracks[name].space.kinds]
    grippers = [name for name, own in offered.items() if _GRIPPER.search(own.words)]
    tools = [name for name in bodies if " o t ee " in tracks[name].words]
    tools = tools or [name for name in bodies if _TOOL.search(tracks[name].words)]
    # Such a log holds all that was known, where a plain table holds what someone chose.
    is_log = not main and any(own.array or _ARMS_STATE.search(own.words) for own in tracks.values())
    if not bodies and not joints:
        values = [name for name, own in offered.items() if own.role != ColumnRole.STAMP]
        return (measured if is_log else values) or list(offered)
    if is_log:
        chosen = (tools or bodies) + joints
        chosen += [name for name in grippers if name in measured and name not in bodies + joints]
    else:
        # Often all that is logged of a gripper is what it was told.
        told = [
            name
            for name in grippers
            if tracks[name].role in (ColumnRole.COMMAND, ColumnRole.STATUS)
        ]
        chosen = [name for name in offered if name in measured or name in told]
    # An arm's joints and its tool's pose say the same, and a node takes only one or the other.
    poses = [name for name in tools or {"position"} & {*bodies} if tracks[name].orientation]
    arm = [name for name in joints if name not in grippers]
    is_twice = bool(poses) and len(arm) / len(poses) in _JOINTS_OF_AN_ARM
    return [name for name in chosen if not (is_twice and name in arm)]


def _in_role(tracks: Tracks, role: ColumnRole) -> list[str]:
    return [name for name, columns in tracks.items() if columns.role == role]
