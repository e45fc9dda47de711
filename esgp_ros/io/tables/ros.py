"""Topics flattened into columns, by PlotJuggler or by `rostopic echo -p`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import MAX_CHANNELS, Kind, Space
from esgp_ros.io.recording import Recording, only, unused_name
from esgp_ros.io.tables.bodies import find_bodies
from esgp_ros.io.tables.clocks import Clock
from esgp_ros.io.tables.columns import Table, understood
from esgp_ros.io.tables.headings import DEMO_NAMES, Heading, name_key
from esgp_ros.io.tables.layout import Columns, TableLayout
from esgp_ros.io.tables.renaming import Renaming
from esgp_ros.io.tables.sheet import SAMPLE_ROWS, Sheet, cell_at, sample

# A twist or a wrench has an x, y and z too, but is no place.
_PLACE = re.compile(r"[./](position|point|translation|orientation|rotation)[./][xyzw]$")
_JOINT = re.compile(
    r"(?P<topic>.*?)/(?:position/(?P<after>[^/]+)|(?P<before>[^/]+)/position"
    r"|(?P<numbered>position[.\[]\d+]?))",
    re.IGNORECASE,
)
_BARE_AXIS = re.compile(r"/[^/]+/q?[xyzw]", re.IGNORECASE)
_GROUP = re.compile(r"(.*?)/((?:(?:linear|angular|force|torque)/)?[^/]+)", re.IGNORECASE)


def is_plotjuggler(names: Sequence[str]) -> bool:
    """Since 3.17 its first column is plain `time`, and only the topics' paths tell it."""
    keys = [name_key(name) for name in names]
    paths = [name for name in names if name.startswith("/")]
    if "__time" in map(str.lower, names):
        return True
    is_own_table = {*keys} & {*DEMO_NAMES} or all(map(_BARE_AXIS.fullmatch, paths))
    return "time" in map(str.lower, names) and 2 * len(paths) >= len(names) and not is_own_table


def read_plotjuggler(table: Table) -> Recording:
    """Columns are `/topic/field/x`, and each row holds the topics that had a message just then."""
    column_of = {heading.name: heading.column for heading in table.headings if heading.name}
    time = column_of.pop(next(name for name in column_of if name.lower() in ("__time", "time")))
    tracks = _places(column_of)
    bodies = {column for columns in tracks.values() for column in columns.needed}
    joints: dict[str, dict[str, int]] = {}
    values: dict[str, dict[str, int]] = {}
    for name, column in column_of.items():
        if column in bodies or "/header/" in name.lower():
            continue
        if joint := _JOINT.fullmatch(name):
            own = joint["after"] or joint["before"] or joint["numbered"]
            joints.setdefault(joint["topic"], {})[own] = column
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
    # Versions 3.9 to 3.16 write /topic/header/header/stamp.
    fields = {
        name.lower().replace("/header/header/", "/header/"): at for name, at in column_of.items()
    }
    tracks = {
        topic: _with_header(columns, fields, f"{topic.lower()}/header/", 1.0)
        for topic, columns in tracks.items()
    }
    layout = TableLayout(table.path, table.read, Clock(time), tracks, sparse=True)
    return layout.recording("PlotJuggler export", only(motions or tracks))


def read_rostopic(sheet: Sheet, top: int, renaming: Renaming, unit: str) -> Recording:
    """Columns are `field.pose.position.x`. Times are in nanoseconds, and there is one topic."""
    (line, header), *entries = islice(sheet.rows(top), SAMPLE_ROWS)
    if not entries:
        raise EsgpError("it has a header but no rows of numbers")
    format, read = "rostopic echo -p export", sheet.reader(line, len(header))
    body = [row for _, row in entries]
    column_of = {name.lower(): column for column, name in enumerate(header)}
    first = {name: cell_at(body[0], column) for name, column in column_of.items()}
    tracks = _places(column_of) | _joints(column_of, first)
    if not tracks:
        stamped = first.get("field.header.stamp", "0") != "0"
        time = column_of["field.header.stamp" if stamped else "%time"]
        headings = [Heading(time, "time", "ns", sample=sample(body, time))] + [
            Heading(column, header[column][len("field.") :], sample=sample(body, column))
            for name, column in column_of.items()
            if name.startswith("field.") and name not in ("field.header.stamp", "field.time")
        ]
        return understood(Table(sheet.path, format, headings, read), renaming, unit)
    named: dict[str, Columns] = {}
    paths = {}
    for path, columns in tracks.items():
        columns = _with_header(columns, column_of, f"{path}.header.", 1e-9)
        # The parts of a larger message are seldom stamped.
        if path != "field" and first.get(f"{path}.header.stamp") == "0":
            columns = replace(columns, stamp=None)
        if child := first.get(f"{path}.child_frame_id", "").lstrip("/"):
            columns = replace(columns, labels=[column_of[f"{path}.child_frame_id"]])
        name = unused_name(child or path, named)
        named[name], paths[path] = columns, [name]
    layout = TableLayout(sheet.path, read, Clock(column_of["%time"], 1e-9), named)
    return replace(layout.recording(format, only(named)), groups=paths)


def _places(column_of: Mapping[str, int]) -> dict[str, Columns]:
    """Bodies, named by the part of the path that stands before the message's own fields."""
    paths = [Heading(at, name) for name, at in column_of.items() if _PLACE.search(name.lower())]
    # A topic that is itself called /pose has lost its name along with the fields.
    return {
        name or "/".join(columns.channels[0].name.split("/")[:2]): columns
        for name, columns in find_bodies(paths).items()
    }


def _joints(column_of: Mapping[str, int], first: Mapping[str, str]) -> dict[str, Columns]:
    found: dict[str, dict[str, int]] = {}
    labels: dict[str, list[int]] = {}
    for name, column in column_of.items():
        match = re.fullmatch(r"(.*)\.name(\d+)", name)
        if match and (position := f"{match[1]}.position{match[2]}") in column_of:
            found.setdefault(match[1], {})[first[name]] = column_of[position]
            labels.setdefault(match[1], []).append(column)
    return {
        message: replace(_channels(joints, Kind.JOINT), labels=labels[message])
        for message, joints in found.items()
    }


def _channels(column_of: Mapping[str, int], kind: Kind) -> Columns:
    space = Space(tuple(column_of), (kind,) * len(column_of))
    return Columns(space, [Heading(column, name) for name, column in column_of.items()])


def _with_header(
    columns: Columns, column_of: Mapping[str, int], prefix: str, seconds: float
) -> Columns:
    """`columns` with the stamp and frame of its message's header, where those were exported."""
    stamp = None
    if f"{prefix}stamp/sec" in column_of:
        fraction = column_of.get(f"{prefix}stamp/nanosec", column_of.get(f"{prefix}stamp/nsec"))
        stamp = Clock(column_of[f"{prefix}stamp/sec"], 1.0, fraction)
    elif f"{prefix}stamp" in column_of:
        stamp = Clock(column_of[f"{prefix}stamp"], seconds)
    return replace(columns, stamp=stamp, frame=column_of.get(f"{prefix}frame_id"))
