"""Made-up functions on [-1, 1]², with and without a jump."""

from collections.abc import Callable

import numpy as np

from esgp_ros.arrays import Array

Function = Callable[[Array, Array], Array]


def _hills(x: Array, y: Array) -> Array:
    return np.asarray(np.sin(3 * x) * np.cos(2 * y))


# Each has its noise's standard deviation beside it.
WITH_A_JUMP: dict[str, tuple[Function, float]] = {
    "line": (lambda x, y: _hills(x, y) + 2.0 * (x + 0.6 * y > 0.1), 0.05),
    "disc": (lambda x, y: 0.5 * _hills(x, y) + 2.0 * (x**2 + y**2 < 0.4), 0.1),
    "wave": (lambda x, y: x * y + 1.5 * (y > 0.4 * np.sin(4 * x)), 0.05),
    "small-step": (lambda x, y: 2 * _hills(x, y) + x + 0.7 * (y > 0.8 * x**2 - 0.3), 0.02),
    "two-regimes": (lambda x, y: np.where(y > 0.5 * x, 2 * np.sin(3 * x), y**2 - x), 0.05),
    "corner": (lambda x, y: np.cos(2 * x + y) - 2.0 * ((x > -0.2) & (y > -0.1)), 0.05),
    "band": (lambda x, y: _hills(y, x) + 2.0 * (np.abs(x - 0.5 * y) < 0.35), 0.05),
}

GRADUAL: dict[str, tuple[Function, float]] = {
    "ramp": (lambda x, y: _hills(x, y) + np.tanh(15 * (y - 0.5 * x**2)), 0.05),
}

STATIONARY: dict[str, tuple[Function, float]] = {
    "hills": (_hills, 0.1),
    "ripples": (lambda x, y: np.sin(7 * x + 2 * y) + np.cos(5 * y - x), 0.05),
    "noisy-plane": (lambda x, y: x - 0.5 * y, 0.5),
}

FUNCTIONS = WITH_A_JUMP | GRADUAL | STATIONARY


def data_set(name: str, n_points: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Uniform inputs (n, 2) and noisy targets (n,)."""
    function, noise = FUNCTIONS[name]
    inputs = rng.uniform(-1, 1, (n_points, 2))
    return inputs, function(*inputs.T) + noise * rng.standard_normal(n_points)
