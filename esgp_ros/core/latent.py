"""`LatentInputGP`: regression with a continuous latent input that tears the regimes apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from esgp_ros.arrays import Array
from esgp_ros.core.augmented import (
    MIN_POINTS,
    AugmentedSettings,
    Problem,
    augmented,
    mix,
    with_latent_scale,
)
from esgp_ros.core.border import trace_border
from esgp_ros.core.evidence import Hyperparameters
from esgp_ros.core.gp import Prediction
from esgp_ros.core.latent_map import LatentInputKernel, LatentMap
from esgp_ros.core.latent_search import Climbed, Start, climb, gradual_start, sharp_start
from esgp_ros.core.regimes import find_splits
from esgp_ros.core.regression import FittedGP, as_columns
from esgp_ros.settings import setting

# The best of several searches gains a few nats on any data, so a map must gain more than this.
MIN_GAIN = 15.0
# Maxima are averaged with weights that fall by e for this many nats a target. Their evidence is
# too rough, and their errors at the border too independent, to trust the highest alone.
TEMPERATURE = 0.05
MIN_WEIGHT = 0.1
MAP_POINTS = 250
WIDENING = 1.3  # Laplace's approximation is too sure of a border that lies in a gap of the data.
_NODES = np.linspace(-2.4, 2.4, 9)  # Of a quadrature over a standard normal.


@dataclass(frozen=True, eq=False)
class Maximum:
    """One maximum of the evidence, in the user's units."""

    latent_map: LatentMap
    uncertainty: Array  # a square root of the covariance of the map's pseudo-targets
    regressor: FittedGP  # on the inputs and ℓ

    def predict(self, points: Array) -> Prediction:
        """The GP averaged over the doubt about ℓ, which matters near a border.

        Each ℓ also counts by its precision. Otherwise a slight chance of the other regime, far
        from where that has data, would bring its wild extrapolation into the mean.
        """
        features = self.latent_map.features(points)
        spreads = np.linalg.norm(features @ self.uncertainty, axis=1)
        logits = features @ self.latent_map.pseudo_targets + WIDENING * np.outer(_NODES, spreads)
        predictions = [self.regressor.predict(augmented(points, special.expit(z))) for z in logits]
        variances = np.array([each.variance for each in predictions]).reshape(*logits.shape, -1)
        return mix(predictions, np.exp(-(_NODES[:, None] ** 2) / 2) / variances[..., 0])


@dataclass(frozen=True, eq=False)
class FittedLatentInputGP:
    maxima: tuple[Maximum, ...]  # the best first
    weights: Array
    gain: float  # the log evidence over the stationary GP's, or 0 if the model is that GP

    @property
    def latent_map(self) -> LatentMap:
        """The best map. It is ½ everywhere if no map earned its parameters."""
        return self.maxima[0].latent_map

    def predict(self, X: ArrayLike) -> Prediction:
        points = as_columns(X, "X", len(self.latent_map.projection))
        return mix([maximum.predict(points) for maximum in self.maxima], self.weights)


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
        stationary = problem.fit_stationary(self.kernel)
        starts = islice(self._starts(stationary, inputs, targets), self.restarts)
        climbs = [climb(start, inputs, targets, self.iterations) for start in starts]
        earned = [each for each in climbs if each.log_evidence > stationary.log_evidence + MIN_GAIN]
        ranked = sorted(earned, key=lambda each: -each.log_evidence) or [_flat(stationary, inputs)]
        gains = np.array([each.log_evidence for each in ranked]) - stationary.log_evidence
        weights = np.exp((gains - gains[0]) / (TEMPERATURE * targets.size))
        weights = weights[weights >= MIN_WEIGHT]
        maxima = tuple(_conditioned(each, problem) for each in ranked[: len(weights)])
        return FittedLatentInputGP(maxima, weights, float(gains[0]))

    def _starts(
        self, stationary: Hyperparameters, inputs: Array, targets: Array
    ) -> Iterator[Start]:
        """Each split as a jump, and then as a gradual change, until there are no more."""
        rng = np.random.default_rng(self.seed)
        for split in find_splits(stationary, inputs, targets, rng):
            sharp = sharp_start(trace_border(split, inputs, targets, rng), self.pseudo_inputs)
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


def _flat(stationary: Hyperparameters, inputs: Array) -> Climbed:
    """The stationary GP, as the latent-input GP whose ℓ is constant."""
    latent_map = LatentMap(np.zeros(1), inputs[:1], np.eye(inputs.shape[1]))
    kernel = LatentInputKernel(with_latent_scale(stationary.kernel, 1.0), latent_map)
    return Climbed(kernel, stationary.noise, np.zeros((1, 1)), stationary.log_evidence)


def _conditioned(climbed: Climbed, problem: Problem) -> Maximum:
    latent_map = climbed.kernel.latent_map
    regressor = problem.condition(climbed.kernel.base, climbed.noise, latent_map(problem.inputs))
    return Maximum(latent_map.before(problem.input_scaler), climbed.uncertainty, regressor)
