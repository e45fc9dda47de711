"""Checks the sequences that a user hands to a sequence model."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.core.regression import as_columns
from esgp_ros.errors import EsgpError

# One sequence (n_steps, n_dims) or (n_steps,), or several of shape (n_steps, n_dims) each.
Sequences: TypeAlias = ArrayLike | Sequence[ArrayLike]


def is_several(values: Sequences) -> bool:
    return _depth(values) > 2


def as_sequence(values: Any, what: str, n_dims: int | None = None) -> Array:
    sequence = as_columns(values, what, n_dims)
    if not len(sequence):
        raise EsgpError(f"{what} is empty")
    return sequence


def read_sequences(
    values: Any, what: str, n_dims: int | None = None
) -> tuple[list[Array], tuple[int, ...]]:
    """The sequences, each (n_steps, n_dims), and the shape in which one step was given."""
    if not is_several(values):
        return [as_sequence(values, what, n_dims)], np.shape(values)[1:]
    sequences = []
    for index, each in enumerate(values):
        sequences.append(as_sequence(each, f"sequence {index} of {what}", n_dims))
        n_dims = sequences[0].shape[1]
    if not sequences:
        raise EsgpError(f"{what} is empty")
    return sequences, sequences[0].shape[1:]


def _depth(values: Any) -> int:
    """The number of axes, by the first entries, since sequences may differ in length."""
    if isinstance(values, list | tuple) and values:
        return 1 + _depth(values[0])
    return int(np.ndim(values))
