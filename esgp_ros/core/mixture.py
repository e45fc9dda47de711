"""`MixtureGP`: regression with a discrete latent input, as a mixture of two correlated experts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from esgp_ros.arrays import Array
from esgp_ros.core.augmented import AugmentedSettings, Problem, Units, augmented, mix
from esgp_ros.core.border import trace_border
from esgp_ros.core.gating import Gate
from esgp_ros.core.gp import Posterior, Prediction
from esgp_ros.core.hmc import split_r_hat
from esgp_ros.core.kernels import Kernel
from esgp_ros.core.mixture_chain import Sampler, State
from esgp_ros.core.regimes import find_splits
from esgp_ros.core.regression import evenly_spaced
from esgp_ros.settings import setting

KEPT_DRAWS = 4  # From each chain, to predict with. Each holds a Cholesky factor.


@dataclass(frozen=True)
class Diagnostics:
    """How the chains went after their warm-up."""

    hmc_acceptance: float  # the mean chance of a move of the hyperparameters
    flip_rate: float  # the share of labels that a Gibbs sweep changes
    r_hat: float  # the largest split R̂ of a hyperparameter: near 1 when the chains agree

    @classmethod
    def of(cls, chains: list[list[State]]) -> "Diagnostics":
        states = [state for chain in chains for state in chain]
        positions = np.array([[state.position for state in chain] for chain in chains])
        return cls(
            float(np.mean([state.acceptance for state in states])),
            float(np.mean([state.flips for state in states])),
            float(split_r_hat(positions).max()),
        )


@dataclass(frozen=True, eq=False)
class Draw:
    """One draw of the hyperparameters and labels, on standardised data."""

    experts: Posterior  # on the inputs and the label
    gate: Gate


@dataclass(frozen=True, eq=False)
class FittedMixtureGP:
    draws: tuple[Draw, ...]
    diagnostics: Diagnostics
    units: Units

    def predict(self, X: ArrayLike) -> Prediction:
        """The mean and variance over the draws and both experts (eq. 2)."""
        points = self.units.standardized(X)
        predictions, weights = [], []
        for draw in self.draws:
            share = draw.gate(points)
            predictions += [draw.experts.predict(augmented(points, label)) for label in (0, 1)]
            weights += [1 - share, share]
        return self.units.restored(mix(predictions, np.array(weights)))


@dataclass(frozen=True)
class MixtureGP(AugmentedSettings):
    """Two GP experts whose correlation is learned, and a classifier that picks between them."""

    chains: int = setting(2, "Markov chains", minimum=1)
    warm_up: int = setting(10, "first moves of each chain, which tune its step", minimum=0)
    moves: int = setting(24, "further moves of each chain", minimum=4)

    def fit(self, X: ArrayLike, y: ArrayLike) -> FittedMixtureGP:
        """Learn `y` (n_points,) or (n_points, n_outputs) from `X` (n_points, n_dims)."""
        problem = Problem.of(X, y, self.evidence_points)
        inputs, targets = problem.subset
        rng = np.random.default_rng(self.seed)
        split = find_splits(problem.fit_stationary(self.kinds[0]), inputs, targets, rng)[0]
        labels, (kernel, noise, _), gate = trace_border(split, self.kinds, inputs, targets, rng)

        sampler = Sampler(kernel, inputs, targets)
        start = np.append(kernel.parameters, np.log(noise))
        chains = [
            list(islice(sampler.chain(start, labels, self.warm_up, rng), self.moves))
            for _ in range(self.chains)
        ]
        draws = [draw for chain in chains for draw in _draws(chain, sampler, gate, problem, rng)]
        return FittedMixtureGP(tuple(draws), Diagnostics.of(chains), problem.units)


def _draws(
    chain: list[State], sampler: Sampler, gate: Gate, problem: Problem, rng: np.random.Generator
) -> Iterator[Draw]:
    for index in evenly_spaced(len(chain), KEPT_DRAWS):
        state = chain[index]
        gate = gate.improved(state.shares)
        kernel, noise = sampler.hyperparameters(state.position)
        labels = _all_labels(problem, kernel, noise, state.labels, gate, rng)
        yield Draw(problem.condition(kernel, noise, labels), gate)


def _all_labels(
    problem: Problem,
    kernel: Kernel,
    noise: float,
    known: Array,
    gate: Gate,
    rng: np.random.Generator,
) -> Array:
    """The `known` labels of the chain's points, and for any others a draw given those."""
    if len(known) == len(problem.inputs):
        return known
    inputs, targets = problem.subset
    experts = Posterior.condition(kernel, noise, augmented(inputs, known), targets)

    def misfit(label: int) -> Array:
        prediction = experts.predict(augmented(problem.inputs, label))
        errors = (problem.targets - prediction.mean) ** 2 / prediction.variance
        return np.asarray((errors + np.log(prediction.variance)).sum(axis=1) / 2)

    prior = special.logit(np.clip(gate(problem.inputs), 1e-3, 1 - 1e-3))
    labels: Array = prior + misfit(0) - misfit(1) > rng.logistic(size=len(prior))
    labels[problem.chosen] = known
    return labels
