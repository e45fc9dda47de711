"""From a rough split to a smooth border: the labels and a gate are learned from each other."""

from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.core.evidence import Hyperparameters
from esgp_ros.core.kernels import Kernel, Matern52
from esgp_ros.core.latent.assignments import Sweep, gibbs_sweep
from esgp_ros.core.latent.augmented import Kinds, augmented, best_kind, refit
from esgp_ros.core.latent.gating import Gate
from esgp_ros.core.latent.projected import Projected
from esgp_ros.core.latent.regimes import Partition

ROUNDS = 10
CHOOSING_ROUND = 6  # Before the labels have settled, the jump would call for a rough kernel.
# With more inputs, a full projection has more entries than a few hundred labels can settle.
MAX_PROJECTED_DIMS = 8
MAX_PRIOR_ODDS = 8.0  # So that a point's target can always overrule the gate.


class Border(NamedTuple):
    labels: Array  # (n_points,) booleans
    fit: Hyperparameters  # of a kernel over the inputs and the label
    gate: Gate

    @property
    def metric(self) -> tuple[float, Array]:
        """The amplitude a and projection A with which the gate's kernel is a² Matérn(x A, x' A)."""
        kernel, matrix = self.gate.kernel, np.eye(self.gate.inputs.shape[1])
        if isinstance(kernel, Projected):
            matrix = kernel.matrix
            kernel = kernel.base
        amplitude, *length_scales = np.exp(kernel.parameters)
        return float(amplitude), matrix / length_scales


def trace_border(
    split: Partition, kinds: Kinds, inputs: Array, targets: Array, rng: np.random.Generator
) -> Border:
    """Let the gate be the labels' prior, and the targets' verdict on each label teach the gate."""
    labels, fit, _ = split
    gate = Gate.condition(_gate_kernel(inputs.shape[1]), inputs, 0.02 + 0.96 * labels, sweeps=5)
    for number in range(ROUNDS):
        labels, shares = _relabel(Border(labels, fit, gate), targets, rng)
        gate = gate.improved(shares)
        if number % 2:
            fit = refit(fit.kernel, fit.noise, augmented(inputs, labels), targets, iterations=5)
        if number == CHOOSING_ROUND:
            fit = best_kind(fit, kinds, augmented(inputs, labels), targets)
    return Border(labels, fit, gate)


def _relabel(border: Border, targets: Array, rng: np.random.Generator) -> Sweep:
    labels, (kernel, noise, _), gate = border
    odds = np.clip(gate.left_out_odds(), -MAX_PRIOR_ODDS, MAX_PRIOR_ODDS)
    return gibbs_sweep(
        kernel, noise, gate.inputs, targets, labels, rng, lambda index, _: float(odds[index])
    )


def _gate_kernel(n_dims: int) -> Kernel:
    """A large amplitude and long length scales: a sharp border that bends little."""
    kernel = Matern52(30.0, np.full(n_dims, max(3.0, np.sqrt(2 * n_dims))))
    return Projected(kernel, np.eye(n_dims)) if n_dims <= MAX_PROJECTED_DIMS else kernel
