"""How well each class explains a sequence, one step at a time.

A step is linear in the step before it and cubic in the sequence's progress. Each class has its own
weights and its own Student's t noise, both drawn towards those of all the classes together.
"""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array

_PRIOR_STEPS = 30.0  # The common weights count as this many steps of a class's own.
_COMMON_NOISE = 0.6  # The share of a class's covariance that is the common one.
_LEAST_NOISE = 1e-4
_FREEDOM = 8.0


@dataclass(frozen=True, eq=False)
class ClassDynamics:
    """For sequences whose channels have about unit variance."""

    weights: Array  # (n_classes, n_regressors, n_dims)
    whiteners: Array  # (n_classes, n_dims, n_dims), the inverse of each covariance's lower factor

    @classmethod
    def learn(cls, sequences: list[Array], members: Array) -> "ClassDynamics":
        """`members` (n_sequences, n_classes) says which class each sequence has."""
        steps, regressors = np.vstack(sequences), np.vstack([_regressors(s) for s in sequences])
        common = _ridge(regressors, steps, _LEAST_NOISE)
        weights, covariances = [], []
        for own in members.repeat([len(each) for each in sequences], axis=0).T:
            given, wanted = regressors[own], steps[own]
            weights.append(common + _ridge(given, wanted - given @ common, _PRIOR_STEPS))
            errors = wanted - given @ weights[-1]
            covariances.append(errors.T @ errors / len(errors))
        shared = _COMMON_NOISE * np.mean(covariances, axis=0) + _LEAST_NOISE * np.eye(len(steps.T))
        factors = np.linalg.cholesky((1 - _COMMON_NOISE) * np.array(covariances) + shared)
        return cls(np.array(weights), np.linalg.inv(factors))

    def log_density(self, sequence: Array) -> Array:
        """The mean over the steps (n_classes,), up to a constant that the classes share."""
        errors = sequence - _regressors(sequence) @ self.weights
        squares = np.sum((errors @ self.whiteners.swapaxes(1, 2)) ** 2, axis=2)
        misfit = (_FREEDOM + sequence.shape[1]) / 2 * np.log1p(squares / _FREEDOM).mean(axis=1)
        return np.asarray(np.linalg.slogdet(self.whiteners)[1] - misfit)


def _regressors(sequence: Array) -> Array:
    progress = np.vander(np.linspace(-1, 1, len(sequence)), 4)
    previous = np.vstack([np.zeros_like(sequence[0]), sequence[:-1]])
    return np.column_stack([progress, previous, np.arange(len(sequence)) == 0])


def _ridge(inputs: Array, targets: Array, penalty: float) -> Array:
    return np.linalg.solve(inputs.T @ inputs + penalty * np.eye(len(inputs.T)), inputs.T @ targets)
