"""From a table's headings to its clock, its demonstrations, and its tracks."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES, Kind, Space
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, listed, unused_name, warn
from esgp_ros.io.tables.bodies import find_bodies
from esgp_ros.io.tables.clocks import Clock, find_clock, header_stamp
from esgp_ros.io.tables.headings import (
    DEMO_NAMES,
    ColumnRole,
    Heading,
    body_and_axis,
    find,
    is_joint,
    lower_case,
    role,
    stem_and_number,
)
from esgp_ros.io.tables.layout import Columns, ReadColumns, TableLayout
from esgp_ros.io.tables.motion import motion_tracks
from esgp_ros.io.tables.renaming import Renaming

# pandas names an index "Unnamed: 0" when it saves a table for the second time.
_COUNTER = ("frame", "sample", "step", "index", "seq", "row", "frameindex", "frameid", "unnamed0")
_POSITIONS = re.compile(r" positions? \d+ ")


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
    tracks = find_tracks([own for own in rest if own.is_numeric], unit, renaming.length)
    if not tracks:
        raise EsgpError(f"it has no coordinates, only {listed(own.name for own in headings)}")
    others = {heading.name: "no numbers" for heading in rest if not heading.is_numeric}
    if others:
        warn(table.path, f"columns without numbers are left out: {listed(others)}")
    stamp = None if stamp == clock else stamp
    tracks = {name: replace(columns, frame=frame, stamp=stamp) for name, columns in tracks.items()}
    default = motion_tracks(tracks, table.main)
    left_out = {name: tracks[name] for name in tracks if name not in default}
    told = spent.copy()
    for name, columns in tracks.items():
        note = "; left out unless selected" if name in left_out else ""
        told |= {column: text + note for column, text in _meanings(name, columns).items()}
    return replace(
        TableLayout(table.path, table.read, clock, tracks, demo).recording(table.format, default),
        others=others,
        columns={_label(own): told.get(own.column, "no numbers") for own in table.headings},
        groups=_groups(tracks),
        spare=_spare(left_out, [tracks[name] for name in default], table.main),
    )


def find_tracks(
    headings: Sequence[Heading], unit: str = "", length: str = ""
) -> dict[str, Columns]:
    """Each body, then each other column as a track of one channel."""
    all_words = {word for heading in headings for word in heading.words.split()}
    if "effort" in all_words:
        # The arrays of a JointState.
        headings = [
            replace(own, unit=own.unit or unit or "rad") if _POSITIONS.fullmatch(own.words) else own
            for own in headings
        ]
    role_of = {heading.column: role(heading, all_words) for heading in headings}
    placed = {
        own.column
        for own in headings
        if role_of[own.column] in (ColumnRole.MEASURED, ColumnRole.COMMAND)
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
    return {
        name: replace(own, role=role_of[own.channels[0].column]) for name, own in tracks.items()
    }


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


def _spare(left_out: Mapping[str, Columns], kept: Sequence[Columns], main: str) -> list[str]:
    """The words that select what is left out. A data set with a `main` is known to hold more."""
    partly_kept = {_group(heading) for columns in kept for heading in columns.headings}
    words = []
    for name, columns in left_out.items():
        group = _group(columns.channels[0])
        is_series = bool(columns.array or stem_and_number(name)[0])
        if main in ("", columns.array):
            words.append(group if is_series and group not in partly_kept else name)
    return list(dict.fromkeys(words))


def _meanings(name: str, columns: Columns) -> dict[int, str]:
    """What `esgp inspect` says of each column of a track."""
    space, of = columns.space, "" if name == "position" else f" of {name}"
    parts = {}
    for channel, kind, own in zip(space.names, space.kinds, columns.channels, strict=False):
        what = {Kind.POSITION: f"position {channel}{of}", Kind.JOINT: "a joint"}.get(kind, "")
        text = ", ".join(filter(None, [what, columns.role.value])) or "a plain value"
        parts[own.column] = (text, own.unit or kind.unit)
    if turn := columns.orientation:
        unit = (turn.unit or "rad") if turn.is_angles else ""
        parts |= {
            own.column: (f"orientation{of}, as {turn.form.value}", unit) for own in turn.headings
        }
    return {at: f"{text} [{unit}]" if unit else text for at, (text, unit) in parts.items()}


def _label(heading: Heading) -> str:
    """With the number that `--columns` knows it by."""
    number = f"c{heading.column}"
    return f"{number:<4}{'' if heading.name == number else heading.name}"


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
