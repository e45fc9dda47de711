"""Nested, named arrays as one table, with a column that says which demonstration a row is of."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.io.folders import natural_order
from esgp_ros.io.recording import Recording, check_column_count, check_sample_count, listed, warn
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables import ros
from esgp_ros.io.tables.clocks import Clock
from esgp_ros.io.tables.columns import Table, find_tracks, understood
from esgp_ros.io.tables.headings import DEMO_NAMES, TIME_NAMES, ColumnRole, Heading, find, name_key
from esgp_ros.io.tables.renaming import Renaming
from esgp_ros.io.tables.sheet import SAMPLE_ROWS, Cells
from esgp_ros.io.tables.unnamed import with_guessed_names
from esgp_ros.io.units import split_unit

_TAKE = re.compile(r"(demo|demonstration|episode|ep|trial|take|traj|trajectory|run|arr)?[ _-]?\d+")
_OBSERVATIONS = re.compile(r"^(obs|observations?)/")
_RATES = ("fps", "hz", "rate", "freq", "frequency", "framerate", "samplerate", "controlfreq")


@dataclass(frozen=True)
class Arrays:
    """What a library has read.

    Attributes:
        by_path: each array, under a path such as `data/demo_0/obs/position`.
        is_by_rows: whether an array's first axis is sure to be time.
        names: the names of an array's columns, where the file gives them.
        units: the unit of an array, where it is known.
        main: the array that is the motion, if the format has one.
    """

    format: str
    by_path: Mapping[str, Array]
    is_by_rows: bool = False
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    main: str = ""


def read_arrays(
    path: Path, arrays: Arrays, settings: ReadSettings, renaming: Renaming
) -> Recording:
    found = _takes(arrays)
    if not all(found.values()):
        raise EsgpError("it holds no array of plain numbers with a row for each sample")
    takes = {label: _by_rows(own, arrays.is_by_rows) for label, own in found.items()}
    first = next(iter(takes.values()))
    if others := {name: None for own in found.values() for name in own if name not in first}:
        warn(path, f"arrays without a row for each sample are left out: {listed(others, 12)}")
    columns, headings = _columns(takes, arrays)
    lines = range(1, len(columns[0]) + 1)

    def read(wanted: Iterable[int]) -> dict[int, Cells]:
        return {column: Cells(column, columns[column], lines) for column in wanted}

    table = Table(path, arrays.format, headings, read, _clock(arrays), arrays.main)
    if ros.is_plotjuggler([heading.name for heading in headings]):
        return ros.read_plotjuggler(table)
    unnamed = _unnamed(headings, arrays)
    if unnamed and unnamed[0].array.lower() not in settings.columns.lower():
        table = with_guessed_names(table, unnamed, settings)
    return understood(table, renaming, settings.units)


def _takes(arrays: Arrays) -> dict[str, dict[str, Array]]:
    """The arrays of each demonstration. The label is "" if the file does not tell them apart."""
    takes: dict[str, dict[str, Array]] = {}
    shared = {}
    stacks = {own.shape[:2] for own in arrays.by_path.values() if _is_stack(own)}
    for path, array in arrays.by_path.items():
        parts = path.split("/")
        level = next((n for n, part in enumerate(parts) if _TAKE.fullmatch(part.lower())), None)
        if array.size < 2 or "next_obs" in parts:
            continue
        if array.shape[:2] in stacks and level is None:
            for number, own in enumerate(array):
                takes.setdefault(str(number), {})[path] = own
        elif level is not None and not arrays.is_by_rows:
            takes.setdefault(parts.pop(level), {})["/".join(parts)] = array
        else:
            shared[path] = array
    shapes = {own.shape for own in shared.values()}
    widths = {shape[1:] for shape in shapes}
    if not takes and len(shapes) > 1 and len(widths) == 1 and () not in widths:
        # Arrays with the same columns and different lengths can only be demonstrations.
        return {path: {"": array} for path, array in shared.items()}
    in_order = {label: takes[label] | shared for label in sorted(takes, key=natural_order)}
    return in_order or {"": shared}


def _is_stack(array: Array) -> bool:
    """Of shape (demonstrations, samples, columns), and no series of 4x4 or 3x3 matrices."""
    is_transform = array.shape[1:] == (4, 4) and np.allclose(array[:, 3], [0, 0, 0, 1])
    return array.ndim == 3 and not is_transform and array.shape[1:] != (3, 3)


def _by_rows(arrays: Mapping[str, Array], is_by_rows: bool) -> dict[str, Array]:
    """Those that have a row for each sample, as (samples, columns). MATLAB's are often turned."""
    lengths = {path: len(own) if is_by_rows else max(own.shape) for path, own in arrays.items()}
    clocks = [n for path, n in lengths.items() if name_key(path.rpartition("/")[2]) in TIME_NAMES]
    count = clocks[0] if clocks else Counter(lengths.values()).most_common(1)[0][0]
    turned = {path: own if len(own) == count else own.T for path, own in arrays.items()}
    return {path: own.reshape(count, -1) for path, own in turned.items() if len(own) == count}


