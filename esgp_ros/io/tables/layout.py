"""A table whose header has been understood: which columns make which track."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, Track, describe, listed, warn
from esgp_ros.io.tables.clocks import NO_STAMP, Clock
from esgp_ros.io.tables.headings import ColumnRole, Heading
from esgp_ros.io.tables.orientations import Orientation
from esgp_ros.io.tables.sheet import Cells

ReadColumns = Callable[[Iterable[int]], Mapping[int, Cells]]


@dataclass(frozen=True)
class Columns:
    """The column of each channel of `space`, but for those that its `orientation` gives.

    Attributes:
        stamp: the track's own clock, which is preferred to the table's unless it stands at zero.
        frame: the column that names its frame.
        labels: columns that name what the others hold, and so must be the same in every row.
    """

    space: Space
    channels: Sequence[Heading]
    orientation: Orientation | None = None
    stamp: Clock | None = None
    frame: int | None = None
    labels: Sequence[int] = ()
    role: ColumnRole = ColumnRole.MEASURED

    @property
    def array(self) -> str:
        return self.channels[0].array

    @property
    def words(self) -> str:
        return self.channels[0].words

    @property
    def headings(self) -> list[Heading]:
        return [*self.channels, *(self.orientation.headings if self.orientation else ())]

    @property
    def needed(self) -> list[int]:
        frame = [] if self.frame is None else [self.frame]
        stamp = self.stamp.columns if self.stamp else []
        return [*(heading.column for heading in self.headings), *frame, *stamp, *self.labels]

    def points(self, numbers: Callable[[int], Array]) -> Array:
        """In SI units, from the `numbers` of each column."""
        values = np.column_stack(
            [numbers(own.column) * units.KNOWN.get(own.unit, 1.0) for own in self.headings]
        )
        if not self.orientation:
            return values
        return np.hstack([values[:, :3], self.orientation.quaternions(values[:, 3:])])

    def __str__(self) -> str:
        unit = self.channels[0].unit
        turn = f", with {self.orientation.form.value}" if self.orientation else ""
        return describe(self.space) + (f" in {unit}" if unit else "") + turn


@dataclass(frozen=True)
class TableLayout:
    """In a `sparse` table the tracks take turns, so a row that is empty for one is no gap in it."""

    path: Path
    read: ReadColumns
    clock: Clock
    tracks: Mapping[str, Columns]
    demo: int | None = None
    sparse: bool = False

    def recording(self, format: str, default: Sequence[str]) -> Recording:
        descriptions = {name: str(columns) for name, columns in self.tracks.items()}
        return Recording(format, descriptions, self.load, default, {})

    def load(self, names: Sequence[str]) -> list[Track]:
        chosen = [self.tracks[name] for name in names]
        wanted = [column for columns in chosen for column in columns.needed] + self.clock.columns
        cells = self.read(wanted + ([] if self.demo is None else [self.demo]))
        _check_commas([cells[column] for column in wanted])
        stamps = self.clock.stamps(cells)
        if (stamps == NO_STAMP).any():
            lines = np.array(cells[wanted[0]].lines)[stamps == NO_STAMP]
            warn(self.path, f"left out for want of a time: line {listed(map(str, lines), 5)}")
        demos = None if self.demo is None else _filled_down(cells[self.demo])
        return [self._track(columns, cells, stamps, demos) for columns in chosen]

    def _track(
        self, columns: Columns, cells: Mapping[int, Cells], stamps: Array, demos: Array | None
    ) -> Track:
        for column in columns.labels:
            _check_constant(cells[column])
        points, space = columns.points(lambda column: cells[column].numbers()), columns.space
        if (turn := columns.orientation) and turn.is_assumed:
            names = listed(heading.name for heading in turn.headings)
            warn(self.path, f"{names} are taken as {turn.form.value}; if not, use --columns")
        if columns.frame is not None:
            space = replace(space, frame=_one_frame(cells[columns.frame]))
        if columns.stamp:
            own = columns.stamp.stamps(cells)
            if (own > 0).any():
                stamps = np.where(own == NO_STAMP, stamps, own)
                points[own == NO_STAMP] = np.nan
            else:
                warn(self.path, "its header stamps are zero, so the record time is used")
        kept = stamps != NO_STAMP
        if self.sparse:
            kept &= ~np.isnan(points).all(axis=1)
        stated = {name: own.unit for name, own in zip(space.names, columns.channels, strict=False)}
        return Track(stamps, points, space, self.clock.timed, demos, units=stated).rows(kept)


def _check_commas(columns: Sequence[Cells]) -> None:
    """Beside 0.05, the cell 1,100 might be either about one or about a thousand."""
    for cells in columns:
        commas = list(cells.marked(","))
        if (
            commas
            and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cells.text[row]) for row in commas)
            and any(next(other.marked("."), None) is not None for other in columns)
        ):
            raise cells.error(commas[0], "is ambiguous beside numbers with a point; drop the comma")


def _check_constant(labels: Cells) -> None:
    """The header fits the first message. Another publisher's values would land in its columns."""
    for line, label in zip(labels.lines, labels.text, strict=True):
        if label != labels.text[0]:
            raise EsgpError(
                f"line {line} names other joints or frames than the first; read the bag itself"
            )


def _filled_down(labels: Cells) -> Array:
    """People often name a demonstration on its first row alone, or retype the name loosely."""
    if not labels.text[0]:
        raise labels.error(0, "names no demonstration")
    spellings: dict[str, str] = {}
    usual = {
        label: spellings.setdefault(_loosely(label), label) for label in dict.fromkeys(labels.text)
    }
    text = np.array([usual[label] for label in labels.text], dtype=object)
    filled: Array = text[np.maximum.accumulate(np.where(text != "", np.arange(len(text)), 0))]
    return filled


def _loosely(label: str) -> str:
    return re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", label).lower())


def _one_frame(cells: Cells) -> str:
    frames = sorted({cell.lstrip("/") for cell in cells.text} - {""})
    if len(frames) > 1:
        raise EsgpError(f"its rows are in several frames: {listed(frames, 5)}")
    return frames[0] if frames else ""
