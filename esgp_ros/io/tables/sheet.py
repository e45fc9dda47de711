"""Delimited text as cells: the first rows for a look at the header, then whole columns."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.io.recording import (
    MAX_COLUMNS,
    MAX_SAMPLES,
    check_column_count,
    check_sample_count,
    check_size,
    warn,
)
from esgp_ros.io.units import split_unit

SAMPLE_ROWS = 200
MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"})
SWITCHES = {"false": 0.0, "true": 1.0}
_MAX_LINE = 2**20
_SUMMARIES = ("total", "sum", "mean", "average")
_SEPARATORS = ("\t", ";", ",", "|", " ")
# Text that was pasted or joined holds hard spaces, zero-width ones and further byte-order marks.
_INVISIBLE = re.compile("[\xa0\u200b\ufeff]")
# Between spaces, a unit in brackets belongs to the word before it.
_WORD = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")
_LIST = re.compile(r"[(\[][-+\d\s.,ena]+[)\]]")

Row = list[str]


def plain_number(cell: str) -> str:
    """A number as a spreadsheet or MATLAB's timetable shows it, in the form that Python parses."""
    return cell.replace(",", ".").replace("−", "-").removesuffix(" sec")


def is_number(cell: str) -> bool:
    try:
        float(plain_number(cell))
    except ValueError:
        return False
    return True


def is_comment(row: Row) -> bool:
    """The sign must stand alone: #DIV/0! is a spreadsheet's error, and #3 may be a label."""
    return cell_at(row, 0)[:2] in ("#", "# ")


