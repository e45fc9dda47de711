"""Numbers without names: NumPy's .npy files, and tables that have no header."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.io import units
from esgp_ros.io.recording import (
    NANOSECONDS,
    Recording,
    Track,
    check_file_size,
    check_sample_count,
    describe,
    warn,
)
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables.clocks import UNTIMED, Clock, counts_rows, guess_unit, looks_like_clock
from esgp_ros.io.tables.layout import Columns


def read_npy(path: Path, settings: ReadSettings) -> Recording:
    """An array of (samples, columns), or of (demonstrations, samples, columns)."""
    array = _load(path)
    stack = array.reshape(len(array), -1)[None] if array.ndim < 3 else array
    clock, columns = guess_columns(
        path, stack[0].astype(float), settings.units, settings.input_rate
    )
    rows = stack.reshape(-1, stack.shape[2])
    stamps = np.arange(len(rows)) if clock.column is None else _stamps(rows[:, 0], clock)
    points = rows[:, columns.indices].astype(float) * columns.scales
    demos = np.repeat(np.arange(len(stack)), stack.shape[1]) if array.ndim == 3 else None
    track = Track(stamps, points, columns.space, clock.timed, demos)
    tracks = {"columns": describe(columns.space)}
    return Recording(
        f"NumPy array of shape {array.shape}", tracks, lambda _: [track], [*tracks], {}
    )


def guess_columns(
    path: Path, values: Array, unit: str, rate: float, has_clock: bool = False
) -> tuple[Clock, Columns]:
    """The first of `values` (n, columns) is time if it looks so and the user gave no rate."""
    clock, width = UNTIMED, values.shape[1]
    if width > 1 and not has_clock:
        if counts_rows(values[:, 0]):
            clock = Clock(0, timed=False)
        elif not rate and _starts_with_time(values, unit):
            clock = Clock(0)
    indices = range(len(clock.columns), width)
    space = _guess_space(values[:, indices], unit)
    if clock.columns or space.quaternions:
        first = ["time" if clock.timed else "a row number"] * len(clock.columns)
        names = ", ".join([*first, *space.names])
        warn(path, f"its columns have no names, and are taken as {names}")
    scale = units.KNOWN.get(unit, 1.0)
    scales = [scale] * 3 + [1.0] * 4 if space.quaternions else [scale] * len(indices)
    return clock, Columns(space, indices, scales)


def _starts_with_time(values: Array, unit: str) -> bool:
    """In a steady motion x rises evenly too, so a whole position needs a clock's start as well."""
    is_place = Kind.POSITION in _guess_space(values, unit).kinds
    return looks_like_clock(values[:, 0]) and not (is_place and 0 < abs(values[0, 0]) < 5e8)


def _guess_space(values: Array, unit: str) -> Space:
    count = values.shape[1]
    if unit in units.RADIANS:
        return Space.joints(Space.plain(count).names)
    if count == 7 and not (np.abs(np.hypot.reduce(values[:, 3:], axis=1) - 1) > 0.01).any():
        return Space.pose()
    return Space.position() if count == 3 else Space.plain(count)


def _load(path: Path) -> Array:
    check_file_size(path)
    try:
        # Mapped, so that a header which overstates the shape fails before anything is allocated.
        array: Array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, SyntaxError, TokenError, OverflowError) as error:
        raise EsgpError(f"it is not a whole .npy array of plain numbers: {error}") from error
    if array.dtype.kind not in "fiu" or not 1 <= array.ndim <= 3 or array.size == 0:
        raise EsgpError(
            f"it holds {array.dtype} of shape {array.shape}, not numbers of shape "
            "(samples, columns) or (demonstrations, samples, columns)"
        )
    check_sample_count(array.size // array.shape[-1] if array.ndim > 1 else array.size)
    return array


def _stamps(column: Array, clock: Clock) -> Array:
    values = column.astype(float)
    scaled = values * (guess_unit(values) * NANOSECONDS if clock.timed else 1)
    valid = np.abs(scaled) < 2**62
    if not valid.all():
        raise EsgpError(f"row {valid.argmin()} has the time {values[valid.argmin()]}")
    stamps: Array = np.round(scaled).astype(np.int64)
    return stamps
