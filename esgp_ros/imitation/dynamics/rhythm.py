"""The model of a motion that repeats: a mean cycle, which may travel, and a phase on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics import smoothing
from esgp_ros.imitation.dynamics.bundle import Bundle, strata
from esgp_ros.imitation.dynamics.curves import at_steps, squared_norm, top_speed, travelled
from esgp_ros.imitation.dynamics.cycles import PHASES, cut_cycles, steady_travel
from esgp_ros.imitation.dynamics.fit import student_density
from esgp_ros.imitation.dynamics.motion import Target
from esgp_ros.imitation.dynamics.smoothing import Hand

# The least spread of a cycle, as a share of its size, and of a log period.
_LEAST_SPREAD, _LEAST_PACE_SPREAD = 0.03, 0.05
# The phase is fitted to so many points of so many cycles, which count as so many observations.
_WINDOW_POINTS, _WINDOW_CYCLES, _WINDOW_WEIGHT = 24, 2.0, 4.0
# A motion is unfamiliar beyond so many spreads and this share of the cycle's size.
_TOLERANCE, _LENIENCE = 4.0, 0.4
_DEFAULT_CYCLES = 2
_INERTIA = 0.05
# A hand at rest stays within this share of a cycle's path, or so many times the noise.
_REST_SHARE, _REST_NOISES = 0.005, 4.0


@dataclass(frozen=True, eq=False)
class Rhythm:
    """
    Attributes:
        cycle: (PHASES + 1, d) the mean cycle. Its last point less its first is how far it travels.
        spread: (d,) how far real cycles are from it.
        period, pace_spread: its steps, and the standard deviation of their logarithm.
        noise, acceleration: the variances of the smoothing model.
        scale: what calibration multiplies the covariance by.
    """

    cycle: Array
    spread: Array
    period: float
    pace_spread: float
    noise: float
    acceleration: float
    seed: int
    scale: float

    @classmethod
    def of(cls, motions: Sequence[Array], seed: int, scale: float) -> "Rhythm":
        noise = smoothing.noise_variance(motions)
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
            smoothing.acceleration_variance(motions, lengths.mean()),
            seed,
            scale,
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
        return top_speed(self.cycle[None], np.array([self.period]))

    @cached_property
    def rest_radius(self) -> float:
        # However noisy the sensor, the cycle itself must not pass for a rest.
        jitter = min(_REST_NOISES * np.sqrt(self.noise * len(self.spread)), self.size / 2)
        return float(max(_REST_SHARE * travelled(self.cycle)[-1], jitter))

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

    def begin(self, point: Array, noise: float) -> "RhythmMotion":
        speed = travelled(self.cycle)[-1] / self.period
        hand = Hand(point, 0 * point, np.diag([max(noise, self.noise), 10 * speed**2]))
        return RhythmMotion(self, point[None], hand, point)


class _Lock(NamedTuple):
    """The phase now, its rate in cycles a step, the mean offset, and the squared misfit left."""

    phase: float
    rate: float
    offset: Array
    misfit: float


@dataclass(frozen=True, eq=False)
class RhythmMotion:
    """`recent` holds no rest. The hand has been near `spot` for the last `still` steps."""

    model: Rhythm
    recent: Array
    filtered: Hand
    spot: Array
    still: int = 0
    finished: bool = False

    @cached_property
    def hand(self) -> Hand:
        """A join takes the path's acceleration as steady, so the cycle's jerk is discounted."""
        points = self.model.at(self._lock.phase + self._lock.rate * np.arange(-1, 3))
        jerk = np.diff(points, 3, axis=0)[0] * (self.still <= self.model.longest_dwell)
        return replace(self.filtered, velocity=self.filtered.velocity - jerk)

    @property
    def elapsed(self) -> int:
        return len(self.recent)

    @property
    def log_density(self) -> float:
        model, lock, dims = self.model, self._lock, len(self.hand.position)
        expected = np.diff(model.at(lock.phase - np.array([lock.rate, 0])), axis=0)[0]
        tolerance = (travelled(model.cycle)[-1] / model.period / 4) ** 2 + 1e-12
        position = student_density(np.array(self.stray**2), model.variance, dims)
        velocity = student_density(squared_norm(self.filtered.velocity - expected), tolerance, dims)
        return float(position + velocity)

    def after(self, point: Array, noise: float, goal: Target | None = None) -> "RhythmMotion":
        model, recent = self.model, self.recent
        hand = self.filtered.after(point, max(noise, model.noise), model.acceleration)
        has_moved = squared_norm(point - self.spot) > model.rest_radius**2
        spot, still = (point, 0) if has_moved else (self.spot, self.still + 1)
        if still <= model.longest_dwell:
            if self.still > model.longest_dwell:
                recent = self.filtered.position[None]
            recent = np.vstack([recent[-int(_WINDOW_CYCLES * model.period) :], point])
        elif self.still == model.longest_dwell:
            recent = recent[: max(len(recent) - self.still, 1)]
        return RhythmMotion(model, recent, hand, spot, still)

    @property
    def is_familiar(self) -> bool:
        model = self.model
        return bool(self.stray <= _TOLERANCE * model.variance**0.5 + _LENIENCE * model.size)

    def bundle(self, goal: Target | None, steps: int | None) -> Bundle:
        model, lock = self.model, self._lock
        period = 1 / lock.rate
        ahead = np.arange(max(steps or 0, round(_DEFAULT_CYCLES * period)) + 1.0)
        deviates = np.append(0, ndtri(strata(model.seed, 1)))
        rates = lock.rate * np.exp(model.pace_spread * deviates)
        paths = model.at(lock.phase + np.outer(rates, ahead))
        offset = self.hand.position - paths[0, 0]
        kept = _along(offset, model.travel)
        paths += kept + np.exp(-ahead / period)[:, None] * (offset - kept)
        rise = 1 - np.exp(-4 * ahead / period)[:, None]
        variance = rise**2 * (model.spread**2 + (offset - kept) ** 2) + 2 * model.noise
        return Bundle(paths, np.sqrt(variance), period, _INERTIA * period, model.scale)

    @property
    def stray(self) -> float:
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
        ages = np.unique(np.linspace(0, oldest, _WINDOW_POINTS).round().astype(int))
        rates = np.exp(log_paces) / model.period
        errors = self.recent[-1 - ages] - model.at(phases[:, None, None] - np.outer(rates, ages))
        offsets = errors.mean(axis=2)
        misfits = squared_norm(errors - offsets[:, :, None]).mean(axis=2)
        # Over a part of a cycle, a motion has less time to leave its offset.
        share = min(len(self.recent) / model.period, 1.0)
        costs = (
            _WINDOW_WEIGHT * misfits / (share**2 * model.variance + model.noise)
            + squared_norm(offsets - _along(offsets, model.travel)) / (4 * model.variance)
            + 5 * np.log1p((log_paces / model.pace_spread) ** 2 / 4)
        )
        best = np.unravel_index(costs.round(9).argmin(), costs.shape)
        return _Lock(float(phases[best[0]]), float(rates[best[1]]), offsets[best], misfits[best])


def _along(vectors: Array, direction: Array) -> Array:
    """The part of `vectors` (..., d) along `direction` (d,), which may be zero."""
    return np.asarray((vectors @ direction)[..., None] * direction / (direction @ direction or 1))
