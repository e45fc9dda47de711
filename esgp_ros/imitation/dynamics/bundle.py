"""A forecast in chart coordinates: a mean path, and sampled rollouts around it."""

from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import at_steps, smoothstep
from esgp_ros.imitation.dynamics.smoothing import Hand

SAMPLES = 64
FEWEST_STEPS = 4
# A channel that never moved still gets a covariance that can be inverted.
_LEAST_VARIANCE = 1e-9
_LEAST_INERTIA = 2.5
_WAVES = np.array([0.25, 0.6, 1.3])


@dataclass(frozen=True, eq=False)
class Bundle:
    """Step 0 is now.

    Attributes:
        paths: (1 + SAMPLES, n + 1, d) the mean, then the rollouts.
        spread: (n + 1, d) the standard deviation of a rollout's own wander, not in `paths`.
        duration: the steps that a whole motion, or one cycle, takes.
        inertia: the steps over which the hand's present velocity gives way to the path's.
        scale: what calibration multiplies the covariance by.
    """

    paths: Array
    spread: Array
    duration: float
    inertia: float
    scale: float = 1.0

    @property
    def length(self) -> int:
        return len(self.spread) - 1

    @property
    def mean(self) -> Array:
        return np.asarray(self.paths[0])

    def at(self, steps: Array) -> "Bundle":
        """Read at other, fractional `steps`. Past the end, it stays there."""
        return replace(self, paths=at_steps(self.paths, steps), spread=at_steps(self.spread, steps))

    def joined(self, hand: Hand) -> "Bundle":
        """Bent to leave the hand at its velocity. The ends stay."""
        steps = np.arange(self.length + 1.0)
        share = steps / self.length
        paths = self.paths + (1 - smoothstep(share))[:, None] * (hand.position - self.paths[:, :1])
        bump = steps * np.exp(-steps / max(self.inertia, _LEAST_INERTIA)) * (1 - share**2) ** 2
        # The hand's velocity is that of the step before, so the path's is carried back to meet it.
        first, second = paths[:, 1:2] - paths[:, :1], paths[:, 2:3] - paths[:, 1:2]
        kinks = hand.velocity - (2 * first - second)
        return replace(self, paths=paths + bump[:, None] * kinks)

    def covariance(self) -> Array:
        """(n + 1, d, d) the rollouts' second moment about the mean, their wander included."""
        deviations = (self.paths[1:] - self.paths[0]).transpose(1, 0, 2)
        moment = deviations.transpose(0, 2, 1) @ deviations / SAMPLES
        wander = (self.spread**2 + _LEAST_VARIANCE)[..., None] * np.eye(self.spread.shape[1])
        return np.asarray(self.scale * (moment + wander))

    def samples(self, seed: int) -> Array:
        """(SAMPLES, n + 1, d) the rollouts, each with a smooth wander of its own."""
        angles = 2 * np.pi * np.outer(np.arange(self.length + 1) / self.duration, _WAVES)
        waves = np.hstack([np.cos(angles), np.sin(angles)]) / len(_WAVES) ** 0.5
        shape = (SAMPLES, waves.shape[1], self.spread.shape[1])
        wander = waves @ np.random.default_rng(seed).standard_normal(shape)
        return np.asarray(self.paths[1:] + self.spread * wander)


def strata(seed: int, stream: int) -> Array:
    """(SAMPLES,) evenly spread over 0 to 1, in a random order. Each `stream` is independent."""
    order = np.random.default_rng([seed, stream]).permutation(SAMPLES)
    return np.asarray((order + 0.5) / SAMPLES)
