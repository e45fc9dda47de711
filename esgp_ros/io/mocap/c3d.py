"""The markers of a C3D file."""

from collections.abc import Sequence
from pathlib import Path

import ezc3d
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.io import units
from esgp_ros.io.recording import (
    NANOSECONDS,
    Recording,
    Track,
    check_file_size,
    only,
    unused_name,
    warn,
)


def read_c3d(path: Path) -> Recording:
    check_file_size(path)
    try:
        content = ezc3d.c3d(str(path))
    except (OSError, ValueError, RuntimeError, IndexError) as error:
        raise EsgpError(f"it is not a readable C3D file: {error}") from error
    points = _whole_frames(path, content["data"]["points"][:3])
    rate = content["header"]["points"]["frame_rate"]
    parameters = content["parameters"]
    # Positions are in millimetres unless the file says otherwise.
    unit = next(iter(parameters["POINT"]["UNITS"]["value"]), "").strip() or "mm"
    row_of: dict[str, int] = {}
    for row, label in enumerate(content.c3d_swig.pointNames()[: points.shape[1]]):
        row_of[unused_name(label, row_of)] = row

    def load(names: Sequence[str]) -> list[Track]:
        if not 0.01 < rate < 1e6:
            raise EsgpError(f"its header gives {rate:g} as the frame rate")
        stamps = np.round(np.arange(points.shape[2]) * NANOSECONDS / rate).astype(np.int64)
        scale = units.metres(unit)
        return [
            Track(stamps, points[:, row_of[name]].T * scale, Space.position()) for name in names
        ]

    analogs = dict.fromkeys(parameters["ANALOG"]["LABELS"]["value"], "analog channel")
    return Recording("C3D file", dict.fromkeys(row_of, "position"), load, only(row_of), analogs)


def _whole_frames(path: Path, points: Array) -> Array:
    """Of a file that was cut short, ezc3d gives what there is, and rewrites the header to match."""
    first, last = np.fromfile(path, "<u2", count=2, offset=6).tolist()
    promised, held = last - first + 1, points.shape[2]
    # A recording that is too long for the header's 16 bits has the largest value there.
    if 0 < held < promised and last < 0xFFFF:
        warn(path, f"it was cut short; {held - 1} of its {promised} frames are read")
        return points[:, :, :-1]
    return points
