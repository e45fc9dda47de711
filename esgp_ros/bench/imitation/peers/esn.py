"""A ReservoirPy echo state network with a ridge readout, run in closed loop."""

from functools import partial
from itertools import product

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.peers.tuning import Forecaster, PeerForecast, spread, tuned
from esgp_ros.evaluation.metrics import held

_UNITS = 200
# The leak rate and the ridge.
_GRID = list(product((0.1, 0.4), (0.01, 0.3, 10.0)))
# Each motion is shown resting at its end for a while, so that the network can learn to stop.
_REST_STEPS = 10


class EchoStateNetwork:
    def __init__(self, seed: int, leak: float, ridge: float, motions: list[Array]) -> None:
        self._centre, self._scale = np.vstack(motions).mean(axis=0), spread(motions)
        self._longest = max(len(motion) for motion in motions)
        paths = [self._scaled(held(motion, len(motion) + _REST_STEPS)) for motion in motions]
        self._bounds = np.vstack(paths).min(axis=0) - 1, np.vstack(paths).max(axis=0) + 1
        self._reservoir = Reservoir(
            _UNITS,
            lr=leak,
            sr=0.9,
            input_scaling=0.5,
            input_connectivity=1.0,
            bias=np.random.default_rng(seed).uniform(-0.5, 0.5, _UNITS),
            seed=seed,
        )
        self._reservoir.initialize(paths[0])
        states = np.vstack([self._states(path[:-1]) for path in paths])
        steps = np.vstack([np.diff(path, axis=0) for path in paths])
        self._readout = Ridge(ridge).fit(states, steps)

    def __call__(self, prefix: Array) -> PeerForecast:
        points = [self._scaled(prefix[-1])]
        self._states(self._scaled(prefix[:-1]))
        for _ in range(max(self._longest - len(prefix), 1)):
            step = self._readout.step(self._reservoir.step(points[-1]))
            # A network that runs away is stopped near the demonstrations, as its user would.
            points.append(
                np.minimum(np.maximum(points[-1] + step, self._bounds[0]), self._bounds[1])
            )
        return PeerForecast(np.array(points[1:]) * self._scale + self._centre)

    def _scaled(self, points: Array) -> Array:
        return np.asarray((points - self._centre) / self._scale)

    def _states(self, path: Array) -> Array:
        self._reservoir.reset()
        return np.asarray(self._reservoir.run(path))


def esn(motions: list[Array], seed: int) -> Forecaster:
    candidates = [partial(EchoStateNetwork, seed, *setting) for setting in _GRID]
    return tuned(candidates, motions, per_fold=1)
