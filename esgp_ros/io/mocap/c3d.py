"""The markers of a C3D file, and the angles and forces that a model has added to them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import ezc3d
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import POSITION_AXES, Kind, Space
from esgp_ros.io import units
from esgp_ros.io.recording import Recording, Track, check_size, describe, only, unused_name, warn
from esgp_ros.live.timeline import NANOSECONDS


def read_c3d(path: Path) -> Recording:
    check_size(path.stat().st_size)
    try:
        content = ezc3d.c3d(str(path))
    except (OSError, ValueError, RuntimeError, IndexError) as error:
        raise EsgpError(f"it is not a readable C3D file: {error}") from error
    points = _whole_frames(path, content["data"]["points"][:3])
    rate = content["header"]["points"]["frame_rate"]
    parameters = content["parameters"]
    stated = {key: own.get("value", ()) for key, own in parameters["POINT"].items()}
    row_of: dict[str, int] = {}
    spaces = {}
    for row, label in enumerate(content.c3d_swig.pointNames()[: points.shape[1]]):
        name = unused_name(label, row_of)
        row_of[name], spaces[name] = row, _space(label, stated)
    length, angle = (
        next(iter(stated.get(key, ())), "").strip().lower() or usual
        for key, usual in (("UNITS", "mm"), ("ANGLE_UNITS", "deg"))
    )

    def track(name: str, stamps: Array) -> Track:
        space = spaces[name]
        unit = {Kind.POSITION: length, Kind.JOINT: angle}.get(space.kinds[0], "")
        if space.kinds[0] == Kind.JOINT and unit not in units.RADIANS:
            raise EsgpError(f"its angles are in {unit!r}, which is neither deg nor rad")
        values = points[:, row_of[name]].T * (units.RADIANS.get(unit) or units.metres(unit))
        return Track(stamps, values, space, units=dict.fromkeys(space.names, unit))

    def load(names: Sequence[str]) -> list[Track]:
        if not 0.01 < rate < 1e6:
            raise EsgpError(f"its header gives {rate:g} as the frame rate")
        stamps = np.round(np.arange(points.shape[2]) * NANOSECONDS / rate).astype(np.int64)
        return [track(name, stamps) for name in names]

    analogs = dict.fromkeys(parameters["ANALOG"]["LABELS"]["value"], "analog channel")
    tracks = {name: describe(space) for name, space in spaces.items()}
    markers = [name for name, space in spaces.items() if Kind.POSITION in space.kinds]
    return Recording("C3D file", tracks, load, only(markers or tracks), analogs)


def _space(label: str, stated: Mapping[str, Sequence[str]]) -> Space:
    """A model's outputs are stored as points, and only these lists tell them from markers."""
    names = [f"{label}.{axis}" for axis in POSITION_AXES]
    if label in stated.get("ANGLES", ()):
        return Space.joints(names)
    if any(label in stated.get(key, ()) for key in ("FORCES", "MOMENTS", "POWERS", "SCALARS")):
        return Space(tuple(names), (Kind.PLAIN,) * 3)
    return Space.position()


def _whole_frames(path: Path, points: Array) -> Array:
    """Of a file that was cut short, ezc3d gives what there is, and rewrites the header to match."""
    first, last = np.fromfile(path, "<u2", count=2, offset=6).tolist()
    promised, held = last - first + 1, points.shape[2]
    # A recording that is too long for the header's 16 bits has the largest value there.
    if 0 < held < promised and last < 0xFFFF:
        warn(path, f"it was cut short; {held - 1} of its {promised} frames are read")
        return points[:, :, :-1]
    return points
