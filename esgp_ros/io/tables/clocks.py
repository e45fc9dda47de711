"""Time columns as integer nanoseconds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.io import units
from esgp_ros.io.tables.header import DATE
from esgp_ros.io.tables.headings import (
    NANOSECONDS_NAMES,
    SECONDS_NAMES,
    TIME_NAMES,
    Heading,
    find,
    name_key,
)
from esgp_ros.io.tables.sheet import MISSING, Cells, plain_number
from esgp_ros.live.timeline import NANOSECONDS

NO_STAMP = np.iinfo(np.int64).min
_MAX_STAMP = 2**62
_UNIT_AS_TIME = (*SECONDS_NAMES, "ms", "millis", "ns", "nsec")


@dataclass(frozen=True)
class Clock:
    """Where a table keeps its time.

    Attributes:
        column: the stamps, or None if the rows are all that there is to count.
        seconds: the length of one unit in that column, or of one row; None if it is not stated.
        nanoseconds: a second column, of nanoseconds to add.
        timed: False if the column counts samples at an unknown rate.
    """

    column: int | None = None
    seconds: float | None = None
    nanoseconds: int | None = None
    timed: bool = True

    @property
    def columns(self) -> list[int]:
        return [column for column in (self.column, self.nanoseconds) if column is not None]

    def stamps(self, cells: Mapping[int, Cells]) -> Array:
        """One for each row, with NO_STAMP for an empty cell."""
        if self.column is None:
            rows = np.arange(len(next(iter(cells.values())).lines))
            return np.round(rows * (self.seconds * NANOSECONDS if self.seconds else 1)).astype(int)
        column = cells[self.column]
        if ":" in column.text[0]:
            return _dates(column)
        values = column.numbers()
        unit = (self.seconds or _guess_unit(values, self.column)) * NANOSECONDS if self.timed else 1
        stamps = _exact(column, values, unit)
        if self.nanoseconds is None:
            return stamps
        fraction = _exact(cells[self.nanoseconds], cells[self.nanoseconds].numbers(), 1)
        return np.where(np.minimum(stamps, fraction) == NO_STAMP, NO_STAMP, stamps + fraction)


UNTIMED = Clock(timed=False)


def find_clock(headings: Sequence[Heading]) -> Clock:
    """Failing a time, a column that numbers the samples."""
    numeric = [heading for heading in headings if heading.is_numeric]
    times = find(headings, TIME_NAMES + _UNIT_AS_TIME)
    times += [heading for heading in numeric if heading.unit in units.SECONDS]
    times += [own for own in numeric if re.search(r"time(stamps?)?$", name_key(own.name))]
    times += [own for own in numeric if own.name.endswith(("/t", "/times"))]
    if not times:
        counters = [own for own in find(numeric, ("frame", "sample", "step")) if own.counts]
        return Clock(counters[0].column, timed=False) if counters else UNTIMED
    time, stamp = times[0], header_stamp(headings)
    if stamp and stamp.column == time.column:
        return stamp
    unit = time.unit or (name_key(time.name) if name_key(time.name) in _UNIT_AS_TIME else "")
    if unit and unit not in units.SECONDS:
        raise EsgpError(f"time is in {unit!r}, which is not one of s, ms, us, ns, min or days")
    return Clock(time.column, units.SECONDS.get(unit))


def header_stamp(headings: Sequence[Heading]) -> Clock | None:
    numeric = [heading for heading in headings if heading.is_numeric]
    whole, fraction = find(numeric, SECONDS_NAMES), find(numeric, NANOSECONDS_NAMES)
    return Clock(whole[0].column, 1.0, fraction[0].column) if whole and fraction else None


def _guess_unit(values: Array, column: int) -> float:
    """The seconds in one unit of a clock, where only one unit makes sense of its values."""
    values = values[~np.isnan(values)]
    steps = np.abs(np.diff(values))
    step = np.median(steps[steps > 0]) if steps.any() else 0.0
    size = np.abs(values).max(initial=0.0)
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        is_recent_date = 5e8 < size * unit < 4e9
        if is_recent_date and 1e-5 < step * unit < 60:
            return unit
    if step >= 5e5 or size > 1e17:
        return 1e-9
    # A spreadsheet keeps its dates in days, of which a second is 1.2e-5.
    if step > 2 or 0 < step < 2e-5:
        raise EsgpError(
            f"its time rises by {step:g} a row, so it may not be in seconds; state its unit, "
            f"as in --columns 'c{column}=time [{'ms' if step > 2 else 'days'}]'"
        )
    return 1.0


def _exact(column: Cells, values: Array, unit: float) -> Array:
    """A float keeps only a quarter of a microsecond of an epoch, so this scales the digits."""
    too_large = np.abs(values) > _MAX_STAMP / unit
    if too_large.any():
        raise column.error(int(too_large.argmax()), "is too large for a time; check its unit")
    scale = Decimal(f"{unit:.15g}")
    stamps = [
        NO_STAMP if missing else round(Decimal(plain_number(cell)) * scale)
        for cell, missing in zip(column.text, np.isnan(values).tolist(), strict=True)
    ]
    return np.array(stamps, dtype=np.int64)


def _dates(column: Cells) -> Array:
    stamps = np.full(len(column.text), NO_STAMP)
    for row, cell in enumerate(column.text):
        if cell.lower() in MISSING:
            continue
        date = f"1970-01-01T{'0' * (cell[1:2] == ':')}{cell}" if ":" in cell[:3] else cell
        # The time zone is left off: only differences matter.
        match = DATE.match(date)
        if not match:
            raise column.error(row, "is not a time like 2025-05-09 18:01:10.25 or 18:01:10.25")
        try:
            stamps[row] = np.datetime64(plain_number(match[0]), "ns").view("i8")
        except ValueError:
            raise column.error(row, "is not in the calendar") from None
    return stamps
