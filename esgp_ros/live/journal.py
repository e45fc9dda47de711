"""Every demonstration on disk from the moment that it ends, as a CSV file that `esgp learn` reads.

    FOLDER/space.json                           the channels' kinds and the frame
    FOLDER/SKILL/{new,learned,discarded}/*.csv  a file moves from one shelf to another

Each change is one rename, so the journal is whole whenever the process dies.
"""

import csv
import io
import json
from dataclasses import asdict
from datetime import datetime, timezone
from enum import Enum
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.library import file_stem


class Shelf(str, Enum):
    NEW = "new"
    LEARNED = "learned"
    DISCARDED = "discarded"


def name_for_now() -> str:
    """Names sort by the time of teaching."""
    return datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%S-%fZ")


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.space = self._read_space() if any(folder.glob("*/*/*.csv")) else None

    def skills(self) -> list[str]:
        return sorted(unquote(path.name) for path in self.folder.glob("*") if path.is_dir())

    def names(self, skill: str, shelf: Shelf) -> list[str]:
        return sorted(path.stem for path in self._shelf(skill, shelf).glob("*.csv"))

    def add(self, skill: str, demonstration: Demonstration) -> None:
        space = demonstration.space
        if space != self.space:
            write_atomically(self.folder / "space.json", json.dumps(asdict(space)).encode())
            self.space = space
        text = io.StringIO()
        rows = np.column_stack([demonstration.times, demonstration.points]).tolist()
        csv.writer(text, lineterminator="\n").writerows([("time", *space.names), *rows])
        write_atomically(self._path(skill, Shelf.NEW, demonstration.name), text.getvalue().encode())

    def read(self, skill: str, shelf: Shelf, name: str) -> Demonstration:
        path = self._path(skill, shelf, name)
        try:
            with path.open(encoding="utf-8", newline="") as file:
                _, *rows = filter(None, csv.reader(file))
            table = np.array(rows, dtype=float)
            return Demonstration(table[:, 0], table[:, 1:], self.space, name)
        except (OSError, ValueError, IndexError, csv.Error, EsgpError) as error:
            raise EsgpError(f"cannot read {path} ({error}); mend or remove it") from error

    def move(self, skill: str, name: str, source: Shelf, target: Shelf) -> None:
        try:
            self._shelf(skill, target).mkdir(exist_ok=True)
            self._path(skill, source, name).replace(self._path(skill, target, name))
        except OSError as error:
            raise EsgpError(f"cannot move {name} in {self.folder}: {error.strerror}") from error

    def _shelf(self, skill: str, shelf: Shelf) -> Path:
        return self.folder / file_stem(skill) / shelf.value

    def _path(self, skill: str, shelf: Shelf, name: str) -> Path:
        return self._shelf(skill, shelf) / f"{name}.csv"

    def _read_space(self) -> Space:
        path = self.folder / "space.json"
        try:
            fields = json.loads(path.read_bytes())
            return Space(tuple(fields["names"]), tuple(map(Kind, fields["kinds"])), fields["frame"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise EsgpError(f"cannot read {path}, which describes the demonstrations") from error
