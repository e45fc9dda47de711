"""Prediction from one maximum of the evidence, allowing for the doubt about its latent map."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, special

from esgp_ros.arrays import Array
from esgp_ros.core.gp import Posterior, Prediction
from esgp_ros.core.latent.augmented import augmented, mix
from esgp_ros.core.latent.latent_map import LatentMap

WIDENING = 1.3  # Laplace's approximation is too sure of a border that lies in a gap of the data.
_NODES = np.linspace(-2.4, 2.4, 9)  # Of a quadrature over a standard normal.
_NUDGE = 1e-3  # of a logit
# A training point's logit may be in doubt by this much, and more once the sigmoid is saturated.
_DOUBT, _SATURATED = 0.5, 3.0


@dataclass(frozen=True, eq=False)
class Maximum:
    """All on standardised data."""

    latent_map: LatentMap
    uncertainty: Array  # a square root of the covariance of the map's pseudo-targets
    posterior: Posterior  # on the inputs and ℓ

    def predict(self, points: Array) -> Prediction:
        """The GP averaged over the doubt about ℓ, which matters near a border.

        Each ℓ also counts by its precision. Otherwise a slight chance of the other regime, far
        from where that has data, would bring its wild extrapolation into the mean.
        """
        logits, shifts = self._logits(points)
        spreads = np.linalg.norm(shifts, axis=1) * self._unabsorbed(points)
        predictions = [
            self.posterior.predict(_lifted(points, logits + WIDENING * node * spreads))
            for node in _NODES
        ]
        variances = np.array([prediction.variance[:, 0] for prediction in predictions])
        return mix(predictions, np.exp(-(_NODES[:, None] ** 2) / 2) / variances)

    def _unabsorbed(self, points: Array) -> Array:
        """The share (n_points,) of the doubt about ℓ that reaches the prediction.

        Where ℓ changes gradually, another map would move the training points too, and the GP,
        fitted to them again, would undo most of the change. At a jump it would undo nothing.
        """
        effects = self._effects(points)
        absorbed = self._refitted.mean(_lifted(points, self._logits(points)[0]))
        whole, left = (np.linalg.norm(each, axis=1) for each in (effects, effects - absorbed))
        return np.asarray(np.divide(left, whole, out=np.ones_like(left), where=left < whole))

    @cached_property
    def _refitted(self) -> Posterior:
        """The GP whose targets are the `_effects` at the training points."""
        effects = self._effects(self.posterior.inputs[:, :-1])
        weights = linalg.cho_solve((self.posterior.cholesky, True), effects)
        return replace(self.posterior, weights=weights)

    def _effects(self, points: Array) -> Array:
        """(n_points, n_outputs · n_pseudo): the mean's change along each axis of the doubt."""
        logits, shifts = self._logits(points)
        above, below = (self.posterior.mean(_lifted(points, logits + n)) for n in (_NUDGE, -_NUDGE))
        return np.hstack([slopes[:, None] * shifts for slopes in (above - below).T / (2 * _NUDGE)])

    def _logits(self, points: Array) -> tuple[Array, Array]:
        """μ (n_points,), and its change (n_points, n_pseudo) along each axis of the doubt."""
        features = self.latent_map.features(points)
        return features @ self.latent_map.pseudo_targets, features @ self.uncertainty


def confined(uncertainty: Array, latent_map: LatentMap, inputs: Array) -> Array:
    """`uncertainty`, narrowed until it leaves each training point on its own side of the border.

    Where the sigmoid is flat the evidence has no curvature, so Laplace's approximation would let
    a whole region change sides.
    """
    features = latent_map.features(inputs)
    margins = np.maximum(np.abs(features @ latent_map.pseudo_targets) - _SATURATED, 0)
    limits = _DOUBT + margins / 3
    while True:
        shifts = features @ uncertainty / limits[:, None]
        worst = shifts[np.argmax(np.linalg.norm(shifts, axis=1))]
        excess = np.linalg.norm(worst)
        if not excess > 1.05:
            return uncertainty
        axis = worst / excess
        uncertainty = uncertainty - (1 - 1 / excess) * np.outer(uncertainty @ axis, axis)


def _lifted(points: Array, logits: Array) -> Array:
    return augmented(points, special.expit(logits))
