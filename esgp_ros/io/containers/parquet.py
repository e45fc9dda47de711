"""Parquet tables. In a LeRobot data set, `meta/info.json` names the columns of each list."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.parquet

from esgp_ros.arrays import Array
from esgp_ros.geometry.angles import TURN
from esgp_ros.io.containers.arrays import Arrays
from esgp_ros.io.containers.readers import UNPACKED
from esgp_ros.io.folders import LEROBOT_INFO
from esgp_ros.io.recording import check_sample_count, check_size, listed, warn

_STATE = "observation.state"
_LIMB = re.compile("shoulder|elbow|wrist|waist", re.IGNORECASE)


def read_parquet(path: Path) -> Arrays:
    with pyarrow.parquet.ParquetFile(path) as file:
        # A structure is how LeRobot keeps an image.
        names = [own.name for own in file.schema_arrow if not _holds_bytes(own.type)]
        _check_size(file.metadata, names)
        table = file.read(names).flatten()
    values = {name: _values(table[name].combine_chunks()) for name in table.column_names}
    if uneven := [name for name, own in values.items() if own is None]:
        warn(path, f"columns of lists that differ in length are left out: {listed(uneven)}")
    found = {name: own for name, own in values.items() if own is not None}
    # pandas saves an index that has no name under this one.
    if (index := found.pop("__index_level_0__", None)) is not None and index.dtype.kind == "M":
        found.setdefault("datetime", index)
    columns = _column_names(path)
    # The data set states no unit, and many arms log degrees or shares of their range.
    is_arm = any(map(_LIMB.search, columns.get(_STATE, ()))) and _STATE in found
    is_radians = is_arm and not (np.abs(found[_STATE]) > TURN).any()
    alike = [name for name in (_STATE, "action") if columns.get(name) == columns.get(_STATE)]
    units = dict.fromkeys(alike if is_radians else (), "rad")
    format = "LeRobot data set" if columns else "Parquet table"
    return Arrays(format, found, True, columns, units, _STATE if _STATE in found else "")


def _holds_bytes(kind: Any) -> bool:
    inner = (kind.field(number).type for number in range(kind.num_fields))
    return "binary" in str(kind).partition("<")[0] or any(map(_holds_bytes, inner))


def _check_size(metadata: Any, names: list[str]) -> None:
    """A run of equal values takes next to no room in the file, so the values are counted too."""
    check_sample_count(metadata.num_rows)
    starts = tuple(f"{name}." for name in names)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(number) for group in groups for number in range(group.num_columns))
    wanted = (chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(starts))
    check_size(
        sum(max(8 * own.num_values, own.total_uncompressed_size) for own in wanted), UNPACKED
    )


def _values(column: Any) -> Array | None:
    """(rows,) or, for a column of lists, (rows, width). None if they differ in length."""
    rows = len(column)
    while hasattr(column, "value_lengths"):
        if column.null_count or len(column.value_lengths().unique()) > 1:
            return None
        column = column.flatten()
    if pyarrow.types.is_duration(column.type):
        return np.asarray(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pyarrow.types.is_decimal(column.type):
        column = column.cast("float64")
    values: Array = column.to_numpy(zero_copy_only=False)
    return values.reshape(rows, -1) if rows else values


def _column_names(path: Path) -> dict[str, list[str]]:
    infos = (folder / LEROBOT_INFO for folder in path.absolute().parents[:3])
    info = next(filter(Path.is_file, infos), None)
    if not info:
        return {}
    check_size(info.stat().st_size)
    features = json.loads(info.read_bytes())["features"]
    return {name: _flat(feature.get("names")) for name, feature in features.items()}


def _flat(names: Any) -> list[str]:
    """Writers give a list, a list in a list, or one under a key such as `motors`."""
    if isinstance(names, dict):
        is_numbered = all(isinstance(own, int) for own in names.values())
        names = sorted(names, key=names.__getitem__) if is_numbered else list(names.values())
    if isinstance(names, list):
        return [name for own in names for name in _flat(own)]
    return [names] if isinstance(names, str) else []
