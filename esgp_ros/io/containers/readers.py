"""One library call for each format of arrays. Nothing is unpickled, or unpacked past the limit."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.preparation import MAX_DEMONSTRATIONS
from esgp_ros.io.containers.arrays import Arrays
from esgp_ros.io.recording import check_size, warn

UNPACKED = ", unpacked,"
_FLOAT_BYTES = 8
_MATRICES = ((3, 3), (4, 4))
_MAT_HEADER_BYTES, _MAT_COMPRESSED = 128, 15


def read_npy(path: Path) -> Arrays:
    """An array of (samples, columns), or of (demonstrations, samples, columns)."""
    check_size(path.stat().st_size)
    # Mapped, so that a header which overstates the shape fails before anything is allocated.
    array = np.lib.format.open_memmap(path, mode="r")
    found = dict(_leaves(np.asarray(array), ""))
    return Arrays(f"NumPy array of shape {array.shape}", found, is_by_rows=True)


def read_npz(path: Path) -> Arrays:
    check_zip(path)
    with np.load(path, allow_pickle=False) as content:
        arrays = {name: content[name] for name in content}
    # `savez` numbers an array that was given no name. Several are demonstrations.
    tree = arrays["arr_0"] if [*arrays] == ["arr_0"] else arrays
    return Arrays("NumPy archive", dict(_leaves(tree, "")))


def check_zip(path: Path) -> None:
    """zipfile unpacks no more of a member than its directory declares."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), UNPACKED)


def read_mat(path: Path) -> Arrays:
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(path)[0] == 2:
        # HDF5 holds MATLAB's axes in reverse.
        found = {name: own.T for name, own in read_hdf5(path).by_path.items()}
        return Arrays("MATLAB 7.3 file", _stacks_first(path, found))
    check_size(path.stat().st_size)
    _check_mat(path.read_bytes())
    content = loadmat(path, simplify_cells=True)
    variables = {name: own for name, own in content.items() if not name.startswith("__")}
    return Arrays("MATLAB file", _stacks_first(path, dict(_leaves(variables, ""))))


def _stacks_first(path: Path, arrays: dict[str, Array]) -> dict[str, Array]:
    """MATLAB's habit is to stack matrices along the last axis, and NumPy's along the first."""
    for name, array in arrays.items():
        if array.ndim < 3 or array.shape[1:] in _MATRICES:
            continue
        if array.shape[:2] in _MATRICES or np.argmax(array.shape) == 0:
            arrays[name] = np.moveaxis(array, 2, 0)
        else:
            warn(path, f"{name} {array.shape} is taken as (demonstrations, samples, columns)")
    return arrays


def _check_mat(content: bytes) -> None:
    """The format does not declare its size, so each variable is measured, a little at a time."""
    order: Any = "little" if content[126:128] == b"IM" else "big"
    at, size = _MAT_HEADER_BYTES, 0
    while at < len(content):
        kind, length = (int.from_bytes(content[n : n + 4], order) for n in (at, at + 4))
        stream, start, at = zlib.decompressobj(), at + 8, at + 8 + length
        for piece in range(start, min(at, len(content)), 2**14) if kind == _MAT_COMPRESSED else ():
            size += len(stream.decompress(content[piece : min(piece + 2**14, at)]))
            check_size(size, " or more" + UNPACKED)


def read_hdf5(path: Path) -> Arrays:
    """Images are not read, so they do not count towards the limit. Nor is any other file."""
    import h5py

    with h5py.File(path, "r") as file:
        sets = {name: own for name, own in _datasets(file, "").items() if name[0] != "#"}
        # MATLAB keeps a cell array as references into the group #refs#.
        for name, cells in list(sets.items()):
            if h5py.check_ref_dtype(cells.dtype) and cells.size <= MAX_DEMONSTRATIONS:
                for number, reference in enumerate(cells[()].ravel(), 1):
                    sets |= _datasets(file[reference], f"{name}/{number}")
        sets = {name: own for name, own in sets.items() if _is_table(own)}
        check_size(sum(max(_FLOAT_BYTES * own.size, own.nbytes) for own in sets.values()), UNPACKED)
        found = {name: own[()] for name, own in sets.items()}
        # robomimic keeps its rate among the arguments of its environment.
        arguments = json.loads(file["data"].attrs.get("env_args", "{}")) if "data" in file else {}
        stated = {**file.attrs, **arguments.get("env_kwargs", {})}
        scalars = {name: own for name, own in stated.items() if np.isscalar(own)}
    return Arrays("HDF5 file", dict(_leaves(scalars | found, "")))


def _datasets(node: Any, path: str) -> dict[str, Any]:
    """Those in a group, by hard links alone; or the data set itself."""
    if hasattr(node, "dtype"):
        return {path: node}
    inside: dict[str, Any] = {}
    node.visititems(inside.__setitem__)
    return {f"{path}/{n}".lstrip("/"): own for n, own in inside.items() if hasattr(own, "shape")}


def _is_table(dataset: Any) -> bool:
    is_image = dataset.ndim > 3 or (dataset.ndim > 1 and dataset.dtype == np.uint8)
    is_image |= any(word in dataset.name.lower() for word in ("image", "depth", "cloud"))
    is_elsewhere = dataset.external or dataset.is_virtual
    return dataset.dtype.kind in "fiubV" and bool(dataset.size) and not (is_image or is_elsewhere)


def _leaves(node: Any, path: str) -> Iterator[tuple[str, Array]]:
    """The arrays of numbers in nested structures, cells and records, each with its path."""
    if isinstance(node, np.ndarray) and node.dtype.names:
        node = {name: node[name] for name in node.dtype.names}
    elif isinstance(node, list) or (isinstance(node, np.ndarray) and node.dtype == object):
        node = {str(number): own for number, own in enumerate(node, 1)}
    if isinstance(node, Mapping):
        for name, own in node.items():
            yield from _leaves(own, f"{path}/{name}" if path else name)
    elif (array := np.asarray(node)).dtype.kind in "fiub" and array.ndim <= 3 and array.size:
        yield path, array
