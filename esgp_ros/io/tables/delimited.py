"""CSV and TSV as people save them, with a header or with none."""

from collections.abc import Sequence

from esgp_ros.geometry.space import Space
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, warn
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables.columns import Table, understood
from esgp_ros.io.tables.header import (
    filled_width,
    first_row_of_numbers,
    is_date,
    numbers_the_columns,
    read_headings,
)
from esgp_ros.io.tables.headings import Heading, body_and_axis
from esgp_ros.io.tables.renaming import Renaming
from esgp_ros.io.tables.sheet import MISSING, Row, Sheet, is_number, sample
from esgp_ros.io.tables.unnamed import with_guessed_names


def read_table(sheet: Sheet, settings: ReadSettings, renaming: Renaming) -> Recording:
    start = first_row_of_numbers(sheet.head)
    body = [row for row in sheet.head[start:] if any(row)]
    above = [row for row in sheet.head[:start] if any(row)]
    headings = read_headings(above, body)
    unit = settings.units or _unit_of_title(sheet, above, headings)
    if headings:
        table = Table(sheet.path, "table", headings, sheet.reader(start, len(headings)))
    else:
        table = _without_header(sheet, start, body, settings)
    return understood(table, renaming, unit)


def _unit_of_title(sheet: Sheet, above: Sequence[Row], headings: Sequence[Heading]) -> str:
    """It counts only for coordinates that have no unit of their own."""
    unit = units.length_in_title(" ".join(cell for row in above for cell in row))
    axes = [heading for heading in headings if body_and_axis(heading.name)[1] in ("x", "y", "z")]
    if units.metres(unit) == 1 or (headings and not axes) or any(axis.unit for axis in axes):
        return ""
    warn(sheet.path, f"positions are taken to be in {unit}, as its title says; see --units")
    return unit


def _without_header(sheet: Sheet, start: int, body: Sequence[Row], settings: ReadSettings) -> Table:
    if numbers_the_columns(body):
        warn(sheet.path, "its first row numbers the columns, and is left out")
        start, body = start + 1, body[1:]
    first, width = body[0], max(map(filled_width, body))
    names: Sequence[str] = ["time"] * is_date(first[0])
    if len(first) in (6, 10) and all(map(str.isdigit, first[:2])) and _is_word(first[2]):
        # `ros2 topic echo --csv` of a point or a pose.
        names = ("sec", "nanosec", "frame_id", *Space.pose().names)[: len(first)]
    names = [*names, *[""] * (width - len(names))]
    headings = [Heading(at, name, sample=sample(body, at)) for at, name in enumerate(names)]
    table = Table(sheet.path, "table with no header", headings, sheet.reader(start, width))
    return with_guessed_names(table, [own for own in headings if not own.name], settings)


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING
