"""Dataclasses and named tuples, to and from JSON values and `.npy` members.

Only the code's own annotations say which classes are built: a file cannot name one.
"""

import io
import math
from collections.abc import Mapping, MutableMapping
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError

_DTYPES = ("<f8", "<f4", "<i8", "|b1")


def dump(value: Any, path: str, members: MutableMapping[str, bytes]) -> Any:
    """`value` as JSON. Each array in it goes into `members` instead, under `path`."""
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, np.ascontiguousarray(value), allow_pickle=False)
        members[f"{path}.npy"] = buffer.getvalue()
        return f"{path}.npy"
    if value is None or isinstance(value, int | float):
        return value
    if type(value) is tuple:
        return list(value)
    names = get_type_hints(type(value))
    return {name: dump(getattr(value, name), f"{path}/{name}", members) for name in names}


def load(kind: Any, stored: Any, members: Mapping[str, bytes]) -> Any:
    """What `dump` gave, as a `kind`."""
    if kind == Array:
        return load_array(stored, members)
    if get_origin(kind) is tuple:
        return tuple(map(get_args(kind)[0], stored))
    if get_origin(kind):
        return None if stored is None else load(get_args(kind)[0], stored, members)
    if kind in (bool, int, float):
        if not math.isfinite(stored):
            raise ValueError(f"{stored} is not finite")
        return kind(stored)
    kinds = get_type_hints(kind)
    return kind(**{name: load(kinds[name], stored[name], members) for name in kinds})


def load_array(name: str, members: Mapping[str, bytes]) -> Array:
    # `np.load` would first allocate whatever size the header claims.
    stream = io.BytesIO(members[name])
    np.lib.format.read_magic(stream)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
    if by_columns or dtype.str not in _DTYPES:
        raise ValueError(f"{name} does not hold rows of plain numbers")
    array = np.frombuffer(stream.read(), dtype).reshape(shape).copy()
    if not np.isfinite(array).all():
        raise EsgpError(f"{name} holds NaN or infinity")
    return array
