"""Two ways to tell classes of sequences apart with an ESGP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import interp1d

from esgp_ros.arrays import Array
from esgp_ros.core.class_dynamics import ClassDynamics
from esgp_ros.core.esgp import ESGP
from esgp_ros.core.gp import Prediction
from esgp_ros.core.regression import GaussianProcess, Regressor, Scaler
from esgp_ros.core.reservoir import Reservoir, ReservoirSettings
from esgp_ros.core.sequences import as_sequence
from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings, setting

# Of the channels' variance. It keeps a direction in which no class varies from being blown up.
_LEAST_SCATTER = 1e-3


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    classes: Array  # (n_classes,) the labels, sorted
    n_dims: int
    least_steps: int
    _score: Callable[[list[Array]], Array] = field(repr=False)

    def scores(self, sequences: Sequence[ArrayLike]) -> Array:
        """(n_sequences, n_classes), in which the highest wins. They are not probabilities."""
        return self._score(_checked(sequences, self.least_steps, self.n_dims))

    def predict(self, sequences: Sequence[ArrayLike]) -> Array:
        """The label of each sequence."""
        labels: Array = self.classes[self.scores(sequences).argmax(axis=1)]
        return labels


@dataclass(frozen=True)
class DivergenceClassifier(Settings):
    """The paper's rule (eq. 42): one ESGP a class, and one more for the sequence in question.

    The class wins whose predictions of that sequence diverge least from the sequence's own.
    """

    model: ESGP = setting(ESGP(neurons=5), "learns each class and each sequence")  # noqa: RUF009

    def fit(self, sequences: Sequence[ArrayLike], labels: ArrayLike) -> FittedClassifier:
        least_steps = self.model.washout + 3
        known = _checked(sequences, least_steps)
        classes, members = _classes(labels, len(known))
        # All the models must share the reservoir, and so the scale of its input.
        scaled = Scaler.of(np.concatenate(known)).apply if self.model.standardize else np.asarray
        model = replace(self.model, standardize=False)
        experts = [
            model.fit([scaled(known[index]) for index in np.flatnonzero(own)]) for own in members.T
        ]

        def divergences(sequence: Array) -> list[float]:
            own, *theirs = (
                each.predict(sequence[:-1], sequence[1:])
                for each in [model.fit(sequence), *experts]
            )
            return [divergence(own, other)[model.washout :].sum() for other in theirs]

        def score(batch: list[Array]) -> Array:
            return -np.array([divergences(scaled(sequence)) for sequence in batch])

        return FittedClassifier(classes, known[0].shape[1], least_steps, score)


@dataclass(frozen=True)
class StateClassifier(ReservoirSettings):
    """One ESGP output a class, read from ψ at evenly spaced moments of the whole sequence.

    That learns what sets the classes apart. Each class's density of the steps, which is what it is
    like, is added to its output, since the two err on different sequences.
    """

    spectral_radius: float = setting(0.5, "largest absolute eigenvalue of W", minimum=0.0)
    retention: float = setting(0.5, "γ, the share that a neuron keeps", minimum=0.0, maximum=1.0)
    input_scaling: float = setting(0.15, "standard deviation of the input weights", minimum=0.0)
    bias_scaling: float = setting(0.5, "the same for the neurons' biases", minimum=0.0)
    moments: int = setting(8, "how many moments of a sequence are read", minimum=2)
    whitening: float = setting(
        0.5, "how far to shrink what varies within a class; 0 is not", minimum=0.0, maximum=1.0
    )
    duration_weight: float = setting(
        2.0, "how much the logarithm of a sequence's length counts; 0 ignores it", minimum=0.0
    )
    dynamics_weight: float = setting(
        0.2, "how much a class's log density of one step counts; 0 ignores it", minimum=0.0
    )
    seed: int = setting(0, "draws the reservoir", minimum=0)
    readout: Regressor = setting(GaussianProcess(), "the regressor on ψ")  # noqa: RUF009

    def fit(self, sequences: Sequence[ArrayLike], labels: ArrayLike) -> FittedClassifier:
        known = _checked(sequences, 2)
        classes, members = _classes(labels, len(known))
        scaler = Scaler.of(np.concatenate(known))
        outlines = np.array([self._at_moments(scaler.apply(each)) for each in known])
        whitener = self._whitener(outlines, members)
        reservoir = Reservoir.random(self, len(whitener), seed=self.seed)

        def describe(sequence: Array) -> Array:
            inputs = scaler.apply(sequence) @ whitener
            # Reading at evenly spaced moments hides how long a sequence took.
            duration = np.full((len(inputs), 1), self.duration_weight * np.log(len(inputs)))
            return self._at_moments(np.hstack([reservoir.run(inputs), inputs, duration])).ravel()

        readout = self.readout.fit(np.array(list(map(describe, known))), members.astype(float))
        dynamics = ClassDynamics.learn(list(map(scaler.apply, known)), members)

        def score(batch: list[Array]) -> Array:
            votes = readout.predict(np.array(list(map(describe, batch)))).mean
            densities = np.array([dynamics.log_density(scaler.apply(each)) for each in batch])
            return np.asarray(votes + self.dynamics_weight * densities)

        return FittedClassifier(classes, len(whitener), 2, score)

    def _at_moments(self, values: Array) -> Array:
        moments = np.linspace(0, len(values) - 1, self.moments)
        return np.asarray(interp1d(np.arange(len(values)), values, axis=0)(moments))

    def _whitener(self, outlines: Array, members: Array) -> Array:
        """A power of the scatter within classes, scaled to keep the channels' mean variance."""
        n_dims = outlines.shape[-1]
        within = np.concatenate([outlines[own] - outlines[own].mean(axis=0) for own in members.T])
        within = within.reshape(-1, n_dims)
        scatter, axes = np.linalg.eigh(within.T @ within / len(within))
        whitener: Array = (axes * (scatter + _LEAST_SCATTER) ** (-self.whitening / 2)) @ axes.T
        return whitener / (float(np.std(outlines @ whitener)) or 1.0)


def divergence(first: Prediction, second: Prediction) -> Array:
    """KL(first ‖ second) of each pair of Gaussians, in nats."""
    ratio = first.variance / second.variance
    nats: Array = (
        ratio - np.log(ratio) - 1 + (first.mean - second.mean) ** 2 / second.variance
    ) / 2
    return nats


def _checked(
    sequences: Sequence[ArrayLike], least_steps: int, n_dims: int | None = None
) -> list[Array]:
    if isinstance(sequences, np.ndarray) and sequences.ndim < 3:
        raise EsgpError("give a list of sequences; put a single one in a list")
    checked = []
    for index, each in enumerate(sequences):
        checked.append(as_sequence(each, f"sequence {index}", n_dims))
        steps, n_dims = checked[-1].shape
        if steps < least_steps:
            raise EsgpError(f"sequence {index} has {steps} steps; it needs at least {least_steps}")
    if not checked:
        raise EsgpError("the list of sequences is empty")
    return checked


def _classes(labels: ArrayLike, count: int) -> tuple[Array, Array]:
    """The distinct labels, and whether each sequence has each (n_sequences, n_classes)."""
    if np.shape(labels) != (count,):
        raise EsgpError(f"there are {count} sequences, but labels has shape {np.shape(labels)}")
    classes, indices = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise EsgpError("every sequence has the same label; at least two classes are needed")
    return classes, indices[:, None] == np.arange(len(classes))
