"""Small operations on sampled curves."""

import numpy as np

from esgp_ros.arrays import Array


def smoothstep(share: Array) -> Array:
    """Rises from 0 at 0 to 1 at 1, with no slope at either end, and is flat outside."""
    share = np.minimum(np.maximum(share, 0.0), 1.0)
    rise: Array = share**2 * (3 - 2 * share)
    return rise


def minimum_jerk(share: Array, move: Array | float = 1.0) -> Array:
    """How much of a minimum-jerk `move` is done at this share of its time."""
    way: Array = move * share**3 * (10 - 15 * share + 6 * share**2)
    return way


def squared_norm(vectors: Array) -> Array:
    squares: Array = np.einsum("...d,...d->...", vectors, vectors)
    return squares


def running_sum(steps: Array) -> Array:
    """(..., n + 1) the sums of the first 0 to n of `steps` (..., n)."""
    return np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(axis=-1)], axis=-1)


def travelled(path: Array) -> Array:
    """The distance (..., n) along `path` (..., n, d) from its first point to each."""
    return running_sum(np.sqrt(squared_norm(np.diff(path, axis=-2))))


def at_steps(path: Array, steps: Array) -> Array:
    """`path` (..., n, d) at fractional `steps` (m,). It holds its first and last points."""
    lower, share = _cell(steps, path.shape[-2])
    before, after = path[..., lower, :], path[..., lower + 1, :]
    points: Array = before + share[:, None] * (after - before)
    return points


def each_at_steps(paths: Array, steps: Array) -> Array:
    """Each of `paths` (k, n, d) at its own row of `steps` (k, m)."""
    lower, share = _cell(steps, paths.shape[1])
    lower += paths.shape[1] * np.arange(len(paths))[:, None]
    flat = paths.reshape(-1, paths.shape[2])
    before, after = flat.take(lower, axis=0), flat.take(lower + 1, axis=0)
    points: Array = before + share[..., None] * (after - before)
    return points


def main_axes(points: Array, most: int) -> Array:
    """(d, m) up to `most` principal axes of `points` (..., d). With few channels, those stay."""
    dims = points.shape[-1]
    if dims <= most:
        return np.eye(dims)
    axes = np.linalg.eigh(np.cov(points.reshape(-1, dims).T))[1][:, -most:]
    return np.array(axes * np.sign(axes.sum(axis=0)), order="C")


def runs(mask: Array) -> Array:
    """(m, 2) the first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return np.asarray(edges.reshape(-1, 2) - [0, 1])


def _cell(positions: Array, count: int) -> tuple[Array, Array]:
    positions = np.clip(positions, 0, count - 1)
    lower = np.minimum(positions.astype(int), count - 2)
    return lower, positions - lower
