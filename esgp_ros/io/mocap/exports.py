"""The text exports of motion-capture systems: OptiTrack Motive, Vicon, Qualisys and TRC."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES
from esgp_ros.io.recording import Recording, Track, only, unused_name, warn
from esgp_ros.io.tables.bodies import MATRIX_AXES, body_columns
from esgp_ros.io.tables.clocks import Clock
from esgp_ros.io.tables.header import filled_width
from esgp_ros.io.tables.headings import Heading
from esgp_ros.io.tables.layout import Columns, TableLayout
from esgp_ros.io.tables.orientations import Form
from esgp_ros.io.tables.sheet import MISSING, Row, Sheet, cell_at, is_number, plain_number

_VICON_SECTIONS = ("trajectories", "objects", "segments")
_VICON_BODY = re.compile(r"(?:global angle\s*(?:\((.*?)\))?\s*)?(.*)", re.IGNORECASE)
# After a body's position come three Euler angles and a residual, then its matrix by columns.
_QUALISYS_BODY = (*POSITION_AXES, *[""] * 4, *(MATRIX_AXES[n % 3 * 3 + n // 3] for n in range(9)))


def read_motive(sheet: Sheet, top: int) -> Recording:
    """Above each column stand its type, name, id, then Position or Rotation, then its axis."""
    rows = [row for row in sheet.head[top:] if any(row)]
    take = {key.lower(): value for key, value in zip(rows[0][::2], rows[0][1::2], strict=False)}
    last = next((index for index, row in enumerate(rows) if row[0].lower() == "frame"), 0)
    above = [row for row in rows[1:last] if not row[0]]
    if len(above) < 3:
        raise EsgpError("its Motive header lacks the rows of types, names and axes")
    types, names, fields, axes = above[0], above[1], above[-1], rows[last]
    bodies: dict[tuple[str, str], dict[str, Heading]] = {}
    for column in range(2, len(axes)):
        prefix = {"position": "", "rotation": "q"}.get(cell_at(fields, column).lower())
        if prefix is not None:
            body = bodies.setdefault((cell_at(names, column), cell_at(types, column)), {})
            body[prefix + axes[column].lower()] = Heading(column, axes[column])
    tracks: dict[str, Columns] = {}
    for (name, _), found in bodies.items():
        if found.keys() >= set(POSITION_AXES):
            tracks[unused_name(name, tracks)] = body_columns(found, take.get("length units", ""))
    if any("qx" in found and "qw" not in found for found in bodies.values()):
        warn(sheet.path, "its Euler angles are left out; export quaternions to keep orientations")
    is_local = take.get("coordinate space", "").lower() == "local"
    if is_local:
        warn(sheet.path, "its coordinates are local: a bone's are in its parent's frame")
    read = sheet.reader(sheet.head.index(axes) + 1, len(axes))
    format = "OptiTrack Motive export" + ", in local coordinates" * is_local
    return TableLayout(sheet.path, read, Clock(1, 1.0), tracks).recording(format, only(tracks))


def read_vicon(sheet: Sheet) -> Recording:
    """A section has its title, its rate, the names of its markers or bodies, axes, then units."""
    titles = {row[0].lower(): line for line, row in sheet.rows() if row[0].isalpha()}
    title = next((title for title in _VICON_SECTIONS if title in titles), "")
    header = list(islice(sheet.rows(titles[title]), 4)) if title else []
    if len(header) < 4:
        raise EsgpError("this Vicon export has no Trajectories, Objects or Segments section")
    rate, names, axes, units = (row for _, row in header)
    if [axis.lower() for axis in axes[:2]] != ["frame", "sub frame"] or any(names[:2]):
        raise EsgpError(f"line {header[2][0]} should begin with Frame, Sub Frame, as Vicon's do")
    bodies: list[tuple[str, dict[str, Heading]]] = []
    for column, axis in enumerate(axes):
        if cell_at(names, column):
            bodies.append((names[column], {}))
        if bodies:
            heading = Heading(column, axis, cell_at(units, column).lower())
            bodies[-1][1].setdefault(axis.lower().removeprefix("t"), heading)
    tracks: dict[str, Columns] = {}
    for name, found in bodies:
        if found.keys() >= set(POSITION_AXES):
            own, columns = _vicon_body(name, found)
            tracks[unused_name(own, tracks)] = columns
    read = sheet.reader(header[-1][0], len(axes), _starts_vicon_section)
    layout = TableLayout(sheet.path, read, Clock(0, 1 / _rate(rate[0])), tracks)
    return layout.recording(f"Vicon export of {title}", only(tracks))


def _vicon_body(title: str, axes: dict[str, Heading]) -> tuple[str, Columns]:
    """Tracker's title is `Global Angle (Quaternion) cup:cup`. With no form, it is helical."""
    form, name = next(_VICON_BODY.finditer(title)).groups("")
    subject, _, segment = name.partition(":")
    columns = body_columns(axes)
    if "rx" in axes and not columns.orientation:
        raise EsgpError(f"the angles of {name!r} are not RX, RY and RZ, in rad or deg")
    if columns.orientation and columns.orientation.is_angles:
        known = {"": Form.VECTOR, "helical": Form.VECTOR, "euler xyz": Form.EULER_XYZ}
        if form.lower() not in known:
            raise EsgpError(f"its angles are {form}; export them as quaternions, or as helical")
        turn = replace(columns.orientation, form=known[form.lower()], is_assumed=False)
        columns = replace(columns, orientation=turn)
    return subject if segment == subject else name, columns