def _columns(
    takes: Mapping[str, Mapping[str, Array]], arrays: Arrays
) -> tuple[list[Array], list[Heading]]:
    first = next(iter(takes.values()))
    counts = [len(next(iter(take.values()))) for take in takes.values()]
    check_sample_count(sum(counts))
    check_column_count(sum(array.shape[1] for array in first.values()))
    columns: list[Array] = []
    headings = []
    # Single columns come last, so that c0 is the first column of an array beside them.
    paths = sorted(first, key=lambda path: (path != arrays.main, first[path].shape[1] == 1))
    for path, short in zip(paths, _short_names(paths), strict=True):
        for label, take in takes.items():
            if path not in take or take[path].shape[1] != first[path].shape[1]:
                raise EsgpError(f"{path} is missing from {label}, or has another shape there")
        block = np.concatenate([take[path] for take in takes.values()])
        for name, column in zip(_names(path, short, block.shape[1], arrays), block.T, strict=True):
            name, unit = split_unit(name) if block.shape[1] == 1 else (name, split_unit(short)[1])
            numbers = column[:SAMPLE_ROWS] if column.dtype.kind in "fiub" else np.empty(0)
            array = split_unit(short)[0] if block.shape[1] > 1 else ""
            unit = arrays.units.get(path, unit)
            headings.append(Heading(len(columns), name, unit, array, numbers.astype(float)))
            columns.append(column)
    if list(takes) != [""]:
        headings = [heading for heading in headings if heading.name.lower() != "demo"]
        headings.append(Heading(len(columns), "demo"))
        columns.append(np.repeat(list(takes), counts))
    return columns, headings


def _short_names(paths: Sequence[str]) -> list[str]:
    """Without the groups that all the arrays are in."""
    while len({path.partition("/")[0] for path in paths}) == 1 and all("/" in p for p in paths):
        paths = [path.partition("/")[2] for path in paths]
    return [_OBSERVATIONS.sub("", path) or "array" for path in paths]


def _names(path: str, short: str, width: int, arrays: Arrays) -> Iterator[str]:
    if len(given := arrays.names.get(path, ())) == width and len(set(given)) == width > 1:
        yield from (name if path == arrays.main else f"{short}.{name}" for name in given)
    elif width == 1:
        yield short if path else "c0"
    else:
        yield from (f"{split_unit(short)[0]}_{number}" for number in range(width))


def _unnamed(headings: Sequence[Heading], arrays: Arrays) -> list[Heading]:
    """The columns of the one array that could be the motion, if its name says nothing."""
    clocks = find(headings, TIME_NAMES + DEMO_NAMES)
    tracks = find_tracks([own for own in headings if own.is_numeric and own not in clocks])
    measured = [own for own in tracks.values() if own.role == ColumnRole.MEASURED]
    arrays_of = {own.array for own in measured} - {""}
    if len(arrays_of) != 1 or arrays.names or any(own.space.kinds[0].unit for own in measured):
        return []
    return [heading for heading in headings if heading.array in arrays_of]


def _clock(arrays: Arrays) -> Clock | None:
    """From a single number that gives the rate or the step."""
    numbers = [
        (name_key(path.rpartition("/")[2]), float(array.item()))
        for path, array in arrays.by_path.items()
        if array.size == 1 and array.dtype.kind in "fiu" and 1e-6 < array.item() < 1e6
    ]
    steps = {value for key, value in numbers if key == "dt"}
    steps = steps or {1 / value for key, value in numbers if key in _RATES}
    return Clock(None, steps.pop()) if len(steps) == 1 else None
