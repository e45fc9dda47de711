"""CSV and TSV as people save them: a time column, coordinates and perhaps a `demo` column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.imitation.space import POSITION_AXES, Kind, Space
from esgp_ros.io import units
from esgp_ros.io.arrays import guess_columns
from esgp_ros.io.clocks import UNTIMED, Clock, is_date, stated_unit
from esgp_ros.io.headings import Heading, body_and_axis, find_bodies
from esgp_ros.io.layout import Columns, Layout
from esgp_ros.io.recording import Recording, listed, warn
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.sheet import MISSING, Row, Sheet, cell_at, is_comment, is_number

# In order of preference, without spaces or punctuation.
_TIME = ("time", "t", "timestamp", "stamp", "times", "elapsed", "elapsedtime", "datetime")
_SECONDS = ("seconds", "secs", "sec")
_UNIT_AS_TIME = (*_SECONDS, "ms", "millis", "ns", "nsec")
_NANOSECONDS = ("nanosec", "nsec", "nsecs")
_DEMO = ("demo", "demonstration", "demoid", "episode", "trial")
_COUNTER = ("frame", "sample", "step", "index", "seq", "row", "")


def read_table(sheet: Sheet, settings: ReadSettings) -> Recording:
    start = _first_row_of_numbers(sheet.head)
    body = [row for row in sheet.head[start:] if any(row)]
    headings = _headings([row for row in sheet.head[:start] if any(row)], body)
    if not headings:
        layout = _without_header(sheet, start, body, settings)
        return layout.recording("table with no header", list(layout.tracks))
    layout = _with_header(sheet, start, headings, body, settings.units)
    return layout.recording("table", list(layout.tracks))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _filled(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row) if cell), default=0)


def _first_row_of_numbers(head: Sequence[Row]) -> int:
    """A title or a note such as `Rate,100` has fewer numbers than the rows of the table."""
    counts = [0 if is_comment(row) else sum(map(_is_value, row)) for row in head]
    if not any(counts):
        words = next((row for row in head if any(row)), None)
        raise EsgpError(f"it has no numbers below {listed(words, 8)!r}" if words else "it is empty")
    usual = np.median([count for count in counts if count][-20:])
    start = next(row for row, count in enumerate(counts) if count > usual / 2)
    named = [row for row in range(start) if not counts[row] and _names_time_or_axis(head[row])]
    # Rows between the header and here are the table's own, with cells missing.
    return next(row for row in range(named[-1] if named else start, start + 1) if counts[row])


def _names_time_or_axis(row: Row) -> bool:
    names = [units.split_unit(cell)[0] for cell in row if cell]
    return len(names) > 1 and any(_key(name) in _TIME or body_and_axis(name)[1] for name in names)


def _headings(above: Sequence[Row], body: Sequence[Row]) -> list[Heading]:
    """The names and units in the last rows above the numbers; none if those are only a title."""
    rows = [_without_comment_mark(row) for row in above]
    unit_row = rows.pop() if len(rows) > 1 and _is_unit_row(rows[-1]) else []
    if not rows:
        return []
    width = int(np.median([_filled(row) for row in body]))
    names = next((row for row in reversed(rows) if _names_time_or_axis(row)), rows[-1])
    if sum(map(bool, names)) < max(width - 1, min(width, 2)) and not _names_time_or_axis(names):
        return []
    if above[-1][0].startswith("#") and _filled(names) != width:
        return []
    groups = rows[rows.index(names) - 1] if rows.index(names) else []
    headings = []
    for column, cell in enumerate(_qualified(names, groups)):
        is_stamp_field = _key(cell) in _SECONDS + _NANOSECONDS
        name, unit = (cell, "") if is_stamp_field else units.split_unit(cell)
        unit = unit or _bare_unit(cell_at(unit_row, column))
        if "\N{REPLACEMENT CHARACTER}" in unit:
            raise EsgpError(f"the unit of {name!r} is unreadable; save the file as CSV (UTF-8)")
        headings.append(Heading(column, name, unit))
    return headings


def _without_comment_mark(row: Row) -> Row:
    if row[0] in ("#", "%") and len(row) > 1:
        return row[1:]
    return [row[0].lstrip("#% "), *row[1:]]


def _bare_unit(cell: str) -> str:
    return cell.strip("()[]-").lower()


def _is_unit_row(row: Row) -> bool:
    cells = [_bare_unit(cell) for cell in row if _bare_unit(cell)]
    return 2 * sum(cell in units.KNOWN for cell in cells) >= max(len(cells), 1)


def _qualified(names: Row, groups: Row) -> Row:
    """Repeated names, such as x, y, z for each marker, take the name that stands above them."""
    qualified, group, counts = [], "", Counter(names)
    for column, name in enumerate(names):
        group = cell_at(groups, column) or group
        qualified.append(f"{group}.{name}" if name and group and counts[name] > 1 else name)
    return qualified


def _key(name: str) -> str:
    """`header.stamp.sec` and `stamp_sec` are `sec`, and `header.frame_id` is `frameid`."""
    return re.sub(r"^header[\W_]|(?<![a-z])stamp[\W_](?=n?sec|nanosec)|[\W_]", "", name.lower())


def _find(headings: Sequence[Heading], keys: Sequence[str]) -> list[Heading]:
    return [heading for key in keys for heading in headings if _key(heading.name) == key]


def _with_header(
    sheet: Sheet, start: int, headings: list[Heading], body: Sequence[Row], unit: str
) -> Layout:
    names = Counter(heading.name.lower() for heading in headings if heading.name)
    if repeated := sorted(name for name, count in names.items() if count > 1):
        raise EsgpError(f"it has several columns named {listed(map(repr, repeated), 5)}")
    numeric = [heading for heading in headings if _holds_numbers(heading, body)]
    clock = _clock(headings, numeric)
    demo = next((heading.column for heading in _find(headings, _DEMO)), None)
    frames = [heading.column for heading in _find(headings, ("frameid",)) if heading not in numeric]
    stamp = _header_stamp(numeric)
    spent = {demo, *frames, *clock.columns, *(stamp.columns if stamp else ())}
    spent |= {heading.column for heading in _find(headings, (*_TIME, *_COUNTER, "frameid"))}
    rest = [heading for heading in headings if heading.column not in spent]
    tracks = _tracks(rest, numeric, unit)
    if not tracks:
        raise EsgpError(f"it has no coordinates, only the columns {listed(names)}")
    used = {column for columns in tracks.values() for column in columns.indices}
    others = {heading.name: "no numbers" for heading in rest if heading.column not in used}
    if others:
        warn(sheet.path, f"columns without numbers are left out: {listed(others)}")
    frame, stamp = next(iter(frames), None), None if stamp == clock else stamp
    tracks = {name: replace(columns, frame=frame, stamp=stamp) for name, columns in tracks.items()}
    return Layout(sheet, start, len(headings), clock, tracks, demo, others=others)


def _holds_numbers(heading: Heading, body: Sequence[Row]) -> bool:
    return any(is_number(cell_at(row, heading.column)) for row in body)


def _clock(headings: Sequence[Heading], numeric: Sequence[Heading]) -> Clock:
    times = _find(headings, _TIME + _UNIT_AS_TIME)
    times += [heading for heading in numeric if heading.unit in units.SECONDS]
    times += [heading for heading in numeric if re.search(r"time(stamp)?$", _key(heading.name))]
    if not times:
        counters = _find(numeric, _COUNTER[:3])
        return Clock(counters[0].column, timed=False) if counters else UNTIMED
    time, stamp = times[0], _header_stamp(numeric)
    if stamp and stamp.column == time.column:
        return stamp
    unit = time.unit or (_key(time.name) if _key(time.name) in _UNIT_AS_TIME else "")
    return Clock(time.column, stated_unit(unit))


def _header_stamp(numeric: Sequence[Heading]) -> Clock | None:
    whole, fraction = _find(numeric, _SECONDS), _find(numeric, _NANOSECONDS)
    return Clock(whole[0].column, 1.0, fraction[0].column) if whole and fraction else None


def _tracks(
    headings: Sequence[Heading], numeric: Sequence[Heading], unit: str
) -> dict[str, Columns]:
    """Each body, then each other column as a track of one channel."""
    lower = [replace(heading, name=heading.name.lower()) for heading in headings]
    bodies = find_bodies(lower, "" if unit in units.RADIANS else unit)
    tracks = {name or "position": columns for name, columns in bodies.items()}
    used = {column for columns in bodies.values() for column in columns.indices}
    unused = {heading.column for heading in numeric} - used
    loose = [heading for heading in headings if heading.column in unused]
    axes = [heading for heading in loose if heading.name.lower() in POSITION_AXES]
    ordered = sorted(axes, key=lambda heading: heading.name.lower())
    for heading in ordered + [heading for heading in loose if heading not in axes]:
        own_unit = heading.unit or ("" if bodies and unit not in units.RADIANS else unit)
        if own_unit in units.RADIANS or "joint" in heading.name.lower():
            # A URDF tells joints apart by their case.
            space = Space.joints([heading.name])
        else:
            space = Space((heading.name.lower(),), (Kind.PLAIN,))
        tracks[space.names[0]] = Columns(space, [heading.column], [units.KNOWN.get(own_unit, 1.0)])
    return tracks


def _without_header(
    sheet: Sheet, start: int, body: Sequence[Row], settings: ReadSettings
) -> Layout:
    first, width = body[0], max(map(_filled, body))
    if len(first) in (6, 10) and all(map(str.isdigit, first[:2])) and _is_word(first[2]):
        # `ros2 topic echo --csv` of a point or a pose: sec, nanosec, frame_id, then the fields.
        space = Space.position() if len(first) == 6 else Space.pose()
        columns = Columns(space, range(3, len(first)), [1.0] * len(space.names), frame=2)
        return Layout(sheet, start, width, Clock(0, 1.0, 1), {"position": columns})
    dated = is_date(first[0])
    cells = sheet.columns(range(dated, width), start, width, None)
    if not cells:
        raise EsgpError("it has dates but no coordinates")
    values = np.column_stack([column.numbers() for column in cells.values()])
    clock, columns = guess_columns(sheet.path, values, settings, has_clock=dated)
    if dated:
        clock, columns = Clock(0), replace(columns, indices=range(1, width))
    return Layout(sheet, start, width, clock, {"columns": columns})


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING
