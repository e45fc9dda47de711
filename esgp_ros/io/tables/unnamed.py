"""Names for columns that have none: in an array, or in a table with no header."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Space
from esgp_ros.io import units
from esgp_ros.io.recording import warn
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables.bodies import is_unit_quaternion
from esgp_ros.io.tables.clocks import find_clock
from esgp_ros.io.tables.columns import Table
from esgp_ros.io.tables.headings import DEMO_NAMES, Heading, find
from esgp_ros.io.tables.renaming import Renaming

_EPOCH = 5e8


def with_guessed_names(table: Table, unnamed: Sequence[Heading], settings: ReadSettings) -> Table:
    """`table`, with a name for each of its `unnamed` columns. What the user says is not guessed."""
    numbered = {own.column: replace(own, name=f"c{own.column}", array="") for own in unnamed}
    headings = [numbered.get(heading.column, heading) for heading in table.headings]
    renamed = Renaming(settings.columns).applied(headings)
    clock = find_clock(renamed)
    spent = {*clock.columns, *(heading.column for heading in find(renamed, DEMO_NAMES))}
    rest = [own for own in renamed if own.column in numbered and own.column not in spent]
    is_named = any(own.name != numbered[own.column].name for own in rest)
    names: dict[int, str] = {}
    if len(rest) > 1 and not (clock.columns or table.clock):
        names = _clock([own for own in rest if own.name == numbered[own.column].name], settings)
    rest = [heading for heading in rest if heading.column not in names]
    # With --columns, a plain column keeps its number in the file.
    plain = [] if settings.columns else [f"c{number}" for number in range(len(rest))]
    guess = () if is_named else _axes(rest, settings.units) or plain
    names |= {own.column: name for own, name in zip(rest, guess, strict=False)}
    # Three columns of a bare table need no word, but an array's own name may have meant otherwise.
    doubtful = {"time", "frame", "x" if unnamed and unnamed[0].array not in ("", "array") else "qw"}
    if doubtful & {*names.values()}:
        taken = ", ".join(
            names.get(own.column, own.name) for own in renamed if own.column in numbered
        )
        warn(table.path, f"its columns have no names, and are taken as {taken}; see --columns")
    named = [replace(own, name=names.get(own.column, own.name)) for own in headings]
    return replace(table, headings=named)


def _clock(headings: Sequence[Heading], settings: ReadSettings) -> dict[int, str]:
    """The first column, if it looks so and the user gave no rate; or any that holds Unix dates."""
    for heading in headings:
        values, is_first = heading.sample[np.isfinite(heading.sample)], heading.column == 0
        if len(values) < 2:
            continue
        if is_first and heading.counts and np.median(np.diff(values)) == 1:
            return {heading.column: "frame"}
        if settings.input_rate or not _rises_evenly(values):
            continue
        # In a steady motion x rises evenly too, so a whole position needs a clock's start as well.
        is_place = _axes(headings, settings.units)
        if values.min() > _EPOCH or (is_first and not (is_place and values[0] != 0)):
            return {heading.column: "time"}
    return {}


def _rises_evenly(values: Array) -> bool:
    steps = np.diff(values)
    usual = np.median(steps)
    is_even = np.mean(np.abs(steps - usual) <= 0.5 * usual) >= 0.8
    return bool(np.mean(steps > 0) >= 0.9 and (is_even or values.min() > _EPOCH))


def _axes(headings: Sequence[Heading], unit: str) -> tuple[str, ...]:
    """Those of a position or a pose, if the columns may be one."""
    if unit in units.RADIANS or any(heading.unit in units.RADIANS for heading in headings):
        return ()
    if len(headings) == 7 and is_unit_quaternion(headings[3:]):
        return Space.pose().names
    return Space.position().names if len(headings) == 3 else ()
