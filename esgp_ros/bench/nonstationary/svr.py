"""ν-support-vector regression, the paper's benchmark, from scikit-learn."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import NuSVR

from esgp_ros.arrays import Array
from esgp_ros.core.gp import Prediction
from esgp_ros.core.regression import GaussianProcess, Scaler

GRID = {"C": [0.5, 2.0, 8.0, 32.0], "gamma": [0.1, 0.3, 1.0]}


@dataclass(frozen=True, eq=False)
class FittedSVR:
    search: GridSearchCV
    input_scaler: Scaler
    target_scaler: Scaler

    def predict(self, X: Array) -> Prediction:
        """An SVR has no variance of its own, so it gives its cross-validated squared error."""
        mean = self.search.predict(self.input_scaler.apply(X))
        variance = np.full_like(mean, -self.search.best_score_)
        return self.target_scaler.undo_prediction(Prediction(mean, variance))


class SVR:
    """It borrows a GP's length scale for each input, then tunes C and γ on the training points."""

    def fit(self, X: Array, y: Array) -> FittedSVR:
        gp = GaussianProcess(per_input=True).fit(X, y)
        length_scales = np.exp(gp.posterior.kernel.parameters[1:])
        scaler = Scaler(gp.input_scaler.centre, gp.input_scaler.scale * length_scales)
        search = GridSearchCV(NuSVR(tol=0.01), GRID, scoring="neg_mean_squared_error")
        search.fit(scaler.apply(X), gp.target_scaler.apply(y))
        return FittedSVR(search, scaler, gp.target_scaler)
