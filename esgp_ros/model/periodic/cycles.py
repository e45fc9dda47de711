"""Finding the cycles in demonstrations of a motion that repeats."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.model.curves import at_steps, squared_norm, travelled

PHASES = 128
_FEWEST_STEPS = 4
_REST_RADIUS = 0.01
_MANY_CYCLES = 4.5
# A motion repeats if, a period later, it differs by less than this share of what is usual.
_REPEATS = 0.45
# A single cycle ends within this share of its path from where it began.
_CLOSED = 0.1
# A longer lag is the period only if it leaves less than half the difference, by this margin.
_BETTER = 0.03
# A cycle's log duration is within this of the period's; else it holds a pause, or a false cut.
_UNEVEN = 0.28
# The least travel in a cycle, as a share of its size.
_LEAST_TRAVEL = 0.15


def cut_cycles(motions: Sequence[Array], noise: float) -> tuple[Array, Array]:
    """Every whole cycle (k, PHASES + 1, d), all from the same phase, and their steps (k,)."""
    moving = [_without_rests(motion, noise) for motion in motions]
    longest = max(moving, key=len)
    period = _period(longest)
    if period is None:
        # What looked like a rest may be a part of each cycle.
        longest, moving = max(motions, key=len), list(motions)
        period = _period(longest)
    if period is None:
        return _single_cycles(motions)
    stride = period / PHASES
    fine = [CubicSpline(np.arange(len(m)), m)(np.arange(0, len(m) - 1, stride)) for m in moving]
    pattern = _pattern(max(fine, key=len))
    cycles, lengths = [], []
    for motion in fine:
        cuts = _returns(motion, pattern)
        for first, last in pairwise(cuts):
            if abs(np.log((last - first) / PHASES)) < _UNEVEN:
                cycles.append(at_steps(motion, np.linspace(first, last, PHASES + 1)))
                lengths.append((last - first) * stride)
    if not cycles:
        return at_steps(longest, np.linspace(0, period, PHASES + 1))[None], np.array([period])
    return np.array(cycles), np.array(lengths)


def steady_travel(travels: Array, loops: Array) -> Array:
    """The mean of the cycles' `travels` (k, d), on the axes where chance cannot explain it.

    Anything less would make a wipe creep off the table, or wind up a walker's joints. Few cycles
    say little of chance, so they must travel further beside the size of their `loops` (k, n, d).
    """
    travel, count = travels.mean(axis=0), len(travels)
    sizes = np.sqrt(loops.var(axis=1).mean(axis=0))
    chance = 3 * travels.std(axis=0) / count**0.5 + (_LEAST_TRAVEL + 1 / count**2) * sizes
    travels_at_all = np.linalg.norm(travel) > np.linalg.norm(chance)
    return np.asarray(travel * (np.abs(travel) > chance) * travels_at_all)


def _without_rests(motion: Array, noise: float) -> Array:
    """From when the hand leaves its start until it comes to its end."""
    radius = max(_REST_RADIUS, 3 * np.sqrt(noise * motion.shape[1]))
    first = (squared_norm(motion[1:] - motion[0]) > radius**2).argmax()
    last = len(motion) - (squared_norm(motion[-2::-1] - motion[-1]) > radius**2).argmax()
    return motion[first:last] if last - first > _FEWEST_STEPS else motion


def _pattern(motion: Array) -> Array:
    """A middle cycle, where the rhythm is steadiest. Of a few, the first half: it loses none."""
    if len(motion) < _MANY_CYCLES * PHASES:
        return motion[: PHASES // 2]
    start = len(motion) // PHASES // 2 * PHASES
    return motion[start : start + PHASES]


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
    usual = (differences.cumsum() + 1e-12) / lags
    relative = differences / usual
    dips = signal.find_peaks(-relative, height=-_REPEATS, prominence=_REPEATS)[0]
    dips = dips[lags[dips] >= _FEWEST_STEPS]
    if not len(dips):
        return None
    dips = dips[lags[dips] <= max(0.55 * count, lags[dips[0]])]
    before, at, after = (differences[dips + side] for side in (-1, 0, 1))
    shifts = np.clip((before - after) / (2 * (before - 2 * at + after)), -0.5, 0.5)
    depths = np.maximum(at - (before - after) * shifts / 4, 0) / usual[dips]
    return float((lags[dips] + shifts)[depths < 2 * depths.min() + _BETTER][0])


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
    # A pause misses by the pattern's whole size, and is no match.
    limit = 0.5 * min(misfits.mean(), (shape**2).sum())
    # A match at the very start counts only if it is close, since it may be a part of a better one.
    opening = limit if misfits[0] < 0.02 * limit else -np.inf
    dips = signal.find_peaks(-np.append(opening, misfits), height=-limit, distance=0.75 * PHASES)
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
