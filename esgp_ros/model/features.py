"""From the points so far to the GP's input ψ = [x; u] (Chatzis and Demiris 2011, eq. 1).

    x ← x + a ⊙ (tanh(W x + W_in u + b) - x), with u = [position; velocity] and leak rates a

The reservoir starts in the state that a hand resting on the first point would leave it in, so
idling changes nothing. It is held through any pause that is longer than the takes' own.

For a response, ψ also has the position at a few set times after the onset; until then, the latest.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.core.latent.latent_map import LatentMap
from esgp_ros.model.alignment import rest_radius
from esgp_ros.model.curves import main_axes
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.takes import Takes

# Inputs are bounded, in sizes and in usual speeds, and so the readout is too.
_BOUND, _MOST_AXES = 6.0, 16
_BIAS, _SETTLING_STEPS = 0.5, 30
_LATENT_LENGTH = 0.5


class EchoState(NamedTuple):
    """What is remembered of one motion or, with a leading axis on each field, of many.

    The hand has been near `spot` for the last `still` (1,) steps. It set off `age` (1,) steps ago,
    and `held` has its earlier positions.
    """

    neurons: Array
    inputs: Array
    position: Array
    spot: Array
    still: Array
    age: Array
    held: Array


@dataclass(frozen=True, eq=False)
class Features:
    """
    Attributes:
        weights, input_weights, bias, leak: (n, n), (u, n), (n,) and (n,).
        holds: (h,) the age at which each entry of `held` stops following the position.
        scales: (n + u + h,) one over the length scale of each entry of ψ.
        axes: (d, few) the principal axes of the takes. Points are given along these.
        speed: the usual length of a step.
        rest_radius, patience: a hand that stays so near for more steps has paused.
        latent_map: one more entry of ψ, which tells regimes apart.
    """

    weights: Array
    input_weights: Array
    bias: Array
    leak: Array
    holds: Array
    scales: Array
    axes: Array
    speed: float
    rest_radius: float
    patience: float
    latent_map: LatentMap | None

    @classmethod
    def random(
        cls,
        takes: Takes,
        arm: Array,
        patience: float,
        latent_map: LatentMap | None,
        parameters: Parameters,
        rng: np.random.Generator,
    ) -> "Features":
        axes = main_axes(takes.shapes, _MOST_AXES)
        count, dims = parameters.neurons, axes.shape[1]
        speed = np.hypot(takes.speed, 3 * np.sqrt(takes.noise.sum()))
        root = np.sqrt(max(count, 1))
        # A gripper snaps shut. Its speed is scaled down, or each closing would look novel.
        peaks = np.abs(np.diff(takes.shapes, axis=1) / takes.intervals[..., None]).max(axis=(0, 1))
        damping = np.where(arm, 1, speed / np.maximum(peaks / 2, speed)) @ axes**2
        gains = np.append(
            np.full(dims, parameters.position_gain), parameters.velocity_gain * damping
        )
        memory = np.geomspace(parameters.shortest_memory, parameters.longest_memory, count)
        ages = np.linspace(0, parameters.latest_hold * takes.duration, parameters.holds + 1)[1:]
        lengths = parameters.state_length * root, parameters.position_length
        scales = 1 / np.repeat(lengths, [count, dims]), damping / parameters.velocity_length
        return cls(
            # By the circular law, this has about the spectral radius that is asked for.
            _single(rng.standard_normal((count, count)) * parameters.spectral_radius / root),
            _single(rng.standard_normal((2 * dims, count)) * gains[:, None]),
            _single(rng.standard_normal(count) * _BIAS),
            _single(1 - np.exp(-1 / (takes.duration * memory))),
            ages.repeat(dims),
            np.concatenate([*scales, np.full(len(ages) * dims, 1 / parameters.hold_length)]),
            axes,
            float(speed),
            rest_radius(takes.noise, parameters),
            patience,
            latent_map,
        )

    def begin(self, point: Array) -> EchoState:
        inputs = self._inputs(point, point)
        drive = inputs @ self.input_weights + self.bias
        neurons = np.tanh(drive)
        for _ in range(_SETTLING_STEPS):
            neurons = np.tanh(neurons @ self.weights + drive)
        zero = np.zeros((*point.shape[:-1], 1))
        return EchoState(neurons, inputs, point, point, zero, zero, inputs[..., self._held_inputs])

    def step(self, echo: EchoState, point: Array) -> EchoState:
        is_still = np.square(point - echo.spot).sum(axis=-1, keepdims=True) <= self.rest_radius**2
        still, inputs = (echo.still + 1) * is_still, self._inputs(point, echo.position)
        drive = echo.neurons @ self.weights + inputs @ self.input_weights + self.bias
        is_awake = still <= self.patience
        change = (np.tanh(drive) - echo.neurons) * self.leak * is_awake
        age, held = echo.age, echo.held
        if len(self.holds):
            age = age + (age >= is_still) * is_awake
            held = np.where(age < self.holds, inputs.take(self._held_inputs, -1), held)
        spot = np.where(is_still, echo.spot, point)
        return EchoState(echo.neurons + change, inputs, point, spot, still, age, held)

    def of(self, echo: EchoState) -> Array:
        """ψ (..., p), in length scales."""
        features: Array = np.concatenate([echo.neurons, echo.inputs, echo.held], -1) * self.scales
        if self.latent_map is None:
            return features
        regime = self.latent_map(np.atleast_2d(echo.position.clip(-_BOUND, _BOUND)) @ self.axes.T)
        return np.concatenate([features, regime.reshape(echo.still.shape) / _LATENT_LENGTH], -1)

    def at_steps(self, paths: Array, steps: Array) -> Array:
        """ψ (k m, p) along `paths` (k, n, d), each at its own row of whole `steps` (k, m)."""
        echo = self.begin(paths[:, 0])
        kept = EchoState(*(np.empty((*steps.shape, *field.shape[1:])) for field in echo))
        for step in range(steps.max() + 1):
            echo = self.step(echo, paths[:, step]) if step else echo
            rows, columns = np.nonzero(steps == step)
            for store, field in zip(kept, echo, strict=True):
                store[rows, columns] = field[rows]
        return self.of(EchoState(*(field.reshape(steps.size, *field.shape[2:]) for field in kept)))

    @cached_property
    def _held_inputs(self) -> Array:
        return np.asarray(np.arange(len(self.holds)) % self.axes.shape[1])

    def _inputs(self, position: Array, before: Array) -> Array:
        inputs = np.concatenate([position, (position - before) / self.speed], axis=-1)
        return _single(np.minimum(np.maximum(inputs, -_BOUND), _BOUND))


def _single(values: Array) -> Array:
    """A reservoir needs few digits, and runs three times as fast on them."""
    return values.astype(np.float32)
