"""The leaky reservoir (Chatzis and Demiris 2011, eq. 1).

x(t+1) = (1-γ) tanh(W x(t) + W_in u(t+1) + W_out y(t) + b) + γ x(t)
"""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.settings import Settings, setting

MAX_NEURONS = 5000  # The spectral radius costs a dense eigendecomposition.


@dataclass(frozen=True)
class ReservoirSettings(Settings):
    neurons: int = setting(100, "size of the reservoir", minimum=1, maximum=MAX_NEURONS)
    spectral_radius: float = setting(0.9, "largest absolute eigenvalue of W", minimum=0.0)
    connectivity: float = setting(0.1, "share of W that is not zero", above=0.0, maximum=1.0)
    retention: float = setting(
        0.0, "γ, the share of its state that a neuron keeps", minimum=0.0, maximum=1.0
    )
    input_scaling: float = setting(1.0, "standard deviation of the input weights", minimum=0.0)
    feedback_scaling: float = setting(
        0.0, "the same for the output's feedback; 0 is none", minimum=0.0
    )
    bias_scaling: float = setting(0.0, "the same for the neurons' biases", minimum=0.0)


@dataclass(frozen=True, eq=False)
class Reservoir:
    """A fixed recurrent network. It holds no state: that is passed in and handed back."""

    weights: Array  # (n_neurons, n_neurons)
    input_weights: Array  # (n_neurons, n_inputs)
    feedback_weights: Array  # (n_neurons, n_outputs)
    bias: Array  # (n_neurons,)
    retention: float

    @classmethod
    def random(
        cls, settings: ReservoirSettings, n_inputs: int, n_outputs: int = 0, *, seed: int
    ) -> "Reservoir":
        """Draw Gaussian weights, each matrix from its own stream so that none shifts another."""
        recurrent, inputs, feedback, bias = map(
            np.random.default_rng, np.random.SeedSequence(seed).spawn(4)
        )
        size = settings.neurons
        return cls(
            _recurrent_weights(settings, recurrent),
            settings.input_scaling * inputs.standard_normal((size, n_inputs)),
            settings.feedback_scaling * feedback.standard_normal((size, n_outputs)),
            settings.bias_scaling * bias.standard_normal(size),
            settings.retention,
        )

    @property
    def neurons(self) -> int:
        return len(self.bias)

    def step(self, state: Array, inputs: Array, feedback: Array | None = None) -> Array:
        """The next state (..., n_neurons), from the new input and the previous output."""
        drive = state @ self.weights.T + inputs @ self.input_weights.T + self.bias
        if feedback is not None:
            drive = drive + feedback @ self.feedback_weights.T
        following: Array = (1 - self.retention) * np.tanh(drive) + self.retention * state
        return following

    def run(self, inputs: Array, feedback: Array | None = None) -> Array:
        """The state after each of `inputs` (n_steps, ..., n_inputs), from a state of zero."""
        states = np.empty((*inputs.shape[:-1], self.neurons))
        current = np.zeros(states.shape[1:])
        for index, point in enumerate(inputs):
            current = self.step(current, point, None if feedback is None else feedback[index])
            states[index] = current
        return states


def _recurrent_weights(settings: ReservoirSettings, rng: np.random.Generator) -> Array:
    size = settings.neurons
    linked = rng.random((size, size)) < settings.connectivity
    # A small sparse graph often has no cycle, and then no scale gives it a spectral radius.
    while not _has_cycle(linked):
        linked[rng.integers(size), rng.integers(size)] = True
    weights = linked * rng.standard_normal((size, size))
    scaled: Array = weights * settings.spectral_radius / np.abs(np.linalg.eigvals(weights)).max()
    return scaled


def _has_cycle(linked: Array) -> bool:
    """Strip the neurons that nothing feeds; whatever cannot be stripped is fed by a cycle."""
    while not (fed := linked.any(axis=1)).all():
        linked = linked[np.ix_(fed, fed)]
    return bool(linked.size)
