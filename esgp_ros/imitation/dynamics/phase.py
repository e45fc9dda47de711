"""Where in each exemplar a motion is: a hidden Markov model over phase and pace."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from esgp_ros.arrays import Array

LOG_PACES = np.linspace(-1.1, 1.1, 7)
PACES = np.exp(LOG_PACES)

# The log pace varies by this beside the demonstrations' durations, and lasts this share of one.
_PACE_SPREAD, _PACE_MEMORY = 0.167, 0.36
# The chance, over a whole motion, of a jump to anywhere. It lets a lost filter find the hand.
_JUMP = 1e-6


@dataclass(frozen=True, eq=False)
class PhaseModel:
    """A belief is (exemplars, paces, phases), and sums to one for each exemplar.

    Attributes:
        phases: the grid, from 0 to 1.
        usual_paces: (paces,) the stationary distribution.
        drift: (paces, paces) how the pace changes in a step.
        shift: the sparse matrix that moves each phase on at its pace.
    """

    phases: Array
    usual_paces: Array
    drift: Array
    shift: sparse.csr_matrix
    jump: float

    @classmethod
    def of(cls, lengths: Array, cells: int, duration: float, log_variance: float) -> "PhaseModel":
        """`lengths` and `duration` are in steps. A phase that reaches 1 stays there."""
        variance = _PACE_SPREAD**2 + log_variance
        usual = np.exp(-(LOG_PACES**2) / (2 * variance))
        count = cells + 1
        targets = np.arange(count) + (cells / lengths[:, None] * PACES)[..., None]
        lower, share = np.divmod(targets.reshape(-1, count), 1)
        pair = np.minimum([lower, lower + 1], cells).astype(int)
        rows = pair + count * np.arange(len(lower))[:, None]
        columns = np.tile(np.arange(lower.size), 2)
        shift = sparse.csr_matrix(
            (np.array([1 - share, share]).ravel(), (rows.ravel(), columns)), (lower.size,) * 2
        )
        drift = _drift(usual, variance / (_PACE_MEMORY * duration))
        return cls(np.arange(count) / cells, usual / usual.sum(), drift, shift, _JUMP / duration)

    def starting_at(self, phases: Array) -> Array:
        """The belief that each exemplar is at its entry of `phases`."""
        nearness = np.maximum(1 - np.abs(self.phases - phases[:, None]) / self.phases[1], 0)
        return np.asarray(nearness[:, None, :] * self.usual_paces[:, None])

    def after(self, belief: Array, log_likelihood: Array) -> tuple[Array, Array]:
        """The belief one step later, and the step's log evidence for each exemplar."""
        joint = self.drift @ (self.shift @ belief.ravel()).reshape(belief.shape)
        peak = log_likelihood.max(axis=(1, 2), keepdims=True)
        joint += self.jump / belief[0].size
        joint *= np.exp(log_likelihood - peak)
        total = joint.sum(axis=(1, 2), keepdims=True)
        return joint * (1 / total), (np.log(total) + peak).ravel()


def _drift(usual: Array, diffusion: float) -> Array:
    """One step of a walk between neighbouring paces that leaves `usual` as it is."""
    ratios = np.sqrt(usual[1:] / usual[:-1])
    rates = np.diag(ratios, -1) + np.diag(1 / ratios, 1)
    rates *= diffusion / (LOG_PACES[1] - LOG_PACES[0]) ** 2
    return np.asarray(linalg.expm(rates - np.diag(rates.sum(axis=0))))
