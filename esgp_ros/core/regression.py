"""A GP as a plain regressor: it standardises the data and learns its own hyperparameters."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, evenly_spaced, finite_array
from esgp_ros.core.evidence import MAX_NOISE, maximize_evidence
from esgp_ros.core.gp import Posterior, Prediction
from esgp_ros.core.kernels import KERNELS
from esgp_ros.errors import EsgpError
from esgp_ros.settings import Settings, setting

MAX_POINTS = 10_000  # An exact GP holds several square matrices of this size: 0.8 GB each.
# From too little noise the first step is steep, and lands where everything is explained as noise.
_FIRST_NOISE = 0.3


class FittedRegressor(Protocol):
    def predict(self, X: Array, /) -> Prediction: ...


class Regressor(Protocol):
    """What `ESGP` asks of a readout. `fit` leaves the regressor as it is."""

    def fit(self, X: Array, y: Array, /) -> FittedRegressor: ...


@dataclass(frozen=True, eq=False)
class Scaler:
    """The shift and scale that take each column to zero mean and unit variance."""

    centre: Array
    scale: Array

    @classmethod
    def of(cls, values: Array, *, per_column: bool = True) -> "Scaler":
        """Without `per_column` all columns share one scale, so distances keep their proportions."""
        spread = values.std(axis=0)
        # A column that varies by rounding alone must not be blown up into a signal.
        constant = spread <= 1e-12 * np.maximum(np.abs(values).max(axis=0), spread.max())
        shared = float(np.sqrt(np.mean(spread[~constant] ** 2))) if not constant.all() else 1.0
        return cls(values.mean(axis=0), np.where(constant | (not per_column), shared, spread))

    def apply(self, values: Array) -> Array:
        scaled: Array = (values - self.centre) / self.scale
        return scaled

    def undo(self, values: Array) -> Array:
        restored: Array = values * self.scale + self.centre
        return restored

    def undo_prediction(self, prediction: Prediction) -> Prediction:
        return Prediction(self.undo(prediction.mean), prediction.variance * self.scale**2)


@dataclass(frozen=True, eq=False)
class FittedGP:
    posterior: Posterior  # on standardised data
    input_scaler: Scaler
    target_scaler: Scaler
    target_shape: tuple[int, ...]  # of one target: (n_outputs,), or () for a number

    def predict(self, X: ArrayLike) -> Prediction:
        prediction = self.target_scaler.undo_prediction(self.posterior.predict(self._scaled(X)))
        shape = (len(prediction.mean), *self.target_shape)
        return Prediction(prediction.mean.reshape(shape), prediction.variance.reshape(shape))

    def predict_mean(self, X: ArrayLike) -> Array:
        """`predict(X).mean`, without the cost of the variance."""
        mean = self.target_scaler.undo(self.posterior.mean(self._scaled(X)))
        return mean.reshape(len(mean), *self.target_shape)

    def _scaled(self, X: ArrayLike) -> Array:
        return self.input_scaler.apply(as_columns(X, "X", len(self.input_scaler.centre)))


@dataclass(frozen=True)
class GaussianProcess(Settings):
    """An exact GP whose amplitude, length scales and noise maximise the evidence."""

    kernel: str = setting("rbf", "the covariance function", choices=tuple(KERNELS))
    per_input: bool = setting(False, "one length scale for each input, not one for all")
    min_noise: float = setting(
        1e-8, "least noise variance, as a share of the targets'", above=0.0, maximum=MAX_NOISE
    )
    iterations: int = setting(100, "most L-BFGS-B steps on the evidence", minimum=1)
    evidence_points: int = setting(
        1000, "most points that the evidence is maximised on; all are then used", minimum=2
    )

    def fit(self, X: ArrayLike, y: ArrayLike) -> FittedGP:
        """Learn `y` (n_points,) or (n_points, n_outputs) from `X` (n_points, n_dims)."""
        inputs, targets = training_data(X, y)
        input_scaler, target_scaler = (
            Scaler.of(inputs, per_column=self.per_input),
            Scaler.of(targets),
        )
        inputs, targets = input_scaler.apply(inputs), target_scaler.apply(targets)

        n_points, n_dims = inputs.shape
        length_scales = np.full(n_dims if self.per_input else 1, np.sqrt(n_dims))
        chosen = evenly_spaced(n_points, self.evidence_points)
        kernel, noise, _ = maximize_evidence(
            KERNELS[self.kernel](1.0, length_scales),
            _FIRST_NOISE,
            inputs[chosen],
            targets[chosen],
            iterations=self.iterations,
            min_noise=self.min_noise,
        )
        posterior = Posterior.condition(kernel, noise, inputs, targets)
        return FittedGP(posterior, input_scaler, target_scaler, np.shape(y)[1:])


def training_data(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Checked inputs (n_points, n_dims) and targets (n_points, n_outputs)."""
    inputs, targets = as_columns(X, "X"), as_columns(y, "y")
    if len(inputs) != len(targets):
        raise EsgpError(f"X has {len(inputs)} points but y has {len(targets)}")
    if not 2 <= len(inputs) <= MAX_POINTS:
        raise EsgpError(f"an exact GP takes 2 to {MAX_POINTS} points, but was given {len(inputs)}")
    return inputs, targets


def as_columns(values: ArrayLike, what: str, n_columns: int | None = None) -> Array:
    """Finite floats (n_rows, n_columns), where a vector is one column."""
    try:
        is_vector = np.ndim(values) == 1
    except ValueError:  # Ragged, which the check below reports.
        is_vector = False
    if is_vector and n_columns in (None, 1):
        return finite_array(values, what, (None,))[:, None]
    array = finite_array(values, what, (None, n_columns))
    if not array.shape[1]:
        raise EsgpError(f"{what} has no columns")
    return array
