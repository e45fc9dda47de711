"""The model of a motion that repeats: a mean cycle, which may travel, and a phase on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri

from esgp_ros.arrays import Array
from esgp_ros.model import smoothing
from esgp_ros.model.curves import at_steps, squared_norm, travelled
from esgp_ros.model.density import student_density
from esgp_ros.model.periodic.cycles import PHASES, cut_cycles, steady_travel
from esgp_ros.model.protocol import SAMPLES, Target
from esgp_ros.model.smoothing import KalmanState
from esgp_ros.model.trajectory import Trajectory

# The least spread of a cycle, as a share of its size, and of a log period.
_LEAST_SPREAD, _LEAST_PACE_SPREAD = 0.03, 0.05
_DEFAULT_CYCLES = 2


@dataclass(frozen=True)
class LockParameters:
    """How a motion is matched to the cycle. A model keeps the values that it was learned with."""

    window_points: int = 24  # to which the phase is fitted
    window_cycles: float = 2.0  # over which they are spread
    window_weight: float = 4.0  # the independent observations that they count as
    tolerance: float = 4.0  # spreads beyond which a motion is unfamiliar
    lenience: float = 0.4  # and sizes of the cycle
    inertia: float = 0.05  # cycles over which the hand's velocity gives way to the cycle's
    rest_share: float = 0.005  # of the cycle's path, within which a hand is at rest
    rest_noises: float = 4.0  # or so many times the noise


@dataclass(frozen=True, eq=False)
class Periodic:
    """
    Attributes:
        cycle: (PHASES + 1, d) the mean cycle. Its last point less its first is how far it travels.
        spread: (d,) how far real cycles are from it.
        period, pace_spread: its steps, and the standard deviation of their logarithm.
        noise, acceleration: the variances of the smoothing model.
    """

    cycle: Array
    spread: Array
    period: float
    pace_spread: float
    noise: float
    acceleration: float
    seed: int
    parameters: LockParameters

    @classmethod
    def of(cls, motions: Sequence[Array], seed: int) -> "Periodic":
        noise = float(smoothing.noise_variance(motions).mean())
        cycles, lengths = cut_cycles(motions, noise)
        travels = cycles[:, -1] - cycles[:, 0]
        loops = cycles - np.linspace(-0.5, 0.5, PHASES + 1)[:, None] * travels[:, None]
        # Rounding must not leave a trace of travel, along which offsets would be kept for ever.
        loops[:, -1] = loops[:, 0]
        travel = steady_travel(travels, loops)
        loops -= _along(loops.mean(axis=1, keepdims=True), travel)
        return cls(
            loops.mean(axis=0) + np.outer(np.linspace(0, 1, PHASES + 1), travel),
            np.sqrt((loops.var(axis=0) + _LEAST_SPREAD**2 * loops.var(axis=(0, 1))).mean(axis=0)),
            float(lengths.mean()),
            float(np.hypot(np.log(lengths).std(), _LEAST_PACE_SPREAD)),
            noise,
            float(smoothing.acceleration_variance(motions, lengths.mean()).mean()),
            seed,
            LockParameters(),
        )

    @property
    def travel(self) -> Array:
        return np.asarray(self.cycle[-1] - self.cycle[0])

    @property
    def size(self) -> float:
        return float(np.sqrt(self.cycle.var(axis=0).sum()))

    @property
    def variance(self) -> float:
        return float(squared_norm(self.spread)) + len(self.spread) * self.noise + 1e-12

    @property
    def top_speed(self) -> float:
        return max(float(np.diff(travelled(self.cycle)).max()) * PHASES, 1) / self.period

    @property
    def duration(self) -> float:
        return self.period

    @property
    def end(self) -> None:
        return None

    @property
    def places(self) -> Array:
        return self.cycle[:0]

    @property
    def observed(self) -> Array:
        return np.ones(len(self.spread), bool)

    @property
    def stop_speed(self) -> float:
        return 0.0

    @cached_property
    def rest_radius(self) -> float:
        # However noisy the sensor, the cycle itself must not pass for a rest.
        jitter = self.parameters.rest_noises * np.sqrt(self.noise * len(self.spread))
        share = self.parameters.rest_share * travelled(self.cycle)[-1]
        return float(max(share, min(jitter, self.size / 2)))

    @cached_property
    def longest_dwell(self) -> int:
        """A hand that stays put for more steps is at rest: the cycle never lingers so long."""
        phases = np.arange(PHASES) / PHASES
        gaps = squared_norm(self.at(phases[:, None] + phases) - self.at(phases[:, None]))
        share = np.cumprod(gaps <= self.rest_radius**2, axis=1).mean(axis=1).max()
        return int(2 * share * self.period) + 2

    def at(self, phases: Array) -> Array:
        """Points (..., d) at `phases`, which count cycles."""
        whole, part = np.divmod(phases.ravel(), 1)
        points = at_steps(self.cycle, part * PHASES) + np.outer(whole, self.travel)
        return np.asarray(points.reshape(*phases.shape, -1))

    def begin(self, point: Array, noise: float) -> "PeriodicMotion":
        speed = travelled(self.cycle)[-1] / self.period
        hand = KalmanState(point, 0 * point, np.diag([max(noise, self.noise), 10 * speed**2]))
        return PeriodicMotion(self, point[None], hand, point)

    def start_density(self, point: Array) -> float:
        """A motion may start anywhere on the cycle, however far that has travelled."""
        offsets, dims = point - self.cycle, len(point)
        squares = squared_norm(offsets - _along(offsets, self.travel)) * dims / self.variance
        logs = student_density(squares, dims * np.log(self.variance / dims), dims)
        return float(logsumexp(logs) - np.log(len(logs)))


class _Lock(NamedTuple):
    """The phase now, its rate in cycles a step, the mean offset, and the squared misfit left."""

    phase: float
    rate: float
    offset: Array
    misfit: float


@dataclass(frozen=True, eq=False)
class PeriodicMotion:
    """`recent` holds no rest. The hand has been near `spot` for the last `still` steps."""

    model: Periodic
    recent: Array
    filtered: KalmanState
    spot: Array
    still: int = 0
    progress: float = 0.0
    finished: bool = False

    @property
    def position(self) -> Array:
        return self.filtered.position

    @property
    def seen(self) -> Array:
        return self.position

    @property
    def is_resting(self) -> bool:
        return self.still > self.model.longest_dwell

    def after(self, point: Array, noise: float) -> "PeriodicMotion":
        model, recent = self.model, self.recent
        hand = self.filtered.after(point, max(noise, model.noise), model.acceleration)
        has_moved = squared_norm(point - self.spot) > model.rest_radius**2
        spot, still = (point, 0) if has_moved else (self.spot, self.still + 1)
        if still <= model.longest_dwell:
            if self.still > model.longest_dwell:
                recent = self.filtered.position[None]
            recent = np.vstack(
                [recent[-int(model.parameters.window_cycles * model.period) :], point]
            )
        elif self.still == model.longest_dwell:
            recent = recent[: max(len(recent) - self.still, 1)]
        return PeriodicMotion(model, recent, hand, spot, still)

    def is_familiar(self, goal: Target | None) -> bool:
        model, parameters = self.model, self.model.parameters
        allowed = parameters.tolerance * model.variance**0.5 + parameters.lenience * model.size
        return bool(self._stray <= allowed)

    def forecast(self, goal: Target | None, steps: int) -> Trajectory:
        model, lock, plan = self.model, self._lock, self.plan(goal, steps)

        def deviations() -> Array:
            """Motions differ in tempo."""
            order = np.random.default_rng(model.seed).permutation(SAMPLES)
            tempos = np.exp(model.pace_spread * np.append(0, ndtri((order + 0.5) / SAMPLES)))
            paths = model.at(lock.phase + np.outer(lock.rate * tempos, np.arange(plan.length + 1)))
            return np.asarray(paths[1:] - paths[0])

        return replace(plan, deviations=deviations)

    def plan(self, goal: Target | None, steps: int) -> Trajectory:
        model, lock = self.model, self._lock
        cycles = lock.rate * np.arange(max(steps, round(_DEFAULT_CYCLES / lock.rate)) + 1.0)
        points = model.at(lock.phase + cycles)
        offset = self.position - points[0]
        kept = _along(offset, model.travel)
        points += kept + np.exp(-cycles)[:, None] * (offset - kept)
        rise = 1 - np.exp(-4 * cycles)[:, None]
        variance = rise**2 * (model.spread**2 + (offset - kept) ** 2) + 2 * model.noise
        return Trajectory(points, lambda: np.zeros((1, *points.shape)), np.sqrt(variance))

    def joined(self, trajectory: Trajectory) -> Trajectory:
        """A join takes the path's acceleration as steady, so the cycle's jerk is discounted."""
        model, lock = self.model, self._lock
        jerk = np.diff(model.at(lock.phase + lock.rate * np.arange(-1, 3)), 3, axis=0)[0]
        velocity = self.filtered.velocity - jerk * (not self.is_resting)
        return trajectory.turned(velocity, 0.0, max(model.parameters.inertia / lock.rate, 2.5))

    @property
    def _stray(self) -> float:
        offset = self._lock.offset - _along(self._lock.offset, self.model.travel)
        return float(np.sqrt(squared_norm(offset) + self._lock.misfit))

    @cached_property
    def _lock(self) -> _Lock:
        """A grid search, then two finer ones about its best point."""
        phases, paces = np.arange(48) / 48, np.linspace(-0.6, 0.6, 13)
        for _ in range(3):
            lock = self._best(phases, paces)
            around = np.linspace(-1, 1, 9)
            phases = lock.phase + (phases[1] - phases[0]) * around
            paces = np.log(lock.rate * self.model.period) + (paces[1] - paces[0]) * around
        return lock

    def _best(self, phases: Array, log_paces: Array) -> _Lock:
        model = self.model
        # A hand that has yet to move is at the nearest phase, not at the slowest.
        is_waiting = len(self.recent) - 1 == self.still <= model.longest_dwell
        oldest = 0 if is_waiting else len(self.recent) - 1
        ages = np.unique(np.linspace(0, oldest, model.parameters.window_points).round().astype(int))
        rates = np.exp(log_paces) / model.period
        errors = self.recent[-1 - ages] - model.at(phases[:, None, None] - np.outer(rates, ages))
        offsets = errors.mean(axis=2)
        misfits = squared_norm(errors - offsets[:, :, None]).mean(axis=2)
        # Over a part of a cycle, a motion has less time to leave its offset.
        share = min(len(self.recent) / model.period, 1.0)
        costs = (
            model.parameters.window_weight * misfits / (share**2 * model.variance + model.noise)
            + squared_norm(offsets - _along(offsets, model.travel)) / (4 * model.variance)
            + 5 * np.log1p((log_paces / model.pace_spread) ** 2 / 4)
        )
        best = np.unravel_index(costs.round(9).argmin(), costs.shape)
        return _Lock(float(phases[best[0]]), float(rates[best[1]]), offsets[best], misfits[best])


def _along(vectors: Array, direction: Array) -> Array:
    """The part of `vectors` (..., d) along `direction` (d,), which may be zero."""
    return np.asarray((vectors @ direction)[..., None] * direction / (direction @ direction or 1))
