"""Hamiltonian Monte Carlo, and the diagnostic that says whether chains agree."""

from collections.abc import Callable

import numpy as np

from esgp_ros.arrays import Array

LogDensity = Callable[[Array], tuple[float, Array]]
"""A position -> the log density there, up to a constant, and its gradient."""

LEAPFROG_STEPS = 3
TARGET_ACCEPTANCE = 0.8


def transition(
    log_density: LogDensity, position: Array, stride: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """One move, which leaves the density invariant: the next position, and the chance it had.

    `stride` (p, p) turns a unit momentum into one leapfrog step: it is the step size times a
    square root of the inverse mass matrix.
    """
    # A random step size keeps a trajectory from closing on itself every time.
    stride = stride * rng.uniform(0.7, 1.3)
    momentum = rng.standard_normal(len(position))
    height, gradient = log_density(position)
    start_energy = momentum @ momentum / 2 - height
    proposal = position
    for _ in range(LEAPFROG_STEPS):
        momentum = momentum + gradient @ stride / 2
        proposal = proposal + stride @ momentum
        height, gradient = log_density(proposal)
        if not np.isfinite(height):
            return position, 0.0
        momentum = momentum + gradient @ stride / 2
    chance = float(np.exp(min(0.0, float(start_energy - (momentum @ momentum / 2 - height)))))
    return (proposal if rng.uniform() < chance else position), chance


def initial_stride(log_density: LogDensity, position: Array, widest: float) -> Array:
    """A stride that fits the curvature at `position`, taking no axis as wider than `widest`."""
    nudge = 1e-3
    gradient = log_density(position)[1]
    nudged = position + nudge * np.eye(len(position))
    hessian = np.array([gradient - log_density(point)[1] for point in nudged]) / nudge
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    widths = np.maximum(np.abs(curvatures), widest**-2) ** -0.5
    return np.asarray(0.8 * len(position) ** -0.25 * axes * widths)


def tuned_stride(stride: Array, chance: float, move: int) -> Array:
    """The stride after warm-up move number `move`: longer if it was accepted too easily."""
    return np.asarray(stride * np.exp((chance - TARGET_ACCEPTANCE) / np.sqrt(move + 2)))


def split_r_hat(draws: Array) -> Array:
    """Gelman and Rubin's R̂ (q,) for draws (n_chains, n_draws, q), with each chain cut in two.

    It is near 1 when the halves agree with one another, and larger when they drift or differ.
    """
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, -length:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    between = halves.mean(axis=1).var(axis=0, ddof=1)
    # A quantity that never moved has not been sampled at all.
    ratio = np.divide(between, within, out=np.full_like(within, np.inf), where=within > 0)
    return np.asarray(np.sqrt((length - 1) / length + ratio))