def cell_at(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def sample(rows: Sequence[Row], column: int) -> Array:
    """The column's numbers, with NaN for any other cell."""
    cells = (cell_at(row, column) for row in rows)
    return np.array([float(plain_number(cell)) if is_number(cell) else np.nan for cell in cells])


class Cells:
    """One column's text or numbers, with the line that each cell is on."""

    def __init__(self, column: int, content: Sequence[str] | Array, lines: Sequence[int]) -> None:
        self.column, self.lines, self._content = column, lines, content

    @cached_property
    def text(self) -> Sequence[str]:
        content = self._content
        return list(content.astype(str).tolist()) if isinstance(content, np.ndarray) else content

    def error(self, row: int, problem: str) -> EsgpError:
        place = f"line {self.lines[row]}, column {self.column + 1}"
        return EsgpError(f"{place}: {self.text[row][:40]!r} {problem}")

    def numbers(self) -> Array:
        """The column as floats, with NaN for a cell that is empty or says so."""
        try:
            values = np.array(self._content, dtype=float)
        except ValueError:
            values = np.array([self._number(row) for row in range(len(self.text))])
        if np.isinf(values).any():
            raise self.error(int(np.isinf(values).argmax()), "is not finite")
        return values

    def _number(self, row: int) -> float:
        cell = self.text[row]
        if cell.lower() in SWITCHES:
            return SWITCHES[cell.lower()]
        try:
            return np.nan if cell.lower() in MISSING else float(plain_number(cell))
        except ValueError:
            raise self.error(row, "is not a plain number; correct it or empty the cell") from None

    def marked(self, mark: str) -> Iterator[int]:
        """The rows whose number has this decimal mark."""
        if not isinstance(self._content, np.ndarray) and mark in "".join(self.text):
            yield from (row for row, cell in enumerate(self.text) if mark in cell)


class Sheet:
    """A text table. `head` holds its first rows, one for each line, blank ones too.

    `text` is a worksheet's, with tabs between its cells. Without it, the file is read as needed.
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        check_size(path.stat().st_size)
        self.path, self._text = path, text
        lines = list(islice(self._lines(), SAMPLE_ROWS))
        if any("\0" in line for line in lines):
            raise EsgpError("it is neither a known format nor UTF-8 text; save it as CSV (UTF-8)")
        check_sample_count(sum(1 for _ in islice(self._lines(), MAX_SAMPLES + 1)))
        last = [line for line in lines if line.strip()][-20:]
        marks = _SEPARATORS if text is None else "\t"
        self._separator = max(marks, key=lambda mark: _count_numbers(last, mark))
        rows = list(_split(lines, self._separator))
        self._lists = {
            at: n for _, row in rows for at, cell in enumerate(row) if (n := len(_items(cell)))
        }
        check_column_count(sum(self._lists.values()))
        self.head = [self._spread(line, row) for line, row in rows]
        check_column_count(max(map(len, self.head), default=0))

    def rows(self, start: int = 0) -> Iterator[tuple[int, Row]]:
        """The line number and cells of each row from `start` on, but for blanks and comments."""
        for line, row in islice(_split(self._lines(), self._separator), start, None):
            if any(row) and not is_comment(row):
                yield line, self._spread(line, row)

    def reader(
        self, start: int, width: int, ends: Callable[[Row], bool] | None = None
    ) -> Callable[[Iterable[int]], dict[int, Cells]]:
        """Reads columns from row `start` to the end, or to the row that `ends` the table."""
        return partial(self._columns, start, width, ends)

    def _columns(
        self, start: int, width: int, ends: Callable[[Row], bool] | None, wanted: Iterable[int]
    ) -> dict[int, Cells]:
        texts: dict[int, list[str]] = {column: [] for column in wanted}
        lines: list[int] = []
        # Files that were joined end to end repeat their header.
        header = next((row for row in reversed(self.head[:start]) if any(row)), None)
        for line, row in self._without_summary(self.rows(start)):
            if ends and ends(row):
                break
            if row == header:
                continue
            if any(row[width:]):
                raise EsgpError(f"line {line} has {len(row)} cells, but the table has {width}")
            row += [""] * (width - len(row))
            lines.append(line)
            for column, text in texts.items():
                text.append(row[column])
        if not lines:
            raise EsgpError("it has a header but no rows of numbers")
        return {column: Cells(column, text, lines) for column, text in texts.items()}

    def _spread(self, line: int, row: Row) -> Row:
        """A column of lists, as Python's csv module writes them, becomes numbered columns."""
        for column, width in sorted(self._lists.items(), reverse=True):
            cell = cell_at(row, column)
            if not (items := _items(cell)):
                name, unit = split_unit(cell)
                names = (f"{name}_{n} [{unit}]" for n in range(width))
                items = [""] * width if cell.lower() in MISSING else list(names)
            if len(items) != width:
                raise EsgpError(f"line {line} has a list of {len(items)} among lists of {width}")
            row = row[:column] + items + row[column + 1 :] if column < len(row) else row
        return row

    def _without_summary(self, rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        """The last row may be a note or a total. A demonstration of that name has more rows."""
        before, last = (0, [""]), next(rows, None)
        if last is None:
            return
        for entry in rows:
            yield last
            before, last = last, entry
        line, (label, *rest) = last
        is_note = not any(rest) and not is_number(label)
        if is_note or (label.lower().rstrip(":") in _SUMMARIES and label != before[1][0]):
            warn(self.path, f"line {line}, {label[:40]!r}, is left out")
        else:
            yield last

    def _lines(self) -> Iterator[str]:
        """A code fence, or Excel's note of the separator, counts as a blank line."""
        with self._open() as file:
            for line in iter(partial(file.readline, _MAX_LINE), ""):
                if len(line) == _MAX_LINE:
                    raise EsgpError(f"it has a line over the limit of {_MAX_LINE:,} characters")
                yield "\n" if line.startswith(("```", "sep=")) else _INVISIBLE.sub(" ", line)

    def _open(self) -> TextIO:
        """Bytes that are not UTF-8 are spelt out, so that labels which differ stay different."""
        if self._text is not None:
            return io.StringIO(self._text)
        return self.path.open(encoding="utf-8-sig", errors="backslashreplace")


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row]]:
    if separator == " ":
        yield from enumerate((_WORD.findall(line.replace('"', "")) for line in lines), start=1)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and any(_holds_rows(cell, separator) for cell in row):
                raise EsgpError(f"line {line + 1} has a stray quote, which hides the rows below it")
            line = reader.line_num
            yield line, list(map(str.strip, row))
    except csv.Error as error:
        raise EsgpError(f"line {reader.line_num} cannot be split into cells: {error}") from error


def _items(cell: str) -> Row:
    """The numbers in `[0.1, 0.2]`; none for any other cell."""
    items = cell[1:-1].replace(",", " ").split() if _LIST.fullmatch(cell) else []
    return items if len(items) > 1 and all(map(is_number, items)) else []


def _holds_rows(cell: str, separator: str) -> bool:
    return any(_count_numbers([line], separator) > 1 for line in cell.splitlines()[1:])


def _count_numbers(lines: Sequence[str], separator: str) -> int:
    cells = (cell for line in lines for cell in _LIST.sub("0", line).split(separator, MAX_COLUMNS))
    return sum(is_number(cell.strip().strip('"')) for cell in cells)
