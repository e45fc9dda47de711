"""The text exports of motion-capture systems: OptiTrack Motive, Vicon Nexus and TRC."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, islice

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES
from esgp_ros.io.recording import Recording, Track, only, unused_name, warn
from esgp_ros.io.tables.clocks import Clock
from esgp_ros.io.tables.headings import Heading, body_columns
from esgp_ros.io.tables.layout import Columns, Layout
from esgp_ros.io.tables.sheet import Row, Sheet, cell_at, is_number, plain_number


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
    layout = Layout(sheet, sheet.head.index(axes) + 1, len(axes), Clock(1, 1.0), tracks)
    return layout.recording("OptiTrack Motive export", only(tracks))


def read_vicon(sheet: Sheet) -> Recording:
    """The Trajectories section: its rate, the markers' names, their axes, then the units."""
    section = dropwhile(lambda entry: entry[1][0].lower() != "trajectories", sheet.rows())
    header = list(islice(section, 5))
    if len(header) < 5:
        raise EsgpError("this Vicon export has no Trajectories section; export the markers too")
    _, rate, names, axes, units = (row for _, row in header)
    if [axis.lower() for axis in axes[:3]] != ["frame", "sub frame", "x"]:
        raise EsgpError(f"line {header[3][0]} should begin with Frame, Sub Frame, X, as Vicon's do")
    tracks = _markers(names, len(axes), cell_at(units, 2))
    clock = Clock(0, 1 / _rate(rate[0]))
    layout = Layout(sheet, header[-1][0], len(axes), clock, tracks, ends=_starts_vicon_section)
    return layout.recording("Vicon Nexus export", only(tracks))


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
    tracks = _markers(names, len(axes), stated.get("units", ""))
    layout = Layout(sheet, header[-1][0], len(axes), Clock(1, 1.0), tracks)

    def load(chosen: Sequence[str]) -> list[Track]:
        loaded = layout.load(chosen)
        count = str(len(loaded[0].stamps))
        if stated.get("numframes", count) != count:
            warn(sheet.path, f"its header promises {stated['numframes']} frames; it has {count}")
        return loaded

    return replace(layout.recording("TRC marker file", only(tracks)), load=load)


def _markers(names: Row, width: int, unit: str) -> dict[str, Columns]:
    """Each name stands above the first of three columns."""
    tracks: dict[str, Columns] = {}
    for column, name in enumerate(names[: width - 2]):
        if column >= 2 and name:
            axes = {axis: Heading(column + step, axis) for step, axis in enumerate(POSITION_AXES)}
            tracks[unused_name(name, tracks)] = body_columns(axes, unit)
    return tracks


def _rate(cell: str) -> float:
    if not (is_number(cell) and 0.01 < float(plain_number(cell)) < 1e6):
        raise EsgpError(f"its header gives {cell[:40]!r} as the frame rate")
    return float(plain_number(cell))


def _starts_vicon_section(row: Row) -> bool:
    return bool(row[0]) and not is_number(row[0]) and not any(row[1:])
