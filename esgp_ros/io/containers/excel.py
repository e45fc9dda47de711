"""Excel workbooks. Each worksheet is read as the text table that it would be saved as."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl

from esgp_ros.errors import EsgpError
from esgp_ros.io.containers.readers import UNPACKED, check_zip
from esgp_ros.io.recording import Recording, Track, check_size


def read_worksheets(path: Path) -> dict[str, str]:
    """The text of each that is shown and not empty, with tabs between its cells."""
    check_zip(path)
    texts, size = {}, 0
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in (own for own in book.worksheets if own.sheet_state == "visible"):
            # The size that a sheet declares may be wrong, or that of its formatting.
            sheet.reset_dimensions()
            writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
            for row in sheet.iter_rows(values_only=True):
                check_size(size := size + writer.writerow(row), UNPACKED)
            texts[sheet.title] = text.getvalue()
    return {title: text for title, text in texts.items() if text.strip()}


def stacked(sheets: Mapping[str, Recording]) -> Recording:
    """Worksheets with the same columns, as one recording in which each has its demonstrations."""
    (name, first), *others = sheets.items()
    for title, other in others:
        if other.tracks.keys() != first.tracks.keys():
            raise EsgpError(f"its sheets {name!r} and {title!r} hold different columns; keep one")

    def load(names: Sequence[str]) -> list[Track]:
        loaded = [sheet.load(names) for sheet in sheets.values()]
        return [_joined(dict(zip(sheets, own, strict=True))) for own in zip(*loaded, strict=True)]

    return replace(first, format=f"workbook: {first.format}", load=load if others else first.load)


def _joined(parts: Mapping[str, Track]) -> Track:
    first = next(iter(parts.values()))
    if any((part.space, part.timed) != (first.space, first.timed) for part in parts.values()):
        raise EsgpError("its sheets differ in their channels, frames or clocks; keep one")
    labels = [
        np.full(len(part.stamps), title) if part.demos is None else f"{title} " + part.demos
        for title, part in parts.items()
    ]
    stamps, points = zip(*((part.stamps, part.points) for part in parts.values()), strict=True)
    return replace(
        first, stamps=np.concatenate(stamps), points=np.vstack(points), demos=np.concatenate(labels)
    )
