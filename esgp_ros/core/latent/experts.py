"""Two correlated experts and the gate that picks between them, for given labels."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from esgp_ros.arrays import Array
from esgp_ros.core.gp import Posterior, Prediction
from esgp_ros.core.kernels import Kernel
from esgp_ros.core.latent.augmented import Problem, augmented, mix
from esgp_ros.core.latent.gating import Gate


@dataclass(frozen=True, eq=False)
class Experts:
    """All on standardised data."""

    posterior: Posterior  # on the inputs and the label
    gate: Gate

    @classmethod
    def of(
        cls,
        problem: Problem,
        kernel: Kernel,
        noise: float,
        labels: Array,
        gate: Gate,
        rng: np.random.Generator,
    ) -> "Experts":
        """`labels` are those of the problem's subset."""
        labels = _all_labels(problem, kernel, noise, labels, gate, rng)
        return cls(problem.condition(kernel, noise, labels), gate)

    def predict(self, points: Array) -> Prediction:
        share = self.gate(points)
        predictions = [self.posterior.predict(augmented(points, label)) for label in (0, 1)]
        return mix(predictions, np.array([1 - share, share]))


def _all_labels(
    problem: Problem,
    kernel: Kernel,
    noise: float,
    known: Array,
    gate: Gate,
    rng: np.random.Generator,
) -> Array:
    """The `known` labels of the subset, and for any others a draw given those."""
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
