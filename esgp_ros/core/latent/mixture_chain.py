"""A Markov chain over the labels and the hyperparameters of two correlated experts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.core.evidence import log_evidence
from esgp_ros.core.kernels import Kernel
from esgp_ros.core.latent import hmc
from esgp_ros.core.latent.assignments import gibbs_sweep
from esgp_ros.core.latent.augmented import MIN_NOISE, augmented
from esgp_ros.errors import EsgpError

# Each hyperparameter's logarithm has a normal prior, for standardised data.
PRIOR_SPREAD = 2.0
PRIOR_NOISE = 0.01  # the median of σ²; that of the amplitude and the length scales is 1


class State(NamedTuple):
    position: Array  # the kernel's parameters, then log(σ² - MIN_NOISE)
    labels: Array  # (n_points,) booleans
    shares: Array  # (n_points,) π, the targets' verdict on each label
    acceptance: float  # the chance of the HMC move that led here
    flips: float  # the share of labels that the sweep changed


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws from p(θ, ℓ | data), under the paper's even prior on every label."""

    kernel: Kernel  # over the inputs and the label; only its kind matters
    inputs: Array
    targets: Array

    def hyperparameters(self, position: Array) -> tuple[Kernel, float]:
        return self.kernel.with_parameters(position[:-1]), MIN_NOISE + float(np.exp(position[-1]))

    def log_density(self, labels: Array, position: Array) -> tuple[float, Array]:
        """log p(θ | ℓ, data) up to a constant, and its gradient."""
        offset = (
            position - np.append(np.zeros(len(position) - 1), np.log(PRIOR_NOISE))
        ) / PRIOR_SPREAD
        nowhere = -np.inf, np.zeros_like(position)
        if np.abs(offset).max() > 10:  # A diverging trajectory, about to overflow.
            return nowhere
        kernel, noise = self.hyperparameters(position)
        try:
            value, slope = log_evidence(kernel, noise, augmented(self.inputs, labels), self.targets)
        except EsgpError:
            return nowhere
        slope[-1] *= 1 - MIN_NOISE / noise
        return value - float(offset @ offset) / 2, slope - offset / PRIOR_SPREAD

    def move(
        self, position: Array, labels: Array, stride: Array, rng: np.random.Generator
    ) -> State:
        """HMC on the hyperparameters, then a Gibbs sweep of the labels."""
        density = partial(self.log_density, labels)
        position, acceptance = hmc.transition(density, position, stride, rng)
        kernel, noise = self.hyperparameters(position)
        sweep = gibbs_sweep(kernel, noise, self.inputs, self.targets, labels, rng)
        return State(position, *sweep, acceptance, float(np.mean(sweep.labels != labels)))

    def chain(
        self, position: Array, labels: Array, warm_up: int, rng: np.random.Generator
    ) -> Iterator[State]:
        """The states after `warm_up` moves, which tune the step."""
        stride = hmc.initial_stride(partial(self.log_density, labels), position, PRIOR_SPREAD / 2)
        for number in count():
            state = self.move(position, labels, stride, rng)
            position, labels = state.position, state.labels
            if number < warm_up:
                stride = hmc.tuned_stride(stride, state.acceptance, number)
            else:
                yield state
