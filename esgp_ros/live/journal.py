"""Every take on disk from the moment that it ends, as a CSV file that `esgp learn` reads.

    FOLDER/space.json                                the channels' kinds and the frame
    FOLDER/SKILL/{new,learned,discarded}/take-1.csv  a file moves from one state to another
    FOLDER/SKILL/raw/take-1.csv                      all that was received for it
    FOLDER/SKILL/raw/take-2.cut.csv                  the same, of a take that was cut by rest
    FOLDER/SKILL/raw/left-out-1.csv                  a motion that was no part of a take

A take's objects are further columns, such as `cup.x`, that hold the same place in every row.
Each change is one rename, so the journal is whole whenever the process dies.
Whoever changes it holds the model's lock.
"""

import csv
import io
import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.geometry.space import POSITION_AXES, QUATERNION_AXES, Kind, Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import file_stem
from esgp_ros.live.metric import Metric

_RAW, _CUT = "raw", ".cut"
_AXES = POSITION_AXES + QUATERNION_AXES
_ROUNDING = 1e-6


class TakeState(str, Enum):
    NEW = "new"
    LEARNED = "learned"
    DISCARDED = "discarded"


class SavedTake(NamedTuple):
    """The take that a raw file gave, from `first` to `last` on that file's clock."""

    name: str
    state: TakeState
    first: float
    last: float

    @property
    def is_kept(self) -> bool:
        return self.state != TakeState.DISCARDED


def next_name(prefix: str, taken: Iterable[str]) -> str:
    numbers = (re.match(rf"{prefix}-(\d+)", name) for name in taken)
    return f"{prefix}-{1 + max((int(number[1]) for number in numbers if number), default=0)}"


def in_order(names: Iterable[str]) -> list[str]:
    """In the order of teaching, with `take-2` before `take-10`."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def space(self) -> Space | None:
        """That of the takes, if there are any."""
        if all(path.parent.name == _RAW for path in self.folder.glob("*/*/*.csv")):
            return None
        path = self.folder / "space.json"
        try:
            fields = json.loads(path.read_bytes())
            return Space(tuple(fields["names"]), tuple(map(Kind, fields["kinds"])), fields["frame"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise EsgpError(f"cannot read {path}, which describes the demonstrations") from error

    def skills(self) -> list[str]:
        takes = (path.parent for path in self.folder.glob("*/*") if path.name != _RAW)
        return sorted({unquote(folder.name) for folder in takes})

    def names(self, skill: str, state: TakeState) -> list[str]:
        return in_order(path.stem for path in self._folder(skill, state.value).glob("[!.]*.csv"))

    def used_names(self, skill: str) -> list[str]:
        return [path.stem for path in self._folder(skill).glob("*/*.csv")]

    def cut_by_rest(self, skill: str) -> set[str]:
        files = self._folder(skill, _RAW).glob(f"*{_CUT}.csv")
        return {path.stem.removesuffix(_CUT) for path in files}

    def add(self, skill: str, take: Demonstration, raw: Array, is_cut: bool) -> None:
        space, own = take.space, self.space
        if own and (own.names != space.names or own.frame not in ("", space.frame)):
            raise EsgpError(f"{self.folder} holds takes with other channels, or in another frame")
        if space != own:
            write_atomically(self.folder / "space.json", json.dumps(asdict(space)).encode())
        self.add_raw(skill, take.name + _CUT * is_cut, raw, space)
        places = {
            f"{name}.{axis}": np.full(len(take.times), value)
            for name, place in take.objects.items()
            for axis, value in zip(_AXES, place, strict=False)
        }
        rows = np.column_stack([take.times, take.points, *places.values()])
        _write_table(self.path(skill, TakeState.NEW, take.name), rows, (*space.names, *places))

    def add_raw(self, skill: str, name: str, raw: Array, space: Space) -> Path:
        path = self._folder(skill, _RAW) / f"{name}.csv"
        _write_table(path, raw, space.names)
        return path

    def read(self, skill: str, state: TakeState, name: str) -> Demonstration:
        path, space = self.path(skill, state, name), self.space
        try:
            with path.open(encoding="utf-8", newline="") as file:
                headings, *rows = filter(None, csv.reader(file))
            table = np.array(rows, dtype=float)
            width = 1 + len(space.names) if space else len(headings)
            objects = _objects(headings[width:], table[0, width:])
            return Demonstration(table[:, 0], table[:, 1:width], space, name, objects)
        except (OSError, ValueError, IndexError, csv.Error, EsgpError) as error:
            raise EsgpError(f"cannot read {path} ({error}); mend or remove it") from error

    def move(self, skill: str, name: str, target: TakeState) -> None:
        """From whichever state it is in."""
        try:
            for source in (self.path(skill, state, name) for state in TakeState if state != target):
                if source.exists():
                    self._folder(skill, target.value).mkdir(exist_ok=True)
                    source.replace(self.path(skill, target, name))
        except OSError as error:
            raise EsgpError(f"cannot move {name} in {self.folder}: {error.strerror}") from error

    def path(self, skill: str, state: TakeState, name: str) -> Path:
        return self._folder(skill, state.value) / f"{name}.csv"

    def _folder(self, skill: str, part: str = "") -> Path:
        return self.folder / file_stem(skill) / part


def saved_from(raw: Path) -> list[SavedTake] | None:
    """What a learner made of this file: one take or none. None if no journal tells."""
    raw = raw.resolve()
    if raw.parent.name != _RAW:
        return None
    if re.fullmatch(r"left-out-\d+\.csv", raw.name):
        return []
    journal, skill = Journal(raw.parent.parent.parent), unquote(raw.parent.parent.name)
    name = raw.stem.removesuffix(_CUT)
    for state in TakeState if (journal.folder / "space.json").is_file() else ():
        if name in journal.names(skill, state):
            take = journal.read(skill, state, name)
            first = _start_within(raw, take)
            if first is not None:
                return [SavedTake(name, state, first, first + float(take.times[-1]))]
    return None


def _start_within(raw: Path, take: Demonstration) -> float | None:
    """The time from which the rows of `raw` repeat the take's, unless either has been edited."""
    try:
        table = np.loadtxt(raw, delimiter=",", skiprows=1, ndmin=2, encoding="utf-8")
    except (OSError, ValueError):
        return None
    if table.shape[1] != 1 + len(take.space.names):
        return None
    table = table[np.isfinite(table).all(axis=1)]
    table = table[np.argsort(table[:, 0], kind="stable")]
    times, points, distance = table[:, 0], table[:, 1:], Metric(take.space, wraps=True)
    starts = times
    # An idle point may be met many times, so the points that have gone farthest are tried first.
    for row in np.argsort(-distance(take.points, take.points[0])):
        rows = np.searchsorted(times, starts + take.times[row] - _ROUNDING).clip(max=len(times) - 1)
        starts = starts[distance(points[rows], take.points[row]) < _ROUNDING]
        if len(starts) < 2:
            break
    return float(starts[0]) if len(starts) else None


def _objects(headings: list[str], values: Array) -> dict[str, list[float]]:
    places: dict[str, list[float]] = {}
    for heading, value in zip(headings, values.tolist(), strict=True):
        name, _, axis = heading.strip().rpartition(".")
        place = places.setdefault(name, [])
        if _AXES[len(place) : len(place) + 1] != (axis,):
            raise EsgpError(f"{heading!r} is not an object's next column, as in cup.x,cup.y,cup.z")
        place.append(value)
    return places


def _write_table(path: Path, rows: Array, names: Iterable[str]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("time", *names), *rows.tolist()])
    write_atomically(path, text.getvalue().encode())
