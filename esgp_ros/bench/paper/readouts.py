"""The paper's reservoir baselines: scikit-learn's regressors in place of the GP."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.svm import SVR

from esgp_ros.arrays import Array, evenly_spaced
from esgp_ros.bench.paper.forecasters import free_run
from esgp_ros.bench.paper.task import TunedMethod
from esgp_ros.core.esgp import ESGP
from esgp_ros.core.gp import Prediction
from esgp_ros.core.kernels import RBF
from esgp_ros.core.regression import Regressor, Scaler

_PENALTIES = (1e-3, 1e-10, 1e-8, 1e-5, 0.1, 10.0, 1e3)
# SVR's C and ε, which scale together, and the kernel's width.
_MARGINS = ((1.0, 0.03), (30.0, 1e-3))
_WIDTHS = (0.5, 1.5, 4.0)
_SVR_POINTS = 1000
_LIMIT = 10.0  # standard deviations of the targets


@dataclass(frozen=True, eq=False)
class _Fitted:
    function: Callable[[Array], Array]  # on standardised data
    inputs: Scaler
    targets: Scaler

    def predict(self, X: Array) -> Prediction:
        # A network that runs away is held within reach of the data, as its user would hold it.
        mean = self.targets.undo(np.clip(self.function(self.inputs.apply(X)), -_LIMIT, _LIMIT))
        return Prediction(mean, np.zeros_like(mean))


@dataclass(frozen=True)
class LinearReadout:
    penalty: float  # 0 is plain least squares

    def fit(self, X: Array, y: Array) -> _Fitted:
        inputs, targets = Scaler.of(X, per_column=False), Scaler.of(y)
        estimator = Ridge(self.penalty, solver="svd") if self.penalty else LinearRegression()
        estimator.fit(inputs.apply(X), targets.apply(y))
        return _Fitted(lambda rows: estimator.predict(rows).reshape(len(rows), -1), inputs, targets)


@dataclass(frozen=True)
class SupportVectorReadout:
    """An ε-insensitive SVR for each output, with an RBF kernel that they share."""

    cost: float
    epsilon: float
    width: float  # the length scale, as a share of the states' spread

    def fit(self, X: Array, y: Array) -> _Fitted:
        inputs, targets = Scaler.of(X, per_column=False), Scaler.of(y)
        kept = evenly_spaced(len(X), _SVR_POINTS)
        points = inputs.apply(X[kept])
        kernel = RBF(1.0, self.width * np.sqrt(X.shape[1]))
        matrix = kernel(points, points)
        weights, offsets = np.zeros((len(kept), y.shape[1])), np.zeros(y.shape[1])
        for output, column in enumerate(targets.apply(y[kept]).T):
            machine = SVR(kernel="precomputed", C=self.cost, epsilon=self.epsilon)
            machine.fit(matrix, column)
            weights[machine.support_, output] = machine.dual_coef_[0]
            offsets[output] = machine.intercept_[0]
        return _Fitted(lambda rows: kernel(rows, points) @ weights + offsets, inputs, targets)


def reservoir_baselines(reservoirs: Mapping[str, ESGP], n_points: int) -> dict[str, TunedMethod]:
    """Each may take whichever of the `reservoirs` validates best with its readout."""

    def method(readouts: Mapping[str, Regressor], handicap: str = "") -> TunedMethod:
        pairs = product(reservoirs.items(), readouts.items())
        candidates = {
            f"{reservoir}; {name}": free_run(replace(model, readout=readout))
            for (reservoir, model), (name, readout) in pairs
        }
        return TunedMethod(candidates, handicap=handicap)

    machines = {
        f"C {cost:g}, ε {epsilon:g}, width {width:g}": SupportVectorReadout(cost, epsilon, width)
        for (cost, epsilon), width in product(_MARGINS, _WIDTHS)
    }
    thinned = f"learns from {_SVR_POINTS} evenly spaced steps" if n_points > _SVR_POINTS else ""
    return {
        "linear-esn": method({"least squares": LinearReadout(0.0)}),
        "ridge-esn": method({f"penalty {each:g}": LinearReadout(each) for each in _PENALTIES}),
        "svesm": method(machines, thinned),
    }
