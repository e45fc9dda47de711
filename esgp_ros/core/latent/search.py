"""Evidence maximisation over a latent map and the kernel around it, from a traced border."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array
from esgp_ros.core.evidence import log_evidence, maximize
from esgp_ros.core.latent.assignments import precision_matrix
from esgp_ros.core.latent.augmented import MIN_NOISE, augmented
from esgp_ros.core.latent.border import Border
from esgp_ros.core.latent.latent_map import MAP_KERNEL, NUGGET, LatentInputKernel, LatentMap

SHARP = 2.5  # Logits for each unit of the gate's ξ, which brings ℓ close to 0 or 1 at the data.
GRADUAL_SPREAD = 1.5  # The logits' root mean square in a start for a gradual change.
START_NOISE = 1e-3  # A start's ℓ is never exact, and its error must pass for noise.
# Prior standard deviations about the start. Free, these parameters would chase single points.
PSEUDO_INPUT_PLAY = 0.2  # in standard deviations of the inputs
PROJECTION_PLAY = 0.05  # as a share of the largest entry, in two dimensions
MAX_STRIDES = 7.0  # How far any parameter may go, in the units of `_strides`.


class Start(NamedTuple):
    kernel: LatentInputKernel
    noise: float
    amplitude: float  # the pseudo-targets' prior standard deviation
    precision: Array  # (n_points,): how well the gate knows each point's logit


class Climbed(NamedTuple):
    kernel: LatentInputKernel
    noise: float
    uncertainty: Array  # (n_pseudo, n_pseudo), a square root of the pseudo-targets' covariance
    log_evidence: float  # with the pseudo-targets integrated out, by Laplace's approximation


def sharp_start(border: Border, n_pseudo: int) -> Start:
    """The sparse GP that comes closest to the border's gate."""
    inputs, (precision, shift) = border.gate.inputs, border.gate.sites
    amplitude, projection = border.metric
    chosen = _pivots(inputs @ projection, np.sqrt(precision), n_pseudo)
    blank = LatentMap(np.zeros(len(chosen)), inputs[chosen], projection)
    features = blank.features(inputs)
    root = _covariance_root(features, np.diag(precision), amplitude)
    latent_map = replace(blank, pseudo_targets=SHARP * root @ root.T @ features.T @ shift)
    kernel = LatentInputKernel(border.fit.kernel, latent_map)
    return Start(
        kernel, max(border.fit.noise, START_NOISE), SHARP * amplitude, precision / SHARP**2
    )


def gradual_start(sharp: Start, inputs: Array) -> Start:
    """The same map, flattened until ℓ changes all across the data."""
    latent_map = sharp.kernel.latent_map
    logits = latent_map.features(inputs) @ latent_map.pseudo_targets
    share = GRADUAL_SPREAD / max(np.sqrt(np.mean(logits**2)), GRADUAL_SPREAD)
    flattened = replace(latent_map, pseudo_targets=share * latent_map.pseudo_targets)
    kernel = LatentInputKernel(sharp.kernel.base, flattened)
    return Start(kernel, max(sharp.noise, 0.03), sharp.amplitude, np.full(len(inputs), 0.1))


def climb(start: Start, inputs: Array, targets: Array, iterations: int) -> Climbed:
    """Maximise the evidence times the map's prior, in every parameter at once."""
    origin = np.append(start.kernel.parameters, np.log(start.noise))
    first = len(start.kernel.base.parameters)
    pseudo = slice(first, first + len(start.kernel.latent_map.pseudo_targets))
    geometry = slice(pseudo.stop, -1)
    strides, pseudo_strides = _strides(start, inputs)

    def parameters(steps: Array) -> Array:
        moved: Array = origin + strides * steps
        moved[pseudo] += pseudo_strides @ steps[pseudo]
        return moved

    def objective(steps: Array) -> tuple[float, Array]:
        vector = parameters(steps)
        kernel = start.kernel.with_parameters(vector[:-1])
        value, gradient = log_evidence(kernel, np.exp(vector[-1]), inputs, targets)
        whitened = vector[pseudo] / start.amplitude
        value -= (whitened @ whitened + steps[geometry] @ steps[geometry]) / 2
        by_steps = gradient * strides
        by_steps[pseudo] = (gradient[pseudo] - whitened / start.amplitude) @ pseudo_strides
        by_steps[geometry] -= steps[geometry]
        return value / targets.size, by_steps / targets.size

    bounds = np.tile([-MAX_STRIDES, MAX_STRIDES], (len(origin), 1))
    bounds[-1, 0] = np.log(MIN_NOISE / start.noise)
    steps, value = maximize(objective, np.zeros_like(origin), bounds, iterations)
    best = parameters(steps)
    kernel, noise = start.kernel.with_parameters(best[:-1]), float(np.exp(best[-1]))

    # Fisher's information misses that a saturated logit may not change sign; the gate's has that.
    precision = targets.shape[1] * _information(kernel, noise, inputs) + np.diag(start.precision)
    root = _covariance_root(kernel.latent_map.features(inputs), precision, start.amplitude)
    occam = np.log(np.diag(root) / start.amplitude).sum()
    return Climbed(kernel, noise, root, value * targets.size + occam)


def _strides(start: Start, inputs: Array) -> tuple[Array, Array]:
    """Units that scale the search well: one a parameter, and a matrix for the pseudo-targets."""
    latent_map = start.kernel.latent_map
    play = PROJECTION_PLAY * np.abs(latent_map.projection).max() * 2 / max(inputs.shape[1], 2)
    of_map = LatentMap(
        np.zeros_like(latent_map.pseudo_targets),
        np.full_like(latent_map.pseudo_inputs, PSEUDO_INPUT_PLAY),
        np.full_like(latent_map.projection, play),
    )
    root = _covariance_root(latent_map.features(inputs), np.diag(start.precision), start.amplitude)
    return np.r_[np.ones_like(start.kernel.base.parameters), of_map.parameters, 1.0], 2 * root


def _covariance_root(features: Array, precision: Array, amplitude: float) -> Array:
    """A triangular R, with R Rᵀ the pseudo-targets' covariance given logits of this `precision`."""
    identity = np.eye(features.shape[1])
    cholesky = linalg.cholesky(identity / amplitude**2 + features.T @ precision @ features)
    return np.asarray(linalg.solve_triangular(cholesky, identity))


def _information(kernel: LatentInputKernel, noise: float, inputs: Array) -> Array:
    """Fisher's information (n_points, n_points) that one output holds on the points' logits."""
    latent, nudge = kernel.latent_map(inputs), 1e-4
    points = augmented(inputs, latent)
    above, below = (kernel.base(augmented(inputs, latent + n), points) for n in (nudge, -nudge))
    slopes = (latent * (1 - latent))[:, None] * (above - below) / (2 * nudge)
    inverse = precision_matrix(kernel.base(points, points), noise)
    solved = slopes @ inverse
    return np.asarray(solved * solved.T + inverse * (solved @ slopes.T))


def _pivots(points: Array, importance: Array, count: int) -> list[int]:
    """Pivoted Cholesky: each pick is the important point that the earlier ones explain least."""
    weights = importance + 0.02 * importance.max()
    unexplained = MAP_KERNEL(points, points)
    chosen = []
    for _ in range(min(count, len(points))):
        pick = int(np.argmax(weights * np.diag(unexplained)))
        column = unexplained[pick] / np.sqrt(unexplained[pick, pick] + NUGGET)
        unexplained = unexplained - np.outer(column, column)
        chosen.append(pick)
    return chosen
