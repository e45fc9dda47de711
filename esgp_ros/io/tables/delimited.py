"""CSV and TSV as people save them: a time column, coordinates and perhaps a `demo` column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES, Kind, Space
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, listed, warn
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables.arrays import guess_columns
from esgp_ros.io.tables.clocks import UNTIMED, Clock, is_date, stated_unit
from esgp_ros.io.tables.header import (
    NANOSECONDS_NAMES,
    SECONDS_NAMES,
    TIME_NAMES,
    filled_width,
    first_row_of_numbers,
    name_key,
    numbers_the_columns,
    read_headings,
)
from esgp_ros.io.tables.headings import Heading, body_and_axis, find_bodies
from esgp_ros.io.tables.layout import Columns, Layout
from esgp_ros.io.tables.sheet import MISSING, Row, Sheet, cell_at, is_number

_UNIT_AS_TIME = (*SECONDS_NAMES, "ms", "millis", "ns", "nsec")
_DEMO = tuple(
    word + ending
    for word in ("demo", "demonstration", "episode", "trial", "take", "trajectory")
    for ending in ("", "id", "no", "number", "index", "name")
)
# pandas names an index "Unnamed: 0" when it saves a table for the second time.
_COUNTER = ("frame", "sample", "step", "index", "seq", "row", "", "frameindex", "unnamed0")


def read_table(sheet: Sheet, settings: ReadSettings) -> Recording:
    start = first_row_of_numbers(sheet.head)
    body = [row for row in sheet.head[start:] if any(row)]
    above = [row for row in sheet.head[:start] if any(row)]
    headings = read_headings(above, body)
    unit = settings.units or _unit_of_title(sheet, above, headings)
    if not headings:
        layout = _without_header(sheet, start, body, unit, settings.input_rate)
        return layout.recording("table with no header", list(layout.tracks))
    layout = _with_header(sheet, start, headings, body, unit)
    return layout.recording("table", list(layout.tracks))


def _unit_of_title(sheet: Sheet, above: Sequence[Row], headings: Sequence[Heading]) -> str:
    """It counts only for coordinates that have no unit of their own."""
    unit = units.length_in_title(" ".join(cell for row in above for cell in row))
    axes = [heading for heading in headings if body_and_axis(heading.name)[1]]
    if units.metres(unit) == 1 or (headings and not axes) or any(axis.unit for axis in axes):
        return ""
    warn(sheet.path, f"positions are taken to be in {unit}, as its title says; see --units")
    return unit


def _find(headings: Sequence[Heading], keys: Sequence[str]) -> list[Heading]:
    return [heading for key in keys for heading in headings if name_key(heading.name) == key]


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
    spent |= {heading.column for heading in _find(headings, (*TIME_NAMES, *_COUNTER, "frameid"))}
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
    times = _find(headings, TIME_NAMES + _UNIT_AS_TIME)
    times += [heading for heading in numeric if heading.unit in units.SECONDS]
    times += [heading for heading in numeric if re.search(r"time(stamp)?$", name_key(heading.name))]
    if not times:
        counters = _find(numeric, _COUNTER[:3])
        return Clock(counters[0].column, timed=False) if counters else UNTIMED
    time, stamp = times[0], _header_stamp(numeric)
    if stamp and stamp.column == time.column:
        return stamp
    unit = time.unit or (name_key(time.name) if name_key(time.name) in _UNIT_AS_TIME else "")
    return Clock(time.column, stated_unit(unit))


def _header_stamp(numeric: Sequence[Heading]) -> Clock | None:
    whole, fraction = _find(numeric, SECONDS_NAMES), _find(numeric, NANOSECONDS_NAMES)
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
    sheet: Sheet, start: int, body: Sequence[Row], unit: str, rate: float
) -> Layout:
    if numbers_the_columns(body):
        warn(sheet.path, "its first row numbers the columns, and is left out")
        start, body = start + 1, body[1:]
    first, width = body[0], max(map(filled_width, body))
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
    clock, columns = guess_columns(sheet.path, values, unit, rate, has_clock=dated)
    if dated:
        clock, columns = Clock(0), replace(columns, indices=range(1, width))
    return Layout(sheet, start, width, clock, {"columns": columns})


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING
