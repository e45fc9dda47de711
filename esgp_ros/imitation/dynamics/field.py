"""The echo state GP: the velocity that all demonstrations share, given where they have been.

v = f(ψ) + own(t) + noise, with ψ = [reservoir state; position]. `own` is a GP for each
demonstration, so successive points do not pass for independent evidence. Each demonstration's time
is scaled to a unit duration, and the reservoir leaks by distance, so that neither depends on pace.
"""

from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.core.kernels import Matern32
from esgp_ros.core.latent.continuous import learn_latent_map
from esgp_ros.core.latent.latent_map import LatentMap
from esgp_ros.core.reservoir import Reservoir, ReservoirSettings
from esgp_ros.core.sparse import InducingPoints, SparsePosterior, Summary
from esgp_ros.imitation.dynamics.curves import (
    at_phases,
    at_steps,
    limited,
    smoothstep,
    squared_norm,
    travelled,
)
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.parts import Parts

KERNEL = Matern32()
# The field's steps in one motion.
_STEPS = 40
_NEURONS, _INDUCING = 20, 128
_SPECTRAL_RADIUS, _INPUT_SCALING, _BIAS_SCALING = 0.8, 0.7, 0.3
# The shares of a motion's path that the first and the last neuron remember.
_SHORTEST_MEMORY, _LONGEST_MEMORY = 0.04, 0.4
# Length scales of the position, of the whole state, and of the latent input.
_POSITION_LENGTH, _STATE_LENGTH, _LATENT_LENGTH = 0.83, 1.0, 0.3
# Standard deviations beside the shared part's, and the share of a motion that the own part lasts.
_OWN, _NOISE, _OWN_LASTS = 0.3, 0.05, 0.05
# How hard a rollout is pulled to the prior, and how far from it the rollout counts.
_SPRING, _MOST_CORRECTION = 1.3, 0.26
_FADE_FROM = 0.6


@dataclass(frozen=True, eq=False)
class Senses:
    """What turns a path into ψ. `memory` is the distance over which each neuron forgets."""

    reservoir: Reservoir
    memory: Array
    latent_map: LatentMap | None

    def after(self, state: Array, before: Array, position: Array) -> Array:
        """The reservoir's state (..., neurons) once the hand has gone on to `position`."""
        kept = np.exp(-np.sqrt(squared_norm(position - before))[..., None] / self.memory)
        return np.asarray(kept * state + (1 - kept) * self.reservoir.step(state, position))

    def inputs(self, state: Array, position: Array) -> Array:
        """ψ (m, inputs), in length scales."""
        columns = [state / (_STATE_LENGTH * _NEURONS**0.5), position / _POSITION_LENGTH]
        if self.latent_map:
            columns.append(self.latent_map(position)[:, None] / _LATENT_LENGTH)
        return np.concatenate(columns, axis=1)

    def along(self, paths: Array) -> Array:
        """ψ (k, n, inputs) at each point of `paths` (k, n, d)."""
        state, inputs = np.zeros((len(paths), self.reservoir.neurons)), []
        for step in range(paths.shape[1]):
            state = self.after(state, paths[:, max(step - 1, 0)], paths[:, step])
            inputs.append(self.inputs(state, paths[:, step]))
        return np.stack(inputs, axis=1)


