"""Where a table's numbers start, and the names and units that stand above them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.io import units
from esgp_ros.io.recording import listed
from esgp_ros.io.tables.headings import (
    NANOSECONDS_NAMES,
    SECONDS_NAMES,
    TIME_NAMES,
    Heading,
    body_and_axis,
    is_joint,
    name_key,
)
from esgp_ros.io.tables.sheet import SWITCHES, Row, cell_at, is_comment, is_number, sample

TITLE_ROWS = 12
DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?!\d)([.,]\d{1,9})?")
_ALMOST_NUMBER = re.compile(r"\W{0,2}\d")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d:\d\d([.,]\d+)?")


def is_date(cell: str) -> bool:
    return bool(DATE.match(cell) or _TIME_OF_DAY.fullmatch(cell))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def filled_width(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row) if cell), default=0)


def first_row_of_numbers(head: Sequence[Row]) -> int:
    """A title or a note such as `Rate,100` has fewer numbers than the rows of the table."""
    counts = [0 if is_comment(row) else sum(map(_is_value, row)) for row in head]
    if not any(counts):
        words = listed(next((row for row in head if any(row)), []), 8)[:80]
        raise EsgpError(f"it has no numbers below {words!r}" if words else "it is empty")
    title = _title_rows(head, counts)
    counts[:title] = [0] * title
    usual = np.median([count for count in counts if count][-20:])
    start = next(row for row, count in enumerate(counts) if count > usual / 2)
    named = [row for row in range(start) if not counts[row] and _names_time_or_axis(head[row])]
    # Rows between the header and here are the table's own, with cells missing.
    return next(row for row in range(named[-1] if named else start, start + 1) if counts[row])


def _title_rows(head: Sequence[Row], counts: Sequence[int]) -> int:
    """A title may be as full of numbers as a row, as in `Day,3,Subject,12,Rate,20`."""
    for top, row in enumerate(head[:TITLE_ROWS]):
        if not counts[top] and _names_time_or_axis(row) and any(counts[top:]):
            return top
        if counts[top] and _is_value(next(filter(None, row))):
            break
    return 0


def _names_time_or_axis(row: Row) -> bool:
    names = [units.split_unit(_unquoted(cell))[0] for cell in row if cell]
    return len(names) > 1 and any(
        name_key(name) in TIME_NAMES or body_and_axis(name)[1].endswith(tuple("xyzw"))
        for name in names
    )


def read_headings(above: Sequence[Row], body: Sequence[Row]) -> list[Heading]:
    """The names and units in the last rows above the numbers; none if those are only a title."""
    rows = [_without_comment_mark(row) for row in above]
    unit_row = rows.pop() if len(rows) > 1 and _is_unit_row(rows[-1]) else []
    if not rows:
        return []
    width = int(np.median([filled_width(row) for row in body]))
    names = next((row for row in reversed(rows) if _names_time_or_axis(row)), rows[-1])
    if sum(map(bool, names)) < max(width - 1, min(width, 2)) and not _names_time_or_axis(names):
        return []
    if above[-1][0].startswith("#") and filled_width(names) != width:
        return []
    groups = rows[rows.index(names) - 1] if rows.index(names) else []
    headings = []
    for column, cell in enumerate(_qualified(list(map(_unquoted, names)), groups)):
        is_stamp_field = name_key(cell) in SECONDS_NAMES + NANOSECONDS_NAMES
        name, unit = (cell, "") if is_stamp_field else units.split_unit(cell)
        unit = unit or _bare_unit(cell_at(unit_row, column))
        headings.append(_sampled(Heading(column, name, unit), body))
    return headings


def _sampled(heading: Heading, body: Sequence[Row]) -> Heading:
    """Text is left out, but not a gripper's True and False, nor a coordinate's `5 mm`."""
    heading = replace(heading, sample=sample(body, heading.column))
    cells = (cell_at(row, heading.column) for row in body)
    if heading.is_numeric:
        return heading
    if "grip" in heading.words:
        is_meant = any(cell.lower() in SWITCHES or _ALMOST_NUMBER.match(cell) for cell in cells)
    else:
        is_coordinate = body_and_axis(heading.name)[1] or is_joint(heading)
        is_meant = bool(is_coordinate) and any(map(_ALMOST_NUMBER.match, cells))
    return replace(heading, sample=np.zeros(len(body))) if is_meant else heading


def _unquoted(name: str) -> str:
    """A header that was typed for `savetxt` may have commas, though the rows have none."""
    return name.strip("',")


def _without_comment_mark(row: Row) -> Row:
    if row[0] in ("#", "%") and len(row) > 1:
        return row[1:]
    return [row[0].lstrip("#% "), *row[1:]]


def _bare_unit(cell: str) -> str:
    return cell.strip("()[]-").lower()


def _is_unit_row(row: Row) -> bool:
    cells = [_bare_unit(cell) for cell in row if _bare_unit(cell)]
    known = [cell for cell in cells if cell in {*units.KNOWN, *units.EFFORTS} or "/s" in cell]
    return bool(known) and 2 * len(known) >= len(cells)


def _qualified(names: Row, groups: Row) -> Row:
    """Repeated names, such as x, y, z for each marker, take the name that stands above them."""
    qualified, group, counts = [], "", Counter(names)
    for column, name in enumerate(names):
        group = cell_at(groups, column) or group
        qualified.append(f"{group}.{name}" if name and group and counts[name] > 1 else name)
    return qualified


def numbers_the_columns(body: Sequence[Row]) -> bool:
    """pandas heads a bare array with 0,1,2. A sample that reads so has the next one near it."""
    first = [cell for cell in body[0] if cell]
    if len(first) < 2 or first != [str(column) for column in range(len(first))] or len(body) < 3:
        return False
    values = np.column_stack([sample(body, column) for column in range(len(first))])
    steps = np.abs(np.diff(values[np.isfinite(values).all(axis=1)], axis=0)).sum(axis=1)
    return not body[0][0] or bool(len(steps) > 1 and steps[0] > 5 * steps[1:].max())