def read_qualisys(sheet: Sheet, top: int) -> Recording:
    """Rows of a key and its values, perhaps headings, then millimetres of markers or bodies."""
    header = list(takewhile(lambda entry: _is_of_header(entry[1]), sheet.rows(top)))
    stated = {row[0].lower(): row[1:] for _, row in header}
    start = header[-1][0]
    names = list(filter(None, stated.get("marker_names") or stated.get("body_names") or ()))
    rows = [row for row in sheet.head[start:] if any(row)]
    if not names or not rows:
        raise EsgpError("this Qualisys export has no MARKER_NAMES or BODY_NAMES, or no rows")
    axes = POSITION_AXES if "marker_names" in stated else _QUALISYS_BODY
    titles = [cell.lower() for cell in header[-1][1]]
    if any(title.endswith(" x") for title in titles):
        firsts = [_qualisys_first(titles, name) for name in names]
        frame = titles.index("frame") if "frame" in titles else None
    else:
        firsts = _qualisys_columns(rows, len(names), len(axes))
        frame = 0 if firsts[0] else None
    tracks = _side_by_side(zip(names, firsts, strict=True), axes, "mm")
    step = 1 / _rate(cell_at(stated.get("frequency", []), 0))
    read = sheet.reader(start, max(max(firsts) + len(axes), *map(len, rows)))
    layout = TableLayout(sheet.path, read, Clock(frame, step), tracks)
    return _promising(layout, "Qualisys export", cell_at(stated["no_of_frames"], 0))


def _is_of_header(row: Row) -> bool:
    is_key = row[0].isidentifier() and row[0].lower() not in MISSING and not is_number(row[0])
    return is_key or row[0].lower().endswith(" x")


def _qualisys_first(titles: Row, name: str) -> int:
    for column, title in enumerate(titles):
        following = [own[-1:] for own in titles[column + 1 : column + 3]]
        if title == f"{name.lower()} x" and following == ["y", "z"]:
            return column
    raise EsgpError(f"its headings lack {name} X, Y and Z, in that order")


def _qualisys_columns(rows: Sequence[Row], count: int, size: int) -> list[int]:
    """With no headings: a frame and a time may come first, and an empty column after each body."""
    width = max(map(filled_width, rows))
    for stride in (size, size + 1) if size > 3 else (size,):
        if (first := width - size - stride * (count - 1)) in (0, 2):
            return list(range(first, width, stride))
    raise EsgpError(f"its {width} columns do not fit {count} names; export it with column headers")


def read_trc(sheet: Sheet, top: int) -> Recording:
    """A row of keys and one of values, the markers' names, then their axes."""
    header = list(islice(sheet.rows(top), 4))
    if len(header) < 4 or cell_at(header[2][1], 1).lower() != "time":
        raise EsgpError("its TRC header lacks the row of Frame#, Time and the markers' names")
    keys, values, names, axes = (row for _, row in header)
    stated = {key.lower(): value for key, value in zip(keys, values, strict=False)}
    if axes[0]:
        # Spaces between the cells have closed up the empty ones.
        names = names[:2] + [cell for name in names[2:] for cell in (name, "", "")]
        axes = ["", "", *axes]
    firsts = [(name, at) for at, name in enumerate(names[: len(axes) - 2]) if at >= 2 and name]
    tracks = _side_by_side(firsts, POSITION_AXES, stated.get("units", ""))
    layout = TableLayout(sheet.path, sheet.reader(header[-1][0], len(axes)), Clock(1, 1.0), tracks)
    return _promising(layout, "TRC marker file", stated.get("numframes", ""))


def _promising(layout: TableLayout, format: str, frames: str) -> Recording:
    def load(chosen: Sequence[str]) -> list[Track]:
        loaded = layout.load(chosen)
        if frames not in ("", count := str(len(loaded[0].stamps))):
            warn(layout.path, f"its header promises {frames} frames; it has {count}")
        return loaded

    return replace(layout.recording(format, only(layout.tracks)), load=load)


def _side_by_side(
    firsts: Iterable[tuple[str, int]], axes: Sequence[str], unit: str
) -> dict[str, Columns]:
    """The body of each name, whose `axes` start at the column that is given with it."""
    tracks: dict[str, Columns] = {}
    for name, first in firsts:
        found = {axis: Heading(column, axis) for column, axis in enumerate(axes, first)}
        tracks[unused_name(name, tracks)] = body_columns(found, unit)
    return tracks


def _rate(cell: str) -> float:
    if not (is_number(cell) and 0.01 < float(plain_number(cell)) < 1e6):
        raise EsgpError(f"its header gives {cell[:40]!r} as the frame rate")
    return float(plain_number(cell))


def _starts_vicon_section(row: Row) -> bool:
    return bool(row[0]) and not is_number(row[0]) and not any(row[1:])
