"""Small operations on sampled curves."""

import numpy as np

from esgp_ros.arrays import Array


def smoothstep(share: Array) -> Array:
    """Rises from 0 at 0 to 1 at 1, with no slope at either end, and is flat outside."""
    share = np.clip(share, 0.0, 1.0)
    rise: Array = share**2 * (3 - 2 * share)
    return rise


def squared_norm(vectors: Array) -> Array:
    squares: Array = np.einsum("...d,...d->...", vectors, vectors)
    return squares


def travelled(path: Array) -> Array:
    """The distance (..., n) along `path` (..., n, d) from its first point to each."""
    steps = np.sqrt(squared_norm(np.diff(path, axis=-2, prepend=path[..., :1, :])))
    distances: Array = steps.cumsum(axis=-1)
    return distances


def top_speed(tables: Array, lengths: Array) -> float:
    """The longest step along `tables` (k, n, d), if each of them takes `lengths` (k,) steps.

    It is never so short that a unit distance, the size of a motion, would take longer than one.
    """
    speeds = np.diff(travelled(tables)) * (tables.shape[1] - 1) / lengths[:, None]
    return max(float(speeds.max()), 1 / float(lengths.mean()))


def at_steps(path: Array, steps: Array) -> Array:
    """`path` (..., n, d) at fractional `steps` (m,). It holds its last point."""
    lower, share = _cell(steps, path.shape[-2])
    before, after = path[..., lower, :], path[..., lower + 1, :]
    points: Array = before + share[:, None] * (after - before)
    return points


def at_phases(tables: Array, rows: Array, phases: Array) -> Array:
    """Read `tables` (k, n, d), each of which spans 0 to 1: row `rows[i]` at `phases[i]` (m,)."""
    count = tables.shape[1]
    lower, share = _cell(phases * (count - 1), count)
    lower += rows[:, None] * count
    flat = tables.reshape(-1, tables.shape[2])
    before, after = flat.take(lower, axis=0), flat.take(lower + 1, axis=0)
    values: Array = before + share[..., None] * (after - before)
    return values


def limited(vectors: Array, length: Array | float) -> Array:
    """`vectors` (..., d), shortened where they are longer than `length` (...)."""
    norms = np.sqrt(squared_norm(vectors))
    shortened: Array = vectors * (length / np.maximum(norms, length))[..., None]
    return shortened


def _cell(positions: Array, count: int) -> tuple[Array, Array]:
    positions = np.clip(positions, 0, count - 1)
    lower = np.minimum(positions.astype(int), count - 2)
    return lower, positions - lower
