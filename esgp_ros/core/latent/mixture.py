"""`MixtureGP`: regression with a discrete latent input, as a mixture of two correlated experts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import evenly_spaced
from esgp_ros.core.gp import Prediction
from esgp_ros.core.latent.augmented import AugmentedSettings, Problem, Units, mix
from esgp_ros.core.latent.border import trace_border
from esgp_ros.core.latent.experts import Experts
from esgp_ros.core.latent.gating import Gate
from esgp_ros.core.latent.hmc import split_r_hat
from esgp_ros.core.latent.mixture_chain import Sampler, State
from esgp_ros.core.latent.regimes import find_splits
from esgp_ros.settings import setting

KEPT_DRAWS = 4  # From each chain, to predict with. Each holds a Cholesky factor.


@dataclass(frozen=True)
class ChainDiagnostics:
    """How the chains went after their warm-up."""

    hmc_acceptance: float  # the mean chance of a move of the hyperparameters
    flip_rate: float  # the share of labels that a Gibbs sweep changes
    r_hat: float  # the largest split R̂ of a hyperparameter: near 1 when the chains agree

    @classmethod
    def of(cls, chains: list[list[State]]) -> "ChainDiagnostics":
        states = [state for chain in chains for state in chain]
        positions = np.array([[state.position for state in chain] for chain in chains])
        return cls(
            float(np.mean([state.acceptance for state in states])),
            float(np.mean([state.flips for state in states])),
            float(split_r_hat(positions).max()),
        )


@dataclass(frozen=True, eq=False)
class FittedMixtureGP:
    draws: tuple[Experts, ...]
    diagnostics: ChainDiagnostics
    units: Units

    def predict(self, X: ArrayLike) -> Prediction:
        """The mean and variance over the draws and both experts (eq. 2)."""
        points = self.units.standardized(X)
        predictions = [draw.predict(points) for draw in self.draws]
        return self.units.restored(mix(predictions, np.ones(len(predictions))))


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
        return FittedMixtureGP(tuple(draws), ChainDiagnostics.of(chains), problem.units)


def _draws(
    chain: list[State], sampler: Sampler, gate: Gate, problem: Problem, rng: np.random.Generator
) -> Iterator[Experts]:
    for index in evenly_spaced(len(chain), KEPT_DRAWS):
        state = chain[index]
        gate = gate.improved(state.shares)
        kernel, noise = sampler.hyperparameters(state.position)
        yield Experts.of(problem, kernel, noise, state.labels, gate, rng)
