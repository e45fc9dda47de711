"""Topics flattened into columns, by PlotJuggler or by `rostopic echo -p`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import MAX_CHANNELS, Kind, Space
from esgp_ros.io.recording import Recording, listed, only
from esgp_ros.io.tables.clocks import Clock
from esgp_ros.io.tables.headings import Heading, find_bodies
from esgp_ros.io.tables.layout import Columns, Layout
from esgp_ros.io.tables.sheet import Row, Sheet, cell_at, is_number

# A twist or a wrench has an x, y and z too, but is no place.
_PLACE = re.compile(r"[./](position|point|translation|orientation|rotation)[./][xyzw]$")
_JOINT = re.compile(r"(?P<topic>.*?)/(?:position/(?P<after>[^/]+)|(?P<before>[^/]+)/position)")
_GROUP = re.compile(r"(.*?)/((?:(?:linear|angular|force|torque)/)?[^/]+)", re.IGNORECASE)


def read_plotjuggler(sheet: Sheet, top: int) -> Recording:
    """Columns are `/topic/field/x`, and each row holds the topics that had a message just then."""
    line, header = next(sheet.rows(top))
    time = [name.lower() for name in header].index("__time")
    column_of = {name: column for column, name in enumerate(header) if name and column != time}
    tracks = _places(header)
    bodies = {column for columns in tracks.values() for column in columns.indices}
    joints: dict[str, dict[str, int]] = {}
    values: dict[str, dict[str, int]] = {}
    for name, column in column_of.items():
        if column in bodies or "/header/" in name.lower():
            continue
        if joint := _JOINT.fullmatch(name):
            joints.setdefault(joint["topic"], {})[joint["after"] or joint["before"]] = column
        else:
            group = _GROUP.fullmatch(name)
            values.setdefault(group[1] if group else name, {})[group[2] if group else name] = column
    tracks |= {topic: _channels(found, Kind.JOINT) for topic, found in joints.items()}
    motions = tuple(tracks)
    tracks |= {
        topic: _channels(found, Kind.PLAIN)
        for topic, found in values.items()
        if topic and not topic.startswith(motions) and len(found) <= MAX_CHANNELS
    }
    tracks = {
        topic: _with_header(columns, column_of, f"{topic}/header/", "/", 1.0)
        for topic, columns in tracks.items()
    }
    layout = Layout(sheet, line, len(header), Clock(time), tracks, sparse=True)
    return layout.recording("PlotJuggler export", only(motions or tracks))


def read_rostopic(sheet: Sheet, top: int) -> Recording:
    """Columns are `field.pose.position.x`. Times are in nanoseconds, and there is one topic."""
    (line, header), *body = islice(sheet.rows(top), 2)
    if not body:
        raise EsgpError("it has a header but no rows of numbers")
    header, first = [name.lower() for name in header], body[0][1]
    column_of = {name: column for column, name in enumerate(header)}
    if "field.transforms0.child_frame_id" in column_of:
        raise EsgpError("its rows mix the frames of a TF tree; read the bag itself")
    _check_same_joints(sheet, line, [at for name, at in column_of.items() if _is_name(name)])
    tracks = _places(header) or _joints(column_of, first) or _values(column_of, first)
    tracks = {
        name: _with_header(columns, column_of, f"{name}.header.", ".", 1e-9)
        for name, columns in tracks.items()
    }
    layout = Layout(sheet, line, len(header), Clock(column_of["%time"], 1e-9), tracks)
    return layout.recording("rostopic echo -p export", only(tracks))


def _places(header: Row) -> dict[str, Columns]:
    """Bodies, named by the part of the path that stands before the message's own fields."""
    paths = [name for name in header if _PLACE.search(name.lower())]
    bodies = find_bodies([Heading(header.index(path), path) for path in paths], "")
    # A topic that is itself called /pose has lost its name along with the fields.
    return {
        name or "/".join(header[columns.indices[0]].split("/")[:2]): columns
        for name, columns in bodies.items()
    }


def _is_name(heading: str) -> bool:
    return heading.startswith("field.name")


def _check_same_joints(sheet: Sheet, start: int, names: list[int]) -> None:
    """The header fits the first message. Another publisher's joints would land in its columns."""
    first = None
    for line, row in sheet.rows(start) if names else ():
        joints = [cell_at(row, column) for column in names]
        first = first or joints
        if joints != first:
            raise EsgpError(f"line {line} names other joints than the first; read the bag itself")


def _joints(column_of: Mapping[str, int], first: Row) -> dict[str, Columns]:
    found = {
        cell_at(first, column): column_of[position]
        for name, column in column_of.items()
        if _is_name(name) and (position := f"field.position{name[10:]}") in column_of
    }
    return {"field": _channels(found, Kind.JOINT)} if found else {}


def _values(column_of: Mapping[str, int], first: Row) -> dict[str, Columns]:
    found = {
        name.removeprefix("field."): column
        for name, column in column_of.items()
        if name != "%time" and ".header." not in name and is_number(cell_at(first, column))
    }
    if not found:
        raise EsgpError(f"it holds no trajectory, only {listed(column_of)}")
    return {"field": _channels(found, Kind.PLAIN)}


def _channels(column_of: Mapping[str, int], kind: Kind) -> Columns:
    space = Space(tuple(column_of), (kind,) * len(column_of))
    return Columns(space, list(column_of.values()), [1.0] * len(column_of))


def _with_header(
    columns: Columns, column_of: Mapping[str, int], prefix: str, mark: str, seconds: float
) -> Columns:
    """`columns` with the stamp and frame of its message's header, where those were exported."""
    column_of, prefix = {name.lower(): at for name, at in column_of.items()}, prefix.lower()
    stamp = None
    if f"{prefix}stamp{mark}sec" in column_of:
        parts = (column_of.get(f"{prefix}stamp{mark}{part}") for part in ("sec", "nanosec"))
        stamp = Clock(next(parts), 1.0, next(parts))
    elif f"{prefix}stamp" in column_of:
        stamp = Clock(column_of[f"{prefix}stamp"], seconds)
    return replace(columns, stamp=stamp, frame=column_of.get(f"{prefix}frame_id"))
