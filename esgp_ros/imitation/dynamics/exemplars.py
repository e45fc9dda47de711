"""The demonstrations, cleaned and tabulated, as the prior uses them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics import smoothing
from esgp_ros.imitation.dynamics.curves import (
    at_phases,
    limited,
    smoothstep,
    squared_norm,
    travelled,
)
from esgp_ros.imitation.dynamics.phase import PhaseModel
from esgp_ros.imitation.dynamics.variation import STATIONS, Variation

# Table entries for each cell of the phase filter.
_FINENESS = 4
_FEWEST_CELLS, _MOST_CELLS = 64, 256
# Progress is mostly distance, but a little time, so that it moves on through a dwell.
_TIME_SHARE = 0.15
# A hand at rest stays this near, or within so many times the noise.
_REST_RADIUS, _REST_NOISES = 0.01, 3.0
# A start is like the demonstrated ones within so many spreads, and this much more.
_START_SPREADS, _START_LENIENCE = 3.0, 0.3


def rest_radius(noise: float, dims: int) -> float:
    return max(_REST_RADIUS, _REST_NOISES * float(np.sqrt(noise * dims)))


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Each demonstration against its phase: its own time, from 0 to 1.

    Attributes:
        paths: (k, n, d) the positions.
        progress: (k, n) how much of the motion is done, from 0 to 1.
        lengths: (k,) the steps from the first point to the last.
        onsets: (k,) the steps for which the hand rested first.
        noise, acceleration: the variances of the smoothing model.
    """

    paths: Array
    progress: Array
    lengths: Array
    onsets: Array
    noise: float
    acceleration: float

    @classmethod
    def of(cls, motions: Sequence[Array]) -> "Exemplars":
        noise = smoothing.noise_variance(motions)
        acceleration = smoothing.acceleration_variance(motions)
        lengths = np.array([len(motion) - 1.0 for motion in motions])
        cells = int(np.clip(np.median(lengths) / 2, _FEWEST_CELLS, _MOST_CELLS))
        phases = np.linspace(0, 1, _FINENESS * cells + 1)
        clean = [smoothing.smoothed(motion, noise / acceleration) for motion in motions]
        paths = np.array([CubicSpline(np.linspace(0, 1, len(m)), m)(phases) for m in clean])
        distance = (1 - _TIME_SHARE) * travelled(paths) + 1e-9 * phases
        progress = distance + _TIME_SHARE / (1 - _TIME_SHARE) * distance[:, -1:] * phases
        radius = rest_radius(noise, paths.shape[2])
        moved = [squared_norm(motion[1:] - motion[0]) > radius**2 for motion in motions]
        onsets = np.array([float(steps.argmax()) for steps in moved])
        return cls(paths, progress / progress[:, -1:], lengths, onsets, noise, acceleration)

    def __len__(self) -> int:
        return len(self.paths)

    def only(self, kept: Array) -> "Exemplars":
        tables = (self.paths, self.progress, self.lengths, self.onsets)
        paths, progress, lengths, onsets = (table[kept] for table in tables)
        return Exemplars(paths, progress, lengths, onsets, self.noise, self.acceleration)

    @cached_property
    def aligned(self) -> Array:
        """(k, stations, d) the positions at equal progress."""
        own = np.linspace(0, 1, self.paths.shape[1])
        phases = np.array([np.interp(STATIONS, progress, own) for progress in self.progress])
        return at_phases(self.paths, np.arange(len(self)), phases)

    @cached_property
    def variation(self) -> Variation:
        return Variation.among(self.aligned)

    @cached_property
    def durations(self) -> Array:
        """(k,) the steps from the onset to the end."""
        return np.asarray(self.lengths - self.onsets)

    @cached_property
    def duration(self) -> float:
        return float(np.exp(np.log(self.durations).mean()))

    @cached_property
    def duration_variance(self) -> float:
        """That of the logarithm."""
        return float(np.log(self.durations).var())

    @cached_property
    def speed(self) -> float:
        """The mean distance covered in a step."""
        return float(travelled(self.paths)[:, -1].mean() / self.duration) + 1e-6

    @cached_property
    def start_gap(self) -> float:
        """Within this distance, most demonstrations have another's start."""
        starts = self.paths[:, 0]
        squares = np.sort(squared_norm(starts[:, None] - starts), axis=1)
        return float(np.sqrt(np.quantile(squares[:, min(1, len(self) - 1)], 0.8)))

    @cached_property
    def phase_model(self) -> PhaseModel:
        cells = (self.paths.shape[1] - 1) // _FINENESS
        return PhaseModel.of(self.lengths, cells, self.duration, self.duration_variance)

    @cached_property
    def cell_spread(self) -> Array:
        """(k, cells + 1) the demonstrations' spread at each point of the phase filter's grid."""
        return self.variation.spread_at(self.progress[:, ::_FINENESS])

    def started_at(self, start: Array) -> Array:
        """`paths`, each bent to begin at `start` (d,) as the demonstrations suggest."""
        offsets = start - self.paths[:, :1]
        # Only a start like those that were demonstrated may move the end.
        excess = offsets - limited(
            offsets, _START_SPREADS * self.variation.spread[0] + _START_LENIENCE
        )
        undone = self._start_carry[:, -1:] * smoothstep(self.progress)[..., None]
        return np.asarray(self.paths + self._start_carry * offsets - undone * excess)

    @cached_property
    def _start_carry(self) -> Array:
        return self.variation.carried(np.zeros(len(self)), self.progress)[..., None]
