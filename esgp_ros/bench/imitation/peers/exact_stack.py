"""The ESGP that a user could assemble today: ReservoirPy's reservoir and scikit-learn's GP."""

import warnings

import numpy as np
from reservoirpy.nodes import Reservoir
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.peers.tuning import spread


class ExactStack:
    """The paper's grasping reservoir, and one run of scikit-learn's optimiser with no restarts."""

    def __init__(self, motions: list[Array]) -> None:
        self._centre, self._scale = np.vstack(motions).mean(axis=0), spread(motions)
        self._reservoir = Reservoir(
            20, lr=0.02, sr=0.98, rc_connectivity=0.2, input_connectivity=1.0, seed=0
        )
        paths = [(motion - self._centre) / self._scale for motion in motions]
        self._reservoir.initialize(paths[0])
        self._readout = GaussianProcessRegressor(
            ConstantKernel() * RBF() + WhiteKernel(0.01), normalize_y=True
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._readout.fit(
                np.vstack([self._features(path[:-1]) for path in paths]),
                np.vstack([np.diff(path, axis=0) for path in paths]),
            )

    def rollouts(self, prefix: Array, steps: int, count: int) -> Array:
        """Sampled continuations (steps, count, n_dims), all advanced in one call a step."""
        random, reservoir = np.random.default_rng(0), self._reservoir
        features = np.tile(self._features((prefix - self._centre) / self._scale)[-1], (count, 1))
        path = []
        for _ in range(steps):
            states, points = np.split(features, [reservoir.units], axis=1)
            points = points + random.normal(*self._readout.predict(features, return_std=True))
            # ReservoirPy steps one state at a time. Its matrices let all of them go at once.
            driven = np.tanh(reservoir.W @ states.T + reservoir.Win @ points.T).T
            features = np.hstack([states + reservoir.lr * (driven - states), points])
            path.append(points)
        return np.asarray(np.array(path) * self._scale + self._centre)

    def _features(self, path: Array) -> Array:
        self._reservoir.reset()
        return np.hstack([self._reservoir.run(path), path])
