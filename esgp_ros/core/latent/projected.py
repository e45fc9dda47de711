"""A kernel on a learned linear map of the inputs, for borders that run oblique to the axes."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.core.kernels import Gradients, Kernel, Pullback


@dataclass(frozen=True, eq=False)
class Projected(Kernel):
    """k(x, x') = base(x A, x' A)."""

    base: Kernel
    matrix: Array  # A, (n_dims, n_dims)

    @property
    def parameters(self) -> Array:
        return np.append(self.base.parameters, self.matrix)

    def with_parameters(self, parameters: Array) -> "Projected":
        own, entries = np.split(parameters, [-self.matrix.size])
        return Projected(self.base.with_parameters(own), entries.reshape(self.matrix.shape))

    def linearize(self, left: Array, right: Array) -> tuple[Array, Pullback]:
        values, base_pullback = self.base.linearize(left @ self.matrix, right @ self.matrix)

        def pullback(weights: Array) -> Gradients:
            own, first, second = base_pullback(weights)
            entries = left.T @ first + right.T @ second
            return Gradients(np.append(own, entries), first @ self.matrix.T, second @ self.matrix.T)

        return values, pullback

    def diagonal(self, points: Array) -> Array:
        return self.base.diagonal(points @ self.matrix)
