"""Opens a recording with the reader that its name and its header call for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from esgp_ros.errors import EsgpError, needing_file_libraries
from esgp_ros.io.folders import is_bag
from esgp_ros.io.mocap import exports
from esgp_ros.io.recording import Recording
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables import ros
from esgp_ros.io.tables.arrays import read_npy
from esgp_ros.io.tables.delimited import read_table
from esgp_ros.io.tables.header import TITLE_ROWS
from esgp_ros.io.tables.sheet import Sheet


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
        with needing_file_libraries():
            from esgp_ros.io.bags.bag import Bag
            from esgp_ros.io.bags.contents import BagContents

        return BagContents(Bag(path, resources), settings).recording()
    if path.suffix.lower() == ".c3d":
        with needing_file_libraries():
            from esgp_ros.io.mocap.c3d import read_c3d

        return read_c3d(path)
    if path.suffix.lower() == ".npy":
        return read_npy(path, settings)
    return _open_text(Sheet(path), settings)


def _open_text(sheet: Sheet, settings: ReadSettings) -> Recording:
    """An export is known by a cell of its header, above which someone may have typed a title."""
    for top, row in enumerate(sheet.head[:TITLE_ROWS]):
        cells = [cell.lower() for cell in row]
        if cells[:1] == ["format version"]:
            return exports.read_motive(sheet, top)
        if cells[:2] == ["datarate", "camerarate"]:
            return exports.read_trc(sheet, top)
        if "sub frame" in cells:
            return exports.read_vicon(sheet)
        if "__time" in cells:
            return ros.read_plotjuggler(sheet, top)
        if "%time" in cells and any(cell.startswith("field") for cell in cells):
            return ros.read_rostopic(sheet, top)
    return read_table(sheet, settings)
