"""`LatentInputGP`: regression with a continuous latent input that tears the regimes apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.core.evidence import Hyperparameters
from esgp_ros.core.gp import Prediction
from esgp_ros.core.latent.augmented import (
    MIN_POINTS,
    AugmentedSettings,
    Problem,
    Units,
    best_kind,
    mix,
    with_latent_scale,
)
from esgp_ros.core.latent.border import Border, trace_border
from esgp_ros.core.latent.experts import Experts
from esgp_ros.core.latent.latent_map import LatentInputKernel, LatentMap
from esgp_ros.core.latent.maximum import Maximum, confined
from esgp_ros.core.latent.regimes import find_splits
from esgp_ros.core.latent.search import Climbed, Start, climb, gradual_start, sharp_start
from esgp_ros.settings import setting

# The best of several searches gains a few nats on any data, so a map must gain more than this.
MIN_GAIN = 15.0
# Maxima are averaged with weights that fall by e for this many nats a target. Their evidence is
# too rough, and their errors at the border too independent, to trust the highest alone.
TEMPERATURE = 0.05
MIN_WEIGHT = 0.1
# At a true jump the evidence pins the border to single points, and the gate places it better.
STEP_SHARE = 0.6
MAP_POINTS = 250


@dataclass(frozen=True, eq=False)
class FittedLatentInputGP:
    maxima: tuple[Maximum, ...]  # the best first
    weights: Array
    step: Experts | None  # the limit of an infinitely steep ℓ, where the data has a true jump
    gain: float  # the log evidence over the stationary GP's, or 0 if the model is that GP
    units: Units

    @property
    def latent_map(self) -> LatentMap:
        """The best map. It is ½ everywhere if no map earned its parameters."""
        return self.maxima[0].latent_map.before(self.units.inputs)

    def predict(self, X: ArrayLike) -> Prediction:
        points = self.units.standardized(X)
        prediction = mix([maximum.predict(points) for maximum in self.maxima], self.weights)
        if self.step:
            shares = np.array([1 - STEP_SHARE, STEP_SHARE])
            prediction = mix([prediction, self.step.predict(points)], shares)
        return self.units.restored(prediction)


@dataclass(frozen=True)
class LatentInputGP(AugmentedSettings):
    """A GP for functions with jumps or corners. On stationary data it is a stationary GP."""

    restarts: int = setting(3, "starts of the latent map; 0 gives the stationary GP", minimum=0)
    pseudo_inputs: int = setting(32, "support points of the latent map", minimum=1)
    iterations: int = setting(60, "most L-BFGS-B steps from each start", minimum=1)

    def fit(self, X: ArrayLike, y: ArrayLike) -> FittedLatentInputGP:
        """Learn `y` (n_points,) or (n_points, n_outputs) from `X` (n_points, n_dims)."""
        problem = Problem.of(X, y, self.evidence_points)
        inputs, targets = problem.subset
        first = problem.fit_stationary(self.kinds[0])
        stationary = best_kind(first, self.kinds, inputs, targets)
        rng = np.random.default_rng(self.seed)
        borders = self._borders(first, problem, rng)
        starts = islice(self._starts(borders, inputs), self.restarts)
        climbs = [climb(start, inputs, targets, self.iterations) for start in starts]
        earned = [each for each in climbs if each.log_evidence > stationary.log_evidence + MIN_GAIN]
        ranked = sorted(earned, key=lambda each: -each.log_evidence) or [_flat(stationary, inputs)]
        gains = np.array([each.log_evidence for each in ranked]) - stationary.log_evidence
        weights = np.exp((gains - gains[0]) / (TEMPERATURE * targets.size))
        weights = weights[weights >= MIN_WEIGHT]
        maxima = tuple(_conditioned(each, problem) for each in ranked[: len(weights)])
        step = _step(borders, ranked[0], problem, rng) if earned else None
        return FittedLatentInputGP(maxima, weights, step, float(gains[0]), problem.units)

    def _borders(
        self, stationary: Hyperparameters, problem: Problem, rng: np.random.Generator
    ) -> list[Border]:
        """One for every two restarts, or as many as there are splits."""
        if not self.restarts:
            return []
        splits = find_splits(stationary, *problem.subset, rng)[: (self.restarts + 1) // 2]
        return [trace_border(split, self.kinds, *problem.subset, rng) for split in splits]

    def _starts(self, borders: list[Border], inputs: Array) -> Iterator[Start]:
        """Each border as a jump, and then as a gradual change."""
        for border in borders:
            sharp = sharp_start(border, self.pseudo_inputs)
            yield sharp
            yield gradual_start(sharp, inputs)


def learn_latent_map(inputs: Array, targets: Array, seed: int = 0) -> LatentMap | None:
    """A map for another model to use as one more input, or None if the data has one regime.

    It is learned from a draw of the rows of `inputs` (n, p) and `targets` (n, q), so that the
    cost does not grow with n.
    """
    if len(inputs) < MIN_POINTS:
        return None
    drawn = np.random.default_rng(seed).permutation(len(inputs))[:MAP_POINTS]
    learner = LatentInputGP(seed=seed, restarts=2, pseudo_inputs=16, iterations=40)
    fitted = learner.fit(inputs[drawn], targets[drawn])
    return fitted.latent_map if fitted.gain else None


def _step(
    borders: list[Border], best: Climbed, problem: Problem, rng: np.random.Generator
) -> Experts | None:
    """The best border as it was traced, if it explains the data better than any smooth map."""
    labels, (kernel, noise, evidence), gate = max(borders, key=lambda each: each.fit.log_evidence)
    if evidence <= best.log_evidence:
        return None
    return Experts.of(problem, kernel, noise, labels, gate, rng)


def _flat(stationary: Hyperparameters, inputs: Array) -> Climbed:
    """The stationary GP, as the latent-input GP whose ℓ is constant."""
    latent_map = LatentMap(np.zeros(1), inputs[:1], np.eye(inputs.shape[1]))
    kernel = LatentInputKernel(with_latent_scale(stationary.kernel, 1.0), latent_map)
    return Climbed(kernel, stationary.noise, np.zeros((1, 1)), stationary.log_evidence)


def _conditioned(climbed: Climbed, problem: Problem) -> Maximum:
    latent_map = climbed.kernel.latent_map
    posterior = problem.condition(climbed.kernel.base, climbed.noise, latent_map(problem.inputs))
    return Maximum(latent_map, confined(climbed.uncertainty, latent_map, problem.inputs), posterior)