@dataclass(frozen=True, eq=False)
class Field:
    """The GP's outputs are a step, then a constant 1. Where that falls, the data has no say."""

    senses: Senses
    posterior: SparsePosterior

    def novelty(self, state: Array, position: Array) -> float:
        """The GP's variance, from 0 on well-trodden ground to 1 far from it."""
        return float(self.posterior.variance(self.senses.inputs(state[None], position[None]))[0])

    def correction(self, state: Array, guide: Array, duration: float) -> Array:
        """How a rollout differs from the prior's path `guide` (n + 1, d): bounded, 0 at its ends.

        `duration` is the steps that the whole motion takes at the hand's pace.
        """
        length = len(guide) - 1
        stride = max(duration / _STEPS, length / (2 * _STEPS))
        marks = at_steps(guide, stride * np.arange(np.ceil(length / stride) + 1))
        strays = self._rollout(state[None], marks) - marks
        steps = np.arange(length + 1.0)
        fade = 1 - smoothstep((steps / length - _FADE_FROM) / (1 - _FADE_FROM))
        return np.asarray(
            fade[:, None] * limited(at_steps(strays, steps / stride), _MOST_CORRECTION)
        )

    def _rollout(self, state: Array, marks: Array) -> Array:
        """The GP in closed loop, with the steps between `marks` as its prior mean."""
        points, weights = self.posterior.points, self.posterior.weights
        path = marks.copy()
        for step, expected in enumerate(np.diff(marks, axis=0)):
            here = path[step : step + 1]
            inputs = self.senses.inputs(state, here)
            outputs = KERNEL.profile(squared_norm(points - inputs)) @ weights
            pull = _SPRING / _STEPS * (marks[step] - here)
            following = here + outputs[:-1] + (1 - outputs[-1]) * expected + pull
            state = self.senses.after(state, here, following)
            path[step + 1] = following[0]
        return path


@dataclass(frozen=True, eq=False)
class Lessons:
    """The training data, kept while learning so that a demonstration can be left out cheaply."""

    senses: Senses
    inducing: InducingPoints
    inputs: Array
    targets: Array
    noise: Array
    summary: Summary

    @classmethod
    def of(cls, taught: Exemplars, seed: int, latent_input: bool, parts: Parts) -> "Lessons":
        # The extra steps stand still, which teaches the field to stop.
        first = (taught.onsets / taught.lengths)[:, None]
        phases = first + (1 - first) * np.arange(_STEPS + 4) / _STEPS
        paths = at_phases(taught.paths, np.arange(len(taught)), phases)
        positions, steps = paths[:, :-1], np.diff(paths, axis=1)
        senses = _senses(paths, seed, parts)
        if latent_input:
            flat = [array.reshape(-1, paths.shape[2]) for array in (positions, steps)]
            senses = replace(senses, latent_map=learn_latent_map(flat[0], flat[1], seed))
        inputs = senses.along(positions)
        targets = np.concatenate([steps, np.ones_like(steps[..., :1])], axis=2)
        inducing = InducingPoints.covering(KERNEL, np.concatenate(list(inputs)), _INDUCING)
        noise = _noise_covariance(steps.shape[1], parts)
        return cls(
            senses, inducing, inputs, targets, noise, inducing.summary(inputs, targets, noise)
        )

    def field(self, without: int | None = None) -> Field:
        summary = self.summary
        if without is not None:
            left_out = self.inputs[[without]], self.targets[[without]]
            summary = summary.without(self.inducing.summary(*left_out, self.noise))
        return Field(self.senses, self.inducing.condition(summary))


def _senses(paths: Array, seed: int, parts: Parts) -> Senses:
    settings = ReservoirSettings(
        neurons=_NEURONS,
        spectral_radius=_SPECTRAL_RADIUS,
        connectivity=0.3,
        input_scaling=_INPUT_SCALING * parts.reservoir,
        bias_scaling=_BIAS_SCALING * parts.reservoir,
    )
    distance = travelled(paths)[:, -1].mean() + 1e-6
    memory = distance * np.geomspace(_SHORTEST_MEMORY, _LONGEST_MEMORY, _NEURONS)
    return Senses(Reservoir.random(settings, paths.shape[2], seed=seed), memory, None)


def _noise_covariance(count: int, parts: Parts) -> Array:
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    own = np.exp(-lags / (_OWN_LASTS * _STEPS)) if parts.own else np.eye(count)
    return np.asarray(_OWN**2 * own + _NOISE**2 * np.eye(count))
