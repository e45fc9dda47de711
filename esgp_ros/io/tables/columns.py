"""From a table's headings to its clock, its demonstrations, its tracks and which to learn."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES, Kind, Space
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, listed, unused_name, warn
from esgp_ros.io.tables.bodies import find_bodies
from esgp_ros.io.tables.clocks import Clock, find_clock, header_stamp
from esgp_ros.io.tables.header import DEMO_NAMES, find
from esgp_ros.io.tables.headings import (
    Heading,
    Role,
    body_and_axis,
    is_joint,
    lower_case,
    role,
    stem_and_number,
)
from esgp_ros.io.tables.layout import Columns, Layout, ReadColumns
from esgp_ros.io.tables.renaming import Renaming

# pandas names an index "Unnamed: 0" when it saves a table for the second time.
_COUNTER = ("frame", "sample", "step", "index", "seq", "row", "frameindex", "frameid", "unnamed0")
_ARMS_STATE = re.compile(r" actual (?:q|tcp pose) \d| o t ee ")
_POSITIONS = re.compile(r" positions? \d+ ")
_TOOL = re.compile(r" (?:eef?|tcp|tool|end effector) ")
_GRIPPER = re.compile(r"grip|finger")


@dataclass(frozen=True)
class Table:
    """`clock` is given by a format that keeps its own, and `main` by one that names its motion."""

    path: Path
    format: str
    headings: Sequence[Heading]
    read: ReadColumns
    clock: Clock | None = None
    main: str = ""


def understood(table: Table, renaming: Renaming, unit: str) -> Recording:
    """`unit` is that of the columns which state none."""
    headings = renaming.applied(table.headings)
    _check(headings)
    clock, stamp = find_clock(headings), header_stamp(headings)
    clock = table.clock if table.clock and not clock.timed else clock
    demo = next((heading.column for heading in find(headings, DEMO_NAMES)), None)
    frame = next((own.column for own in find(headings, ("frameid",)) if not own.is_numeric), None)
    spent = {own.column: "a row number" for own in find(headings, _COUNTER) if own.counts}
    spent |= {own.column: "a row number" for own in headings if not own.name}
    spent |= dict.fromkeys(stamp.columns if stamp else (), "the header's stamp")
    spent |= dict.fromkeys(clock.columns if clock.timed else (), "the clock")
    spent |= {} if demo is None else {demo: "the demonstration"}
    spent |= {} if frame is None else {frame: "the frame"}
    rest = [heading for heading in headings if heading.column not in spent]
    tracks, roles = find_tracks([own for own in rest if own.is_numeric], unit, renaming.length)
    if not tracks:
        raise EsgpError(f"it has no coordinates, only {listed(own.name for own in headings)}")
    others = {heading.name: "no numbers" for heading in rest if not heading.is_numeric}
    if others:
        warn(table.path, f"columns without numbers are left out: {listed(others)}")
    stamp = None if stamp == clock else stamp
    tracks = {name: replace(columns, frame=frame, stamp=stamp) for name, columns in tracks.items()}
    default = dict.fromkeys(_default(tracks, roles, table.main))
    told = spent | _meanings(tracks, roles, default)
    # A data set that names its motion is known to hold more.
    spare = [
        columns.channels[0].array * (not table.main) or name
        for name, columns in tracks.items()
        if name not in default and table.main in ("", columns.channels[0].array)
    ]
    return replace(
        Layout(table.path, table.read, clock, tracks, demo).recording(table.format, [*default]),
        others=others,
        columns={_label(own): told.get(own.column, "no numbers") for own in table.headings},
        groups=_groups(tracks),
        spare=list(dict.fromkeys(spare)),
    )


def find_tracks(
    headings: Sequence[Heading], unit: str = "", length: str = ""
) -> tuple[dict[str, Columns], dict[str, Role]]:
    """Each body, then each other column as a track of one channel; and the role of each."""
    all_words = {word for heading in headings for word in heading.words.split()}
    if "effort" in all_words:
        # The arrays of a JointState.
        headings = [
            replace(own, unit=own.unit or unit or "rad") if _POSITIONS.fullmatch(own.words) else own
            for own in headings
        ]
    role_of = {heading.column: role(heading, all_words) for heading in headings}
    placed = {
        own.column for own in headings if role_of[own.column] in (Role.MEASURED, Role.COMMAND)
    }
    lower = [replace(own, name=lower_case(own.name)) for own in headings if own.column in placed]
    angle = unit if unit in units.RADIANS else ""
    bodies = find_bodies(lower, length or ("" if angle else unit), angle)
    tracks = {name or "position": columns for name, columns in bodies.items()}
    used = {heading.column for columns in bodies.values() for heading in columns.headings}
    loose = [heading for heading in headings if heading.column not in used]
    axes = [heading for heading in loose if heading.name.lower() in POSITION_AXES]
    ordered = sorted(axes, key=lambda heading: heading.name.lower())
    for heading in ordered + [heading for heading in loose if heading not in axes]:
        may_be_place = heading.column in placed
        if may_be_place and not heading.unit and (angle or not bodies):
            heading = replace(heading, unit=unit)
        kind = Kind.JOINT if may_be_place and is_joint(heading) else Kind.PLAIN
        # A URDF tells joints apart by their case, and a data set's own names stay as they are.
        name = heading.name if kind == Kind.JOINT or heading.array else heading.name.lower()
        space = Space((name.removeprefix(f"{heading.array}."),), (kind,))
        tracks[unused_name(name, tracks)] = Columns(space, [heading])
    return tracks, {name: role_of[own.channels[0].column] for name, own in tracks.items()}


def _check(headings: Sequence[Heading]) -> None:
    names = Counter(heading.name.lower() for heading in headings if heading.name)
    if repeated := sorted(name for name, count in names.items() if count > 1):
        raise EsgpError(
            f"it has several columns named {listed(map(repr, repeated), 5)}; "
            "tell them apart by number, as in --columns 'c4=cup.x'"
        )
    for heading in headings:
        if "\\x" in heading.unit:
            raise EsgpError(
                f"the unit of {heading.name!r} is unreadable; save the file as CSV (UTF-8), "
                "or give the unit with --columns"
            )


def _default(tracks: Mapping[str, Columns], roles: Mapping[str, Role], main: str) -> list[str]:
    """Positions, poses and joints, with the plain values that may belong to the motion."""
    first = {name: columns.channels[0] for name, columns in tracks.items()}
    names = [name for name in tracks if main and first[name].array == main] or list(tracks)
    measured = [name for name in names if roles[name] == Role.MEASURED]
    measured = measured or [name for name in names if roles[name] == Role.COMMAND]
    placed = [name for name in measured if tracks[name].space.kinds != (Kind.PLAIN,)]
    # Such a log holds all that was known, where a plain table holds what someone chose.
    is_log = not main and any(own.array or _ARMS_STATE.search(own.words) for own in first.values())
    if not placed:
        values = [name for name in names if roles[name] != Role.STAMP]
        return (measured if is_log else values) or names
    if not is_log:
        return [name for name in names if name in measured or _is_grip(first[name], roles[name])]
    bodies = [name for name in placed if len(tracks[name].channels) > 1]
    tools = [name for name in bodies if " o t ee " in first[name].words]
    tools = tools or [name for name in bodies if _TOOL.search(first[name].words)] or bodies
    joints = [name for name in placed if name not in bodies]
    grips = [name for name in measured if name not in placed and _GRIPPER.search(first[name].words)]
    return tools + joints + grips


def _is_grip(heading: Heading, role: Role) -> bool:
    """Often all that is logged of a gripper is what it was told."""
    return role in (Role.COMMAND, Role.STATUS) and bool(_GRIPPER.search(heading.words))


def _meanings(
    tracks: Mapping[str, Columns], roles: Mapping[str, Role], default: Container[str]
) -> dict[int, str]:
    meanings: dict[int, str] = {}
    for name, columns in tracks.items():
        space, of = columns.space, f" of {name}" * (name != "position")
        parts = {}
        for channel, kind, own in zip(space.names, space.kinds, columns.channels, strict=False):
            what = {Kind.POSITION: f"position {channel}{of}", Kind.JOINT: "a joint"}.get(kind, "")
            text = ", ".join(filter(None, [what, roles[name].value])) or "a plain value"
            parts[own.column] = (text, own.unit or kind.unit)
        if turn := columns.orientation:
            part = (f"orientation{of}, as {turn.form.value}", turn.unit or "rad" * turn.is_angles)
            parts |= {own.column: part for own in turn.headings}
        note = "; left out unless selected" * (name not in default)
        meanings |= {
            at: text + f" [{unit}]" * bool(unit) + note for at, (text, unit) in parts.items()
        }
    return meanings


def _label(heading: Heading) -> str:
    """With the number that `--columns` knows it by."""
    number = f"c{heading.column}"
    return f"{number:<4}{heading.name * (heading.name != number)}"


def _groups(tracks: Mapping[str, Columns]) -> dict[str, list[str]]:
    """An array's name, or the stem of `q_0` or `force_x`, stands for all their tracks."""
    groups: dict[str, dict[str, None]] = {}
    for name, columns in tracks.items():
        for heading in columns.headings:
            if group := _group(heading):
                groups.setdefault(group, {})[name] = None
    return {group: list(names) for group, names in groups.items()}


def _group(heading: Heading) -> str:
    return heading.array or stem_and_number(heading.name)[0] or body_and_axis(heading.name)[0]
