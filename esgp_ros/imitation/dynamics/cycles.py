"""Finding the cycles in demonstrations of a motion that repeats."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.dynamics.curves import at_steps, squared_norm, travelled

PHASES = 128
_FEWEST_STEPS = 4
# A motion repeats if, a period later, it differs by less than this share of what is usual.
_REPEATS = 0.45
# A single cycle ends within this share of its path from where it began.
_CLOSED = 0.1


def cut_cycles(motions: Sequence[Array]) -> tuple[Array, Array]:
    """Every whole cycle (k, PHASES + 1, d), all from the same phase, and their steps (k,)."""
    longest = max(motions, key=len)
    period = _period(longest)
    if period is None:
        return _single_cycles(motions)
    stride = period / PHASES
    fine = [CubicSpline(np.arange(len(m)), m)(np.arange(0, len(m) - 1, stride)) for m in motions]
    pattern = max(fine, key=len)[: PHASES // 2]
    cycles, lengths = [], []
    for motion in fine:
        cuts = _returns(motion, pattern)
        for first, last in pairwise(cuts):
            if last - first < 1.5 * PHASES:
                cycles.append(at_steps(motion, np.linspace(first, last, PHASES + 1)))
                lengths.append((last - first) * stride)
    if not cycles:
        return at_steps(longest, np.linspace(0, period, PHASES + 1))[None], np.array([period])
    return np.array(cycles), np.array(lengths)


def _period(motion: Array) -> float | None:
    """The first lag at which the motion all but repeats, whatever it drifts by meanwhile."""
    from scipy import signal  # Slow to import, and no other skill needs it.

    count = len(motion)
    lags = np.arange(1, max(2, int(0.7 * count)))
    centred = motion - motion.mean(axis=0)
    products = signal.fftconvolve(centred, centred[::-1], axes=0)[count - 1 + lags].sum(axis=1)
    sums, squares = centred.cumsum(axis=0), squared_norm(centred).cumsum()
    overlap = count - lags
    drifts = (sums[-1] - sums[lags - 1] - sums[overlap - 1]) / overlap[:, None]
    energy = squares[-1] - squares[lags - 1] + squares[overlap - 1]
    differences = (energy - 2 * products) / overlap - squared_norm(drifts)
    relative = differences * lags / (differences.cumsum() + 1e-12)
    dips = signal.find_peaks(-relative, height=-_REPEATS, prominence=_REPEATS)[0]
    dips = dips[lags[dips] >= _FEWEST_STEPS]
    if not len(dips):
        return None
    dip = dips[relative[dips] < relative[dips].min() + 0.15][0]
    before, at, after = differences[dip - 1 : dip + 2]
    return float(lags[dip] + np.clip((before - after) / (2 * (before - 2 * at + after)), -0.5, 0.5))


def _returns(motion: Array, pattern: Array) -> Array:
    """The indices at which `motion` starts to go as `pattern` does."""
    from scipy import signal

    if len(motion) < len(pattern):
        return np.zeros(0)
    window, shape = np.ones((len(pattern), 1)), pattern - pattern.mean(axis=0)
    sums = signal.fftconvolve(motion, window, "valid", axes=0)
    squares = signal.fftconvolve(motion**2, window, "valid", axes=0)
    products = signal.fftconvolve(motion, shape[::-1], "valid", axes=0)
    misfits = (squares - sums**2 / len(pattern) - 2 * products).sum(axis=1) + (shape**2).sum()
    # A match at the very start counts only if it is close, since it may be a part of a better one.
    limit = 0.5 * misfits.mean()
    opening = limit if misfits[0] < 0.02 * limit else -np.inf
    dips = signal.find_peaks(-np.append(opening, misfits), height=-limit, distance=0.65 * PHASES)
    return np.asarray(dips[0] - 1)


def _single_cycles(motions: Sequence[Array]) -> tuple[Array, Array]:
    """Each demonstration as one cycle, if it ends where it began."""
    cycles, lengths = [], []
    for motion in motions:
        gap, path = np.linalg.norm(motion[-1] - motion[0]), travelled(motion)[-1]
        if not gap < _CLOSED * path:
            raise EsgpError(
                "the demonstrations do not repeat; a rhythmic skill needs two cycles or more in "
                "one of them, or each to end where it began"
            )
        moves = np.diff(travelled(motion))
        length = len(moves) + gap / max((moves[0] + moves[-1]) / 2, moves.mean() / 2)
        steps = np.append(np.arange(len(motion)), length + 1e-9)
        closed, phases = np.vstack([motion, motion[0]]), np.linspace(0, length, PHASES + 1)
        cycles.append(np.column_stack([np.interp(phases, steps, column) for column in closed.T]))
        lengths.append(length)
    return np.array(cycles), np.array(lengths)
