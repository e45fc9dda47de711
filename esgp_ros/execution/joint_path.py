"""A path in joint space, and the fastest way along it that keeps the arm's limits.

The path is a spline q(u), where u is the time at which the trajectory has each point. The arm
chooses only its pace u̇, so it is never off the path, not even while it brakes:

    q̇ = q' u̇,    q̈ = q' ü + q'' u̇².

The speed limits, and a share of the acceleration, cap u̇² in each cell of a fine grid. The rest
of the acceleration bounds ü. With C(u) = ∫ 2 ü_max du, the fastest profile is then

    u̇²(u) = min over v of  cap(v) + |C(u) - C(v)|.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator, PPoly

from esgp_ros.arrays import Array
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.settings import ExecutorSettings

# Commands use this share of each limit. Servos overshoot, most where the acceleration changes sign.
_SPEED_SHARE, _ACCELERATION_SHARE = 0.9, 0.8
# The share of the acceleration that bends may take.
_BEND_SHARE = 0.6
# A cell of the grid spans at most this many radians, and this much of u.
_CELL_ANGLE, _CELL_SECONDS = 0.005, 0.025
_TINY = 1e-9
# Where the path stands still any ü would do, but the arithmetic needs a bound. In 1/s.
_QUICKEST_CHANGE = 200.0


class JointSamples(NamedTuple):
    """`poses` (n, n_joints) a period apart, with the `phases` u and the `paces` u̇, each (n,)."""

    phases: Array
    paces: Array
    poses: Array


class JointPath:
    """Through `poses` (n, n_joints) at `phases` (n,). `slope` fixes q' at the start.

    Attributes:
        top_pace: the largest u̇. At 1 the arm is never faster than the trajectory.
        poses, tips: the joints and the tip's position at each node of the grid.
    """

    def __init__(
        self,
        phases: Array,
        poses: Array,
        chain: Chain,
        settings: ExecutorSettings,
        top_pace: float = 1.0,
        slope: Array | None = None,
    ) -> None:
        self.start, self.end = float(phases[0]), float(phases[-1])
        self._period = 1 / settings.rate
        self._grid = grid = _grid(phases, poses)
        self.at = _spline(phases, poses, slope, chain, grid)
        self.poses, slopes = self.at(grid), self.at(grid, 1)
        frames, jacobians = chain.linearize(self.poses)
        self.tips = frames[:, :3, 3]
        tip_speeds = np.linalg.norm(np.einsum("kaj,kj->ka", jacobians[:, :3], slopes), axis=1)
        speeds, bends = _of_cells(np.abs(slopes)), _of_cells(np.abs(self.at(grid, 2)))
        load = np.maximum(
            (speeds / settings.joint_speeds(chain)).max(axis=1),
            _of_cells(tip_speeds) / settings.max_speed,
        )
        self._loads = load
        acceleration = _ACCELERATION_SHARE * settings.max_joint_acceleration
        caps = np.minimum(_SPEED_SHARE / load, top_pace) ** 2
        caps = np.minimum(caps, _BEND_SHARE * acceleration / bends.max(axis=1))
        changes = ((acceleration - bends * caps[:, None]) / speeds).min(axis=1)
        self._caps = np.minimum(np.append(caps, np.inf), np.append(np.inf, caps))
        budgets = 2 * np.minimum(changes, _QUICKEST_CHANGE) * np.diff(grid)
        self._budget = np.append(0.0, np.cumsum(budgets))
        self._arc = np.append(0.0, np.cumsum(np.abs(np.diff(self.poses, axis=0)).max(axis=1)))

    def phase_after(self, phase: float, radians: float) -> float:
        """Where the fastest joint has turned by this much more."""
        return float(
            np.interp(np.interp(phase, self._grid, self._arc) + radians, self._arc, self._grid)
        )

    def timed(self, phase: float, pace: float, until: float, seconds: float) -> JointSamples:
        """On from `phase` at `pace`, to rest: at `until`, or by braking after `seconds`.

        The first sample is a period after the start. An arm that is too fast to keep to the caps,
        or to stop at `until`, brakes as hard as it may.
        """
        until = max(until, self._braked(phase, pace**2))
        nodes, squares, times = self._profile(phase, pace, until)
        if times[-1] > seconds:
            last = int(np.searchsorted(times, seconds))
            until = min(until, self._braked(nodes[last], squares[last]))
            nodes, squares, times = self._profile(phase, pace, until)
        moments = self._period * np.arange(1, np.ceil(times[-1] / self._period) + 1)
        paces = np.interp(moments, times, np.sqrt(squares))
        cells = np.searchsorted(times, moments, side="right") - 1
        phases = nodes[cells] + (moments - times[cells]) * (np.sqrt(squares[cells]) + paces) / 2
        phases, paces = np.append(phases[:-1], until), np.append(paces[:-1], 0.0)
        return JointSamples(phases, paces, self.at(phases))

    def is_too_fast(self, samples: JointSamples) -> bool:
        """Whether they pass a speed limit, as they may if the arm joined the path at speed."""
        cells = np.searchsorted(self._grid[1:-1], samples.phases)
        return bool((samples.paces * self._loads[cells]).max() > (1 + _SPEED_SHARE) / 2)

    def _braked(self, phase: float, square: float) -> float:
        spent = np.interp(phase, self._grid, self._budget) + square
        return max(phase, float(np.interp(spent, self._budget, self._grid)))

    def _profile(self, phase: float, pace: float, until: float) -> tuple[Array, Array, Array]:
        """Nodes from `phase` to `until`, with u̇² and the time at each."""
        if until - phase < _TINY:
            return np.array([until]), np.zeros(1), np.zeros(1)
        first, last = np.searchsorted(self._grid, [phase + _TINY, until - _TINY])
        inner = self._grid[first:last] if last > first else [(phase + until) / 2]
        nodes = np.concatenate([[phase], inner, [until]])
        budget = np.interp(nodes, self._grid, self._budget)
        budget -= budget[0]
        caps = np.interp(nodes, self._grid, self._caps)
        caps[0], caps[-1] = pace**2, 0.0
        rising = budget + np.minimum.accumulate(caps - budget)
        falling = np.minimum.accumulate((caps + budget)[::-1])[::-1] - budget
        squares = np.maximum(np.minimum(rising, falling), np.maximum(pace**2 - budget, 0.0))
        speeds = np.sqrt(squares)
        durations = 2 * np.diff(nodes) / np.maximum(speeds[:-1] + speeds[1:], _TINY)
        return nodes, squares, np.append(0.0, np.cumsum(durations))


def subdivided(counts: Array) -> Array:
    """Fractional indices that cut the k-th interval of a sequence into `counts[k]` equal parts."""
    ends = np.append(0, np.cumsum(np.maximum(np.ceil(counts - 1e-6), 1)))
    indices: Array = np.interp(np.arange(ends[-1] + 1), ends, np.arange(len(ends)))
    return indices


def _spline(phases: Array, poses: Array, slope: Array | None, chain: Chain, grid: Array) -> PPoly:
    """Where a joint runs into its limit, a smooth spline swings past it. A monotone one cannot."""
    ends = ("natural" if slope is None else (1, slope), "natural")
    smooth = CubicSpline(phases, poses, bc_type=ends)
    dense = smooth(grid)
    swings = ((dense < chain.lower) | (dense > chain.upper)).any(axis=0)
    if not swings.any():
        return smooth
    slopes = np.where(swings, PchipInterpolator(phases, poses)(phases, 1), smooth(phases, 1))
    if slope is not None:
        slopes[0] = slope
    return CubicHermiteSpline(phases, poses, slopes)


def _grid(phases: Array, poses: Array) -> Array:
    turns = np.abs(np.diff(poses, axis=0)).max(axis=1)
    indices = subdivided(np.maximum(turns / _CELL_ANGLE, np.diff(phases) / _CELL_SECONDS))
    grid: Array = np.interp(indices, np.arange(len(phases)), phases)
    return grid


def _of_cells(values: Array) -> Array:
    """The larger of each cell's two ends."""
    largest: Array = np.maximum(np.maximum(values[:-1], values[1:]), _TINY)
    return largest
