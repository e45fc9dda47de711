"""A table whose header has been understood: which columns make which track."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.io.recording import Recording, Track, describe, listed, warn
from esgp_ros.io.tables.clocks import NO_STAMP, Clock
from esgp_ros.io.tables.sheet import Cells, Row, Sheet, check_commas


@dataclass(frozen=True)
class Columns:
    """The column of each channel of `space`, and the factor that brings it to SI units.

    `stamp` is the track's own clock, which is preferred to the table's unless it stands at zero.
    """

    space: Space
    indices: Sequence[int]
    scales: Sequence[float]
    stamp: Clock | None = None
    frame: int | None = None

    @property
    def needed(self) -> list[int]:
        frame = [] if self.frame is None else [self.frame]
        return [*self.indices, *frame, *(self.stamp.columns if self.stamp else [])]


@dataclass(frozen=True)
class Layout:
    """The rows from `start` on have `width` cells.

    In a `sparse` table the tracks take turns, so a row that is empty for one is no gap in it.
    """

    sheet: Sheet
    start: int
    width: int
    clock: Clock
    tracks: Mapping[str, Columns]
    demo: int | None = None
    sparse: bool = False
    ends: Callable[[Row], bool] | None = None
    others: Mapping[str, str] = field(default_factory=dict)

    def recording(self, format: str, default: Sequence[str]) -> Recording:
        descriptions = {name: describe(columns.space) for name, columns in self.tracks.items()}
        return Recording(format, descriptions, self.load, default, self.others)

    def load(self, names: Sequence[str]) -> list[Track]:
        chosen = [self.tracks[name] for name in names]
        wanted = [column for columns in chosen for column in columns.needed] + self.clock.columns
        labels = [] if self.demo is None else [self.demo]
        cells = self.sheet.columns(wanted + labels, self.start, self.width, self.ends)
        check_commas([cells[column] for column in wanted])
        stamps = self.clock.stamps(cells)
        if (stamps == NO_STAMP).any():
            lines = np.array(cells[wanted[0]].lines)[stamps == NO_STAMP]
            warn(self.sheet.path, f"left out for want of a time: line {listed(map(str, lines), 5)}")
        demos = None if self.demo is None else _filled_down(cells[self.demo])
        return [self._track(columns, cells, stamps, demos) for columns in chosen]

    def _track(
        self, columns: Columns, cells: Mapping[int, Cells], stamps: Array, demos: Array | None
    ) -> Track:
        points = np.column_stack([cells[column].numbers() for column in columns.indices])
        space = columns.space
        if columns.frame is not None:
            space = replace(space, frame=_one_frame(cells[columns.frame]))
        if columns.stamp:
            own = columns.stamp.stamps(cells)
            if (own > 0).any():
                stamps = np.where(own == NO_STAMP, stamps, own)
                points[own == NO_STAMP] = np.nan
            else:
                warn(self.sheet.path, "its header stamps are zero, so the record time is used")
        kept = stamps != NO_STAMP
        if self.sparse:
            kept &= ~np.isnan(points).all(axis=1)
        return Track(stamps, points * columns.scales, space, self.clock.timed, demos).rows(kept)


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
