"""Which recordings a path stands for. A folder is one bag, or holds many recordings."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from esgp_ros.errors import EsgpError
from esgp_ros.io.recording import listed

METADATA = "metadata.yaml"
ROS2_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".hdf5", ".h5")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".trc", ".tum", ".xlsx", ".parquet")
SUFFIXES = (*ROS2_SUFFIXES, ".bag", ".c3d", *ARRAY_SUFFIXES, *_TABLE_SUFFIXES)
LEROBOT_INFO = "meta/info.json"

PathLike = str | os.PathLike[str]


def find_recordings(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise EsgpError(f"{path} does not exist")
        inside = _search(path) if path.is_dir() else [path]
        if not inside:
            raise EsgpError(f"{path} holds no recording: no file ends in {listed(SUFFIXES)}")
        found += inside
    if not found:
        raise EsgpError("no input was given")
    return found


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.name.lower().endswith((*ROS2_SUFFIXES, ".bag"))
    parts = bag_parts(path)
    if not parts or (path / METADATA).exists():
        return bool(parts)
    # A recorder that crashed leaves `name_0.mcap`, `name_1.mcap` and so on, with no metadata.
    stem = parts[0].name.rpartition("_0.")[0]
    return all(re.fullmatch(rf"{re.escape(stem)}_\d+\..*", part.name) for part in parts)


def bag_parts(folder: Path) -> list[Path]:
    """The storage files in order. `ros2 bag play` leaves a plain copy beside a compressed one."""
    files = [file for file in _entries(folder) if file.name.lower().endswith(ROS2_SUFFIXES)]
    return [file for file in files if file.is_file() and Path(f"{file}.zstd") not in files]


def _search(folder: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    if is_bag(folder):
        return [folder]
    # The rest of a LeRobot data set is videos, and tables about its episodes.
    if (folder / LEROBOT_INFO).is_file() and (folder / "data").is_dir():
        folder /= "data"
    found = []
    above |= {folder.resolve()}
    for entry in _entries(folder):
        name = entry.name.lower()
        if entry.is_dir():
            found += [] if entry.resolve() in above else _search(entry, above)
        elif name.endswith(SUFFIXES) and not name.startswith(("readme", "license", "notes.")):
            found.append(entry)
    return found


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, and with `take2` before `take10`."""
    try:
        visible = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$"))]
    except OSError as error:
        raise EsgpError(f"cannot read {folder}: {error.strerror}") from error
    return sorted(visible, key=lambda entry: natural_order(entry.name))


def natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
