"""The array type, the check that every user's array passes on its way in, and thinning."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from esgp_ros.errors import EsgpError

Array: TypeAlias = NDArray[Any]

# The largest coordinate of a motion. Its powers must not overflow.
LARGEST = 1e30


def finite_array(values: ArrayLike, what: str, shape: tuple[int | None, ...]) -> Array:
    """Copy `values` as contiguous finite floats of `shape`, in which None is any length."""
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise EsgpError(f"{what} must be a rectangular array of numbers") from error
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, size) for wanted, size in sizes):
        expected = ", ".join("n" if size is None else str(size) for size in shape)
        raise EsgpError(f"{what} must have shape ({expected}), but has shape {array.shape}")
    if not np.isfinite(array).all():
        where = f" at index {np.argwhere(~np.isfinite(array))[0, 0]}" if array.ndim else ""
        raise EsgpError(f"{what} holds NaN or infinity{where}")
    return array


def evenly_spaced(count: int, limit: int) -> Array:
    """At most `limit` of the indices below `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)
