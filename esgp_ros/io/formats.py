"""Opens a recording with the reader that its name and its first line call for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from esgp_ros.errors import EsgpError
from esgp_ros.io import mocap_tables, ros_tables
from esgp_ros.io.arrays import read_npy
from esgp_ros.io.folders import is_bag
from esgp_ros.io.recording import Recording
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.sheet import Sheet
from esgp_ros.io.tables import read_table

_BY_FIRST_CELL = {
    "format version": mocap_tables.read_motive,
    "pathfiletype": mocap_tables.read_trc,
    "__time": ros_tables.read_plotjuggler,
    **dict.fromkeys(mocap_tables.VICON_SECTIONS, mocap_tables.read_vicon),
}


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Says which input an error is about."""
    try:
        yield
    except EsgpError as error:
        raise EsgpError(f"{source}: {error}") from error
    except OSError as error:
        raise EsgpError(f"cannot read {source}: {error.strerror or error}") from error


@contextmanager
def open_recording(path: Path, settings: ReadSettings) -> Iterator[Recording]:
    with naming(path), ExitStack() as resources:
        yield _open(path, settings, resources)


def _open(path: Path, settings: ReadSettings, resources: ExitStack) -> Recording:
    # The libraries for bags and C3D take longer to import than a table takes to read.
    if is_bag(path):
        from esgp_ros.io.bags.bag import Bag
        from esgp_ros.io.bags.contents import read_bag

        return read_bag(Bag(path, resources), settings)
    if path.suffix.lower() == ".c3d":
        from esgp_ros.io.c3d import read_c3d

        return read_c3d(path)
    if path.suffix.lower() == ".npy":
        return read_npy(path, settings)
    return _open_text(Sheet(path), settings)


def _open_text(sheet: Sheet, settings: ReadSettings) -> Recording:
    first = [cell.lower() for cell in next((row for row in sheet.head if any(row)), [""])]
    if first[0] == "%time" and any(cell.startswith("field") for cell in first):
        return ros_tables.read_rostopic(sheet)
    reader = _BY_FIRST_CELL.get(first[0])
    # The word that heads a Vicon section would also make a fine title for any table.
    if reader is mocap_tables.read_vicon and not mocap_tables.has_vicon_header(sheet):
        reader = None
    return reader(sheet) if reader else read_table(sheet, settings)
