"""The continuous latent input, and the kernel that it is part of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special

from esgp_ros.arrays import Array
from esgp_ros.core.gp import factorize
from esgp_ros.core.kernels import Gradients, Kernel, Matern52, Pullback
from esgp_ros.core.latent.augmented import augmented
from esgp_ros.core.regression import Scaler

MAP_KERNEL = Matern52()
NUGGET = 1e-8  # Lets two pseudo-inputs meet.


@dataclass(frozen=True, eq=False)
class LatentMap:
    """ℓ(x) = sigmoid(μ(x)), where μ is the mean of a sparse pseudo-input GP. Plain arrays only.

    μ(x) = k(x A, Z A) L⁻ᵀ v, with k a Matérn 5/2 kernel and L Lᵀ = k(Z A, Z A).
    """

    pseudo_targets: Array  # v (n_pseudo,), whitened: μ(Z) = L v
    pseudo_inputs: Array  # Z (n_pseudo, n_dims)
    projection: Array  # A (n_dims, n_dims), which holds the length scales

    def __call__(self, points: Array) -> Array:
        """ℓ (n_points,), between 0 and 1, at `points` (n_points, n_dims)."""
        cross = MAP_KERNEL(points @ self.projection, self._anchors)
        return np.asarray(special.expit(cross @ (self._unwhiten @ self.pseudo_targets)))

    def features(self, points: Array) -> Array:
        """(n_points, n_pseudo), whose product with the pseudo-targets is μ."""
        return np.asarray(MAP_KERNEL(points @ self.projection, self._anchors) @ self._unwhiten)

    def before(self, scaler: Scaler) -> "LatentMap":
        """This map of scaled points, as a map of the points before `scaler` was applied."""
        projection = self.projection / scaler.scale[:, None]
        return LatentMap(self.pseudo_targets, scaler.undo(self.pseudo_inputs), projection)

    @property
    def parameters(self) -> Array:
        return np.concatenate([self.pseudo_targets, *self.pseudo_inputs, *self.projection])

    def with_parameters(self, parameters: Array) -> "LatentMap":
        n_pseudo, n_dims = self.pseudo_inputs.shape
        rows = parameters[n_pseudo:].reshape(-1, n_dims)
        return LatentMap(parameters[:n_pseudo], rows[:n_pseudo], rows[n_pseudo:])

    def linearize(self, points: Array) -> tuple[Array, Callable[[Array], tuple[Array, Array]]]:
        """ℓ, and the function from dL/dℓ to L's gradients in the parameters and in the points."""
        cross, cross_pullback = MAP_KERNEL.linearize(points @ self.projection, self._anchors)
        weights = self._unwhiten @ self.pseudo_targets
        latent = special.expit(cross @ weights)

        def pullback(by_latent: Array) -> tuple[Array, Array]:
            by_logit = by_latent * latent * (1 - latent)
            by_targets = by_logit @ cross @ self._unwhiten
            _, by_projected, by_anchors = cross_pullback(np.outer(by_logit, weights))
            by_anchors = by_anchors + self._through_cholesky(by_targets)
            by_projection = points.T @ by_projected + self.pseudo_inputs.T @ by_anchors
            gradient = LatentMap(by_targets, by_anchors @ self.projection.T, by_projection)
            return gradient.parameters, by_projected @ self.projection.T

        return latent, pullback

    def _through_cholesky(self, by_targets: Array) -> Array:
        """The anchors' gradient by way of L: L⁻¹ dL is the lower half of L⁻¹ dK L⁻ᵀ."""
        lower = np.tril(np.outer(self.pseudo_targets, by_targets))
        lower -= np.diag(np.diag(lower)) / 2
        pullback = MAP_KERNEL.linearize(self._anchors, self._anchors)[1]
        _, left, right = pullback(-self._unwhiten @ lower @ self._unwhiten.T)
        return np.asarray(left + right)

    @cached_property
    def _anchors(self) -> Array:
        return np.asarray(self.pseudo_inputs @ self.projection)

    @cached_property
    def _unwhiten(self) -> Array:
        """L⁻ᵀ."""
        cholesky = factorize(MAP_KERNEL(self._anchors, self._anchors), NUGGET)
        return np.asarray(linalg.solve_triangular(cholesky, np.eye(len(cholesky)), lower=True).T)


@dataclass(frozen=True, eq=False)
class LatentInputKernel(Kernel):
    """k(x, x') = base([x, ℓ(x)], [x', ℓ(x')]), which is eq. 1 when the base is the RBF."""

    base: Kernel
    latent_map: LatentMap

    @property
    def parameters(self) -> Array:
        return np.append(self.base.parameters, self.latent_map.parameters)

    def with_parameters(self, parameters: Array) -> "LatentInputKernel":
        base, latent_map = np.split(parameters, [len(self.base.parameters)])
        return LatentInputKernel(
            self.base.with_parameters(base), self.latent_map.with_parameters(latent_map)
        )

    def linearize(self, left: Array, right: Array) -> tuple[Array, Pullback]:
        points = np.concatenate([left, right])
        latent, map_pullback = self.latent_map.linearize(points)
        matrix, base_pullback = self.base.linearize(
            *np.split(augmented(points, latent), [len(left)])
        )

        def pullback(weights: Array) -> Gradients:
            by_base, *sides = base_pullback(weights)
            by_augmented = np.concatenate(sides)
            by_map, by_points = map_pullback(by_augmented[:, -1])
            by_left, by_right = np.split(by_points + by_augmented[:, :-1], [len(left)])
            return Gradients(np.append(by_base, by_map), by_left, by_right)

        return matrix, pullback

    def diagonal(self, points: Array) -> Array:
        return self.base.diagonal(augmented(points, self.latent_map(points)))
