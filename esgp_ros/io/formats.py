"""Opens a recording with the reader that its name and its header call for.

A format's library is imported only when such a file is read: it may be absent, or slow to load.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from esgp_ros.errors import EsgpError, needing_file_libraries
from esgp_ros.io.containers import readers
from esgp_ros.io.containers.arrays import Arrays, read_arrays
from esgp_ros.io.folders import ARRAY_SUFFIXES, is_bag
from esgp_ros.io.mocap import exports
from esgp_ros.io.recording import Recording, warn
from esgp_ros.io.relabelling import relabelled
from esgp_ros.io.settings import ReadSettings
from esgp_ros.io.tables import ros
from esgp_ros.io.tables.columns import Table
from esgp_ros.io.tables.delimited import read_table
from esgp_ros.io.tables.header import TITLE_ROWS
from esgp_ros.io.tables.headings import Heading
from esgp_ros.io.tables.renaming import Renaming
from esgp_ros.io.tables.sheet import Sheet, is_number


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
    renaming = Renaming(settings.columns)
    with naming(path), ExitStack() as resources:
        with needing_file_libraries():
            recording = _open(path, settings, renaming, resources)
        if recording.columns:
            renaming.check_used()
        yield relabelled(path, recording, renaming)
        renaming.check_used()


def _open(
    path: Path, settings: ReadSettings, renaming: Renaming, resources: ExitStack
) -> Recording:
    suffix = path.suffix.lower()
    if is_bag(path):
        from esgp_ros.io.bags.bag import Bag
        from esgp_ros.io.bags.contents import BagContents

        return BagContents(Bag(path, resources), settings).recording()
    if suffix == ".c3d":
        from esgp_ros.io.mocap.c3d import read_c3d

        return read_c3d(path)
    if suffix == ".xlsx":
        return _open_workbook(path, settings, renaming)
    if suffix in (*ARRAY_SUFFIXES, ".parquet"):
        with _library_errors(suffix):
            arrays = _arrays(path, suffix)
        return read_arrays(path, arrays, settings, renaming)
    return _open_text(Sheet(path), settings, renaming)


def _arrays(path: Path, suffix: str) -> Arrays:
    if suffix == ".parquet":
        from esgp_ros.io.containers.parquet import read_parquet

        return read_parquet(path)
    others = {".npy": readers.read_npy, ".npz": readers.read_npz, ".mat": readers.read_mat}
    return others.get(suffix, readers.read_hdf5)(path)


@contextmanager
def _library_errors(suffix: str) -> Iterator[None]:
    """On a damaged file, these libraries raise errors of every kind."""
    try:
        yield
    except (EsgpError, ImportError):
        raise
    except Exception as error:
        raise EsgpError(f"it is not a whole {suffix} file of plain numbers: {error}") from error


def _open_workbook(path: Path, settings: ReadSettings, renaming: Renaming) -> Recording:
    from esgp_ros.io.containers.excel import read_worksheets, stacked

    with _library_errors(".xlsx"):
        texts = read_worksheets(path)
    sheets = {title: Sheet(path, text) for title, text in texts.items()}
    tables = {title: sheet for title, sheet in sheets.items() if _holds_table(sheet)}
    if not tables:
        raise EsgpError("none of its sheets holds rows of numbers")
    for title in sheets.keys() - tables.keys():
        warn(path, f"its sheet {title!r} holds no rows of numbers, and is left out")
    return stacked({n: _open_text(own, settings, renaming) for n, own in tables.items()})


def _holds_table(sheet: Sheet) -> bool:
    return sum(sum(map(is_number, row)) > 1 for row in sheet.head) > 1


def _open_text(sheet: Sheet, settings: ReadSettings, renaming: Renaming) -> Recording:
    """An export is known by a cell of its header, above which someone may have typed a title."""
    for top, row in enumerate(sheet.head[:TITLE_ROWS]):
        cells = [cell.lower() for cell in row]
        if cells[:1] == ["format version"]:
            return exports.read_motive(sheet, top)
        if cells[:2] == ["datarate", "camerarate"]:
            return exports.read_trc(sheet, top)
        if cells[:1] == ["no_of_frames"]:
            return exports.read_qualisys(sheet, top)
        if "sub frame" in cells:
            return exports.read_vicon(sheet)
        if ros.is_plotjuggler(row):
            headings = [Heading(column, name) for column, name in enumerate(row)]
            read = sheet.reader(top + 1, len(row))
            return ros.read_plotjuggler(Table(sheet.path, "table", headings, read))
        if "%time" in cells and any(cell.startswith("field") for cell in cells):
            return ros.read_rostopic(sheet, top, renaming, settings.units)
    return read_table(sheet, settings, renaming)
