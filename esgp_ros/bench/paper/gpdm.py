"""The Gaussian process dynamical model (Wang, Fleet and Hertzmann), the paper's DynGP.

Latent points x(t) map to the frames through one GP, and to x(t+1) through another, whose kernel is
linear plus RBF. The latent points and the hyperparameters are found together, by MAP.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.forecasters import SequenceForecaster
from esgp_ros.core.evidence import gaussian_evidence, maximize
from esgp_ros.core.gp import Posterior
from esgp_ros.core.kernels import RBF, Gradients, Kernel, Linear, Pullback
from esgp_ros.core.regression import Scaler

# The logarithms of: the frames' amplitude, length scale and noise; the dynamics' RBF amplitude and
# length scale, linear amplitude and length scale, and noise.
_START = np.log([1.0, 1.5, 0.1, 0.5, 1.5, 1.0, 1.0, 0.1])
_RANGE = np.log([100, 30, 1e5, 100, 30, 100, 1, 1e5])
_PREFIX_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class _Sum(Kernel):
    first: Kernel
    second: Kernel

    @property
    def parameters(self) -> Array:
        return np.append(self.first.parameters, self.second.parameters)

    def with_parameters(self, parameters: Array) -> "_Sum":
        first, second = np.split(parameters, [len(self.first.parameters)])
        return _Sum(self.first.with_parameters(first), self.second.with_parameters(second))

    def linearize(self, left: Array, right: Array) -> tuple[Array, Pullback]:
        first, pull_first = self.first.linearize(left, right)
        second, pull_second = self.second.linearize(left, right)

        def pullback(weights: Array) -> Gradients:
            one, other = pull_first(weights), pull_second(weights)
            parameters = np.append(one.parameters, other.parameters)
            return Gradients(parameters, one.left + other.left, one.right + other.right)

        return first + second, pullback

    def diagonal(self, points: Array) -> Array:
        return np.asarray(self.first.diagonal(points) + self.second.diagonal(points))


@dataclass(frozen=True, eq=False)
class Objective:
    """The log posterior, as a function of the hyperparameters followed by the latent points."""

    frames: Array  # (n_frames, n_channels), all sequences in a row
    sources: Array  # the frames that another follows
    balance: float  # the weight of the dynamics

    def unpack(self, vector: Array) -> tuple[Array, tuple[Kernel, float], tuple[Kernel, float]]:
        """The latent points, then a kernel and a noise for the frames and for the dynamics."""
        points = vector[len(_START) :].reshape(len(self.frames), -1)
        return (
            # Shrinking the latent space would raise the dynamics' likelihood without end.
            points / np.sqrt(np.mean(points**2)),
            (RBF().with_parameters(vector[:2]), float(np.exp(vector[2]))),
            (_Sum(RBF(), Linear()).with_parameters(vector[3:7]), float(np.exp(vector[7]))),
        )

    def __call__(self, vector: Array) -> tuple[float, Array]:
        latent, (frame_kernel, frame_noise), (step_kernel, step_noise) = self.unpack(vector)
        matrix, pullback = frame_kernel.linearize(latent, latent)
        seen = gaussian_evidence(matrix, frame_noise, self.frames)
        by_frames = pullback(seen.matrix_gradient)

        before, after = latent[self.sources], latent[self.sources + 1]
        matrix, pullback = step_kernel.linearize(before, before)
        moved = gaussian_evidence(matrix, step_noise, after)
        by_steps = pullback(moved.matrix_gradient)
        noisy = matrix + step_noise * np.eye(len(matrix))

        slope = by_frames.left + by_frames.right
        slope[self.sources] += self.balance * (by_steps.left + by_steps.right)
        slope[self.sources + 1] -= self.balance * linalg.cho_solve(linalg.cho_factor(noisy), after)
        slope -= latent * np.mean(slope * latent)
        slope /= np.sqrt(np.mean(vector[len(_START) :] ** 2))
        gradient = [
            np.append(by_frames.parameters, seen.noise_gradient),
            self.balance * np.append(by_steps.parameters, moved.noise_gradient),
            slope.ravel(),
        ]
        size = self.frames.size + self.balance * after.size
        return (seen.value + self.balance * moved.value) / size, np.concatenate(gradient) / size


@dataclass(frozen=True)
class GPDM:
    dimensions: int = 3
    # A point of a low-dimensional series does not tell the state, so a frame may hold older ones.
    delays: tuple[int, ...] = (0,)
    balanced: bool = False  # weigh the dynamics as heavily as the frames, which smooths the paths
    iterations: int = 500
    most_frames: int = 400  # of each sequence, since an iteration costs their cube
    prefix_frames: int = 10  # how many of a prefix's last frames tell where it ends

    def __call__(self, train: list[Array], seed: int) -> "FittedGPDM":
        train = [sequence[-self.most_frames :] for sequence in train]
        scaler = Scaler.of(np.vstack(train), per_column=False)
        sequences = [self.frames(scaler.apply(sequence)) for sequence in train]
        frames = np.vstack(sequences)
        ends = np.cumsum([len(sequence) for sequence in sequences]) - 1
        sources = np.setdiff1d(np.arange(len(frames)), ends)
        objective = Objective(
            frames, sources, frames.shape[1] / self.dimensions if self.balanced else 1.0
        )
        axes = np.linalg.svd(frames, full_matrices=False)[2][: self.dimensions]
        points = (frames @ axes.T).ravel()
        # At this norm the points and the hyperparameters are about equally stiff for the search.
        start = np.append(_START, points / np.linalg.norm(points))
        reach = np.append(_RANGE, np.full(len(points), np.inf))
        bounds = np.column_stack([start - reach, start + reach])
        latent, seen, moved = objective.unpack(
            maximize(objective, start, bounds, self.iterations)[0]
        )
        return FittedGPDM(
            self,
            scaler,
            frames,
            Posterior.condition(*seen, latent, frames),
            Posterior.condition(*moved, latent[sources], latent[sources + 1]),
        )

    def frames(self, sequence: Array) -> Array:
        """Before its start a sequence is taken to have rested, as a prefix of one point must be."""
        steps = np.arange(len(sequence))
        return np.hstack([sequence[np.maximum(steps - delay, 0)] for delay in self.delays])


@dataclass(frozen=True, eq=False)
class FittedGPDM(SequenceForecaster):
    settings: GPDM
    scaler: Scaler
    frames: Array
    observation: Posterior
    dynamics: Posterior

    def means(self, prefixes: list[Array], steps: int) -> Array:
        """Mean prediction in the latent space, from where each prefix ends."""
        latent = np.array([self._locate(prefix) for prefix in prefixes])
        frames = []
        for _ in range(steps):
            # The linear part of the dynamics can run away; no frame was learned that far out.
            latent = np.clip(self.dynamics.mean(latent), -10, 10)
            frames.append(self.observation.mean(latent))
        return self.scaler.undo(np.stack(frames, axis=1)[..., : prefixes[0].shape[1]])

    def _locate(self, prefix: Array) -> Array:
        """The last point of the likeliest latent path, searched from the most similar stretch."""
        frames = self.settings.frames(self.scaler.apply(prefix))[-self.settings.prefix_frames :]
        stretches = np.arange(len(self.frames) - len(frames) + 1)[:, None] + np.arange(len(frames))
        distances = np.sum((self.frames[stretches] - frames) ** 2, axis=(1, 2))
        start = self.observation.inputs[stretches[distances.argmin()]]
        # A new sequence fits less well than those that the noise was learned on.
        frame_noise = self.observation.noise + distances.min() / frames.size

        def log_density(vector: Array) -> tuple[float, Array]:
            path = vector.reshape(start.shape)
            misfit, slope, _ = _misfit(self.observation, frame_noise, path, frames)
            jolt, before, after = _misfit(self.dynamics, self.dynamics.noise, path[:-1], path[1:])
            slope[:-1] += before
            slope[1:] += after
            return -(misfit + jolt) / frames.size, -slope.ravel() / frames.size

        bounds = start.reshape(-1, 1) + np.array([-1.0, 1.0])
        path, _ = maximize(log_density, start.ravel(), bounds, _PREFIX_ITERATIONS)
        return np.asarray(path.reshape(start.shape)[-1])


def _misfit(
    process: Posterior, noise: float, inputs: Array, targets: Array
) -> tuple[float, Array, Array]:
    """|mean(inputs) - targets|² / 2σ², and its gradients with respect to both."""
    cross, pullback = process.kernel.linearize(inputs, process.inputs)
    errors = cross @ process.weights - targets
    slope = pullback(errors @ process.weights.T / noise).left
    return float(np.sum(errors**2) / (2 * noise)), slope, -errors / noise
