"""The Echo State Gaussian Process (Chatzis and Demiris 2011): a GP on ψ = [state; input]."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.core.gp import Prediction
from esgp_ros.core.regression import FittedGP, FittedRegressor, GaussianProcess, Regressor, Scaler
from esgp_ros.core.reservoir import Reservoir, ReservoirSettings
from esgp_ros.core.sequences import Sequences, as_sequence, is_several, read_sequences
from esgp_ros.errors import EsgpError
from esgp_ros.settings import setting

_RUNAWAY = 1e100  # Squares of anything larger soon overflow.


@dataclass(frozen=True)
class ESGP(ReservoirSettings):
    """A model of sequences. `fit` returns the learned model; these settings never change."""

    washout: int = setting(0, "first steps of each sequence that are not learned from", minimum=0)
    increments: bool = setting(False, "the readout learns the change from input to target")
    standardize: bool = setting(True, "scale each channel to unit variance for the reservoir")
    seed: int = setting(0, "draws the reservoir", minimum=0)
    readout: Regressor = setting(GaussianProcess(), "the regressor on ψ")  # noqa: RUF009

    def fit(self, inputs: Sequences, targets: Sequences | None = None) -> "FittedESGP":
        """Learn to map `inputs` to `targets` or, with no targets, each point to the next.

        Either is one sequence (n_steps, n_dims), a vector, or a list of sequences of any lengths.
        """
        sources, shape = read_sequences(inputs, "inputs")
        if targets is None:
            sources, wanted = [each[:-1] for each in sources], [each[1:] for each in sources]
        else:
            wanted, shape = read_sequences(targets, "targets")
        self._check(sources, wanted)

        encoder = self._encoder(np.concatenate(sources), np.concatenate(wanted))
        features, goals = [], []
        for source, target in zip(sources, wanted, strict=True):
            features.append(encoder.features(source, target)[self.washout :])
            goals.append((target - source if self.increments else target)[self.washout :])
        readout = self.readout.fit(np.concatenate(features), np.concatenate(goals))
        return FittedESGP(self, encoder, readout, shape)

    def _check(self, sources: list[Array], wanted: list[Array]) -> None:
        lengths = [len(each) for each in sources]
        if lengths != [len(each) for each in wanted]:
            raise EsgpError("inputs and targets must hold as many sequences, of the same lengths")
        if sum(max(length - self.washout, 0) for length in lengths) < 2:
            raise EsgpError(
                f"fewer than 2 steps are left to learn from after a washout of {self.washout}"
            )
        if self.increments and sources[0].shape[1] != wanted[0].shape[1]:
            raise EsgpError("increments needs targets with the same channels as the inputs")

    def _encoder(self, inputs: Array, targets: Array) -> "Encoder":
        def scaler(values: Array) -> Scaler:
            size = values.shape[1]
            return Scaler.of(values) if self.standardize else Scaler(np.zeros(size), np.ones(size))

        reservoir = Reservoir.random(self, inputs.shape[1], targets.shape[1], seed=self.seed)
        return Encoder(reservoir, scaler(inputs), scaler(targets))


@dataclass(frozen=True, eq=False)
class Encoder:
    """From inputs and outputs in the user's units to the readout's features ψ (eq. 18)."""

    reservoir: Reservoir
    input_scaler: Scaler
    output_scaler: Scaler

    def features(self, inputs: Array, outputs: Array | None = None) -> Array:
        """ψ (n_steps, ..., n_features) under teacher forcing. The last output is never fed back."""
        scaled, feedback = self.input_scaler.apply(inputs), None
        if outputs is not None:
            feedback = np.zeros((*inputs.shape[:-1], outputs.shape[-1]))
            feedback[1:] = self.output_scaler.apply(outputs[: len(inputs) - 1])
        return np.concatenate([self.reservoir.run(scaled, feedback), scaled], axis=-1)

    def advance(self, features: Array, inputs: Array, outputs: Array) -> Array:
        """The ψ that follows `features`, from the new input and the last output."""
        scaled = self.input_scaler.apply(inputs)
        state = features[..., : self.reservoir.neurons]
        state = self.reservoir.step(state, scaled, self.output_scaler.apply(outputs))
        return np.concatenate([state, scaled], axis=-1)


@dataclass(frozen=True, eq=False)
class Generated:
    """A continuation (n_steps, n_dims), with a first axis of prefixes if several were given."""

    mean: Array
    _variance: Callable[[], Array] = field(repr=False)

    @cached_property
    def variance(self) -> Array:
        """Of each step given the path so far; `FittedESGP.sample` shows how errors add up."""
        return self._variance()


@dataclass(frozen=True, eq=False)
class FittedESGP:
    settings: ESGP
    encoder: Encoder
    readout: FittedRegressor
    output_shape: tuple[int, ...]  # of one step: (n_outputs,), or () if fitted on vectors

    def predict(self, inputs: ArrayLike, known: ArrayLike | None = None) -> Prediction:
        """The output at each step of one sequence, from a reservoir at rest.

        With output feedback, the `known` first outputs are fed back, and then the model's own.
        """
        n_inputs, n_outputs = self._sizes
        source = as_sequence(inputs, "inputs", n_inputs)
        if self.settings.feedback_scaling:
            taught = (
                np.empty((0, n_outputs))
                if known is None
                else as_sequence(known, "known", n_outputs)
            )
            features = self._features_with_feedback(source, taught)
        else:
            features = self.encoder.features(source)
        prediction = self.readout.predict(features)
        mean = prediction.mean + source if self.settings.increments else prediction.mean
        shape = (len(source), *self.output_shape)
        return Prediction(mean.reshape(shape), prediction.variance.reshape(shape))

    def generate(self, prefix: Sequences, steps: int) -> Generated:
        """Continue `prefix`, or each of a list of prefixes, by feeding the mean back as input."""
        features, last = self._warm_up(prefix, steps)
        points, visited = self._roll_out(features, last, steps, self._mean)
        shape = (*([len(last)] if is_several(prefix) else []), steps, *self.output_shape)

        def variance() -> Array:
            return self.readout.predict(np.concatenate(visited)).variance.reshape(shape)

        return Generated(points.reshape(shape), variance)

    def sample(self, prefix: Sequences, steps: int, n_samples: int = 32, seed: int = 0) -> Array:
        """Continuations (n_samples, steps, n_dims) in which every step is drawn, then fed back."""
        if n_samples < 1:
            raise EsgpError(f"n_samples is {n_samples}; it must be at least 1")
        rng = np.random.default_rng(seed)

        def draw(features: Array) -> Array:
            prediction = self.readout.predict(features)
            return rng.normal(prediction.mean, np.sqrt(prediction.variance))

        features, last = (each.repeat(n_samples, axis=0) for each in self._warm_up(prefix, steps))
        points, _ = self._roll_out(features, last, steps, draw)
        return points.reshape(
            *([-1] if is_several(prefix) else []), n_samples, steps, *self.output_shape
        )

    @property
    def _sizes(self) -> tuple[int, int]:
        return len(self.encoder.input_scaler.centre), len(self.encoder.output_scaler.centre)

    def _mean(self, features: Array) -> Array:
        if isinstance(self.readout, FittedGP):
            return self.readout.predict_mean(features)
        return self.readout.predict(features).mean

    def _features_with_feedback(self, inputs: Array, known: Array) -> Array:
        features = list(self.encoder.features(inputs[: len(known) + 1], known))
        for step in range(len(features), len(inputs)):
            output = self._mean(features[-1][None])[0]
            if self.settings.increments:
                output = output + inputs[step - 1]
            features.append(self.encoder.advance(features[-1], inputs[step], output))
        return np.array(features)

    def _warm_up(self, prefix: Sequences, steps: int) -> tuple[Array, Array]:
        """ψ after each prefix, and each one's last point."""
        n_inputs, n_outputs = self._sizes
        if n_inputs != n_outputs:
            raise EsgpError(
                f"with {n_inputs} inputs and {n_outputs} outputs it cannot feed itself; use predict"
            )
        if steps < 1:
            raise EsgpError(f"steps is {steps}; it must be at least 1")
        prefixes, _ = read_sequences(prefix, "prefix", n_inputs)
        if len({len(each) for each in prefixes}) == 1:
            together = np.stack(prefixes, axis=1)
            return self.encoder.features(together, together[1:])[-1], together[-1]
        features = [self.encoder.features(each, each[1:])[-1] for each in prefixes]
        return np.array(features), np.array([each[-1] for each in prefixes])

    def _roll_out(
        self, features: Array, point: Array, steps: int, read: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """The points (n_paths, steps, n_dims), and the ψ that each was read from."""
        points, visited = [], []
        for step in range(steps):
            point = point + read(features) if self.settings.increments else read(features)
            if not np.all(np.abs(point) < _RUNAWAY):
                raise EsgpError(
                    f"the sequence ran away at step {step}; use a bounded kernel, such as rbf"
                )
            points.append(point)
            visited.append(features)
            features = self.encoder.advance(features, point, point)
        return np.stack(points, axis=1), np.stack(visited, axis=1)
