"""Our model of walking: an ESGP that runs the gait cycle, fitted to each walker's pace and posture.

One ESGP on all the joint angles learns the four walkers by heart, and a fifth is then far from all
its data. So the closed loop sees only the few directions in which every walker swings, at a common
pace. A second ESGP turns those into poses, outside the loop, where its errors cannot add up.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.forecasters import SequenceForecaster
from esgp_ros.core.esgp import ESGP, FittedESGP
from esgp_ros.core.regression import GaussianProcess

_MODEL = ESGP(
    spectral_radius=0.5,
    retention=0.5,
    input_scaling=0.3,
    washout=3,
    standardize=False,
    readout=GaussianProcess(evidence_points=150, iterations=15),
)
# Each walk is learned several times, shifted and shaken, which makes the cycle attract.
_COPIES, _SHIFT, _SHAKE = 3, 0.2, 0.06


@dataclass(frozen=True)
class Gait:
    """A pose's first three channels are the root's step, with y up."""

    centre_step: Array  # (3,) the mean that was taken from those channels
    dimensions: int
    cadence_power: float  # steps a second grow as this power of the speed

    def __call__(self, walks: list[Array], seed: int) -> "FittedGait":
        speed = float(np.mean([self.speed(walk) for walk in walks]))
        paced = [_resampled(walk, self.stride(walk, speed)) for walk in walks]
        swings = [walk - walk.mean(axis=0) for walk in paced]
        _, sizes, directions = np.linalg.svd(np.vstack(swings), full_matrices=False)
        axes = directions[: self.dimensions].T * np.sqrt(sum(map(len, swings))) / sizes[0]

        rng = np.random.default_rng(seed)
        cycles = [swing @ axes for swing in swings] * _COPIES
        inputs = [
            rng.normal(cycle[:-1] + rng.normal(0, _SHIFT, self.dimensions), _SHAKE)
            for cycle in cycles
        ]
        model = replace(_MODEL, seed=seed)
        return FittedGait(
            self,
            speed,
            np.vstack(walks).mean(axis=0),
            axes,
            model.fit(inputs, [cycle[1:] for cycle in cycles]),
            model.fit(inputs, [swing[:-1] for swing in swings] * _COPIES),
        )

    def speed(self, walk: Array) -> float:
        return float(np.linalg.norm((walk[:, :3].mean(axis=0) + self.centre_step)[[0, 2]]))

    def stride(self, walk: Array, common_speed: float) -> float:
        """How many frames of `walk` pass in one step at the common pace."""
        return float((common_speed / self.speed(walk)) ** self.cadence_power)


@dataclass(frozen=True, eq=False)
class FittedGait(SequenceForecaster):
    settings: Gait
    speed: float
    posture: Array  # (n_channels,) the mean pose
    axes: Array  # (n_channels, dimensions)
    cycle: FittedESGP
    poses: FittedESGP

    def means(self, prefixes: list[Array], steps: int) -> Array:
        def run(seen: Array, count: int) -> Array:
            return self.cycle.generate([seen], count).mean

        return np.concatenate([self._continued(prefix, steps, run) for prefix in prefixes])

    def samples(self, prefix: Array, steps: int, count: int) -> Array:
        return self._continued(prefix, steps, lambda seen, n: self.cycle.sample(seen, n, count))

    def _continued(self, prefix: Array, steps: int, run: Callable[[Array, int], Array]) -> Array:
        stride = self.settings.stride(prefix, self.speed)
        paced = _resampled(prefix[::-1], stride)[::-1]
        seen = (paced - self.posture) @ self.axes
        times = len(seen) - 1 + np.arange(1, steps + 1) / stride
        walks = []
        for rest in run(seen, int(steps / stride) + 1):
            swing = self.poses.predict(np.vstack([seen, rest])).mean
            own_posture = np.mean((paced - swing[: len(seen)])[_MODEL.washout :], axis=0)
            walks.append(own_posture + CubicSpline(np.arange(len(swing)), swing)(times))
        return np.array(walks)


def _resampled(walk: Array, stride: float) -> Array:
    return np.asarray(CubicSpline(np.arange(len(walk)), walk)(np.arange(0, len(walk) - 1, stride)))
