"""What both latent-input regressors share: a GP on the inputs and one more, ℓ (eq. 1).

Equation numbers here are those of Pfingsten, Kuss and Rasmussen (2006).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.core.evidence import Hyperparameters, maximize_evidence
from esgp_ros.core.gp import Posterior, Prediction
from esgp_ros.core.kernels import KERNELS, Kernel, ScaledKernel
from esgp_ros.core.regression import Scaler, as_columns, training_data
from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings, setting

MIN_POINTS = 5
MAX_POINTS = 4000  # A fitted model holds several Cholesky factors of this size: 0.13 GB each.
MIN_NOISE = 1e-6  # As a share of the targets' variance. Below it, K⁻¹ is too rough to update.

Kinds = Sequence[type[ScaledKernel]]


@dataclass(frozen=True)
class AugmentedSettings(Settings):
    kernel: str = setting(
        "auto",
        "the covariance function; auto is rbf or matern52, whichever has the higher evidence",
        choices=("auto", "rbf", "matern32", "matern52"),
    )
    evidence_points: int = setting(
        800,
        "most points that the latent input is learned on; all are then used",
        minimum=MIN_POINTS,
    )
    seed: int = setting(0, "seeds the random draws", minimum=0)

    @property
    def kinds(self) -> Kinds:
        """The kernels to choose from. The search for regimes uses the first."""
        names = ("rbf", "matern52") if self.kernel == "auto" else (self.kernel,)
        return [KERNELS[name] for name in names]


@dataclass(frozen=True, eq=False)
class Units:
    """Between the user's arrays and standardised ones."""

    inputs: Scaler
    targets: Scaler
    target_shape: tuple[int, ...]  # of one target: (n_outputs,), or () for a number

    def standardized(self, X: ArrayLike) -> Array:
        return self.inputs.apply(as_columns(X, "X", len(self.inputs.centre)))

    def restored(self, prediction: Prediction) -> Prediction:
        undone = self.targets.undo_prediction(prediction)
        shape = (len(undone.mean), *self.target_shape)
        return Prediction(undone.mean.reshape(shape), undone.variance.reshape(shape))


@dataclass(frozen=True, eq=False)
class Problem:
    """Checked and standardised training data."""

    inputs: Array  # (n_points, n_dims)
    targets: Array  # (n_points, n_outputs)
    chosen: Array  # the indices of the points to learn the latent input on
    units: Units

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, evidence_points: int) -> "Problem":
        inputs, targets = training_data(X, y)
        if not MIN_POINTS <= len(inputs) <= MAX_POINTS:
            raise EsgpError(
                f"a latent input takes {MIN_POINTS} to {MAX_POINTS} points, "
                f"but was given {len(inputs)}"
            )
        units = Units(Scaler.of(inputs), Scaler.of(targets), np.shape(y)[1:])
        chosen = evenly_spaced(len(inputs), evidence_points)
        return cls(units.inputs.apply(inputs), units.targets.apply(targets), chosen, units)

    @property
    def subset(self) -> tuple[Array, Array]:
        return self.inputs[self.chosen], self.targets[self.chosen]

    def fit_stationary(self, kind: type[ScaledKernel]) -> Hyperparameters:
        """The better of a smooth and a rough start: around a jump, the evidence has both maxima."""
        scales = np.full(self.inputs.shape[1], np.sqrt(self.inputs.shape[1]))
        fits = (
            maximize_evidence(kind(1.0, share * scales), noise, *self.subset)
            for share, noise in ((1.0, 0.3), (0.25, 0.03))
        )
        return max(fits, key=lambda fit: fit.log_evidence)

    def condition(self, kernel: Kernel, noise: float, latent: ArrayLike) -> Posterior:
        """The GP on all the points, given each one's `latent`."""
        return Posterior.condition(kernel, noise, augmented(self.inputs, latent), self.targets)


def best_kind(fit: Hyperparameters, kinds: Kinds, inputs: Array, targets: Array) -> Hyperparameters:
    """The kind of kernel with the highest evidence, each climbing from the parameters of `fit`."""
    kernels = (kind().with_parameters(fit.kernel.parameters) for kind in kinds)
    fits = (refit(kernel, fit.noise, inputs, targets, iterations=15) for kernel in kernels)
    return max(fits, key=lambda each: each.log_evidence)


def refit(
    kernel: Kernel, noise: float, inputs: Array, targets: Array, iterations: int
) -> Hyperparameters:
    return maximize_evidence(
        kernel, noise, inputs, targets, iterations=iterations, min_noise=MIN_NOISE
    )


def augmented(inputs: Array, latent: ArrayLike) -> Array:
    """The inputs with ℓ, one number or one for each point, as a last column."""
    return np.column_stack([inputs, np.broadcast_to(latent, len(inputs))])


def with_latent_scale(kernel: Kernel, length_scale: float, stretch: float = 1.0) -> Kernel:
    """`kernel` with a length scale for ℓ, and its others longer by `stretch`."""
    amplitude, *length_scales = kernel.parameters
    stretched = np.add(length_scales, np.log(stretch))
    return kernel.with_parameters(np.r_[amplitude, stretched, np.log(length_scale)])


def mix(predictions: Sequence[Prediction], weights: Array) -> Prediction:
    """A mixture's mean and variance. `weights` is (n_predictions,) or has one for each point."""
    means = np.array([prediction.mean for prediction in predictions])
    variances = np.array([prediction.variance for prediction in predictions])
    shares = weights / weights.sum(axis=0)
    shares = np.expand_dims(shares, tuple(range(shares.ndim, means.ndim)))
    mean = (shares * means).sum(axis=0)
    return Prediction(mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0))
