"""The ESGP as published: each point from the last, in closed loop, with a one-step variance."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.peers.tuning import Forecaster, PeerForecast
from esgp_ros.core.esgp import ESGP
from esgp_ros.core.regression import GaussianProcess


def paper_esgp(motions: list[Array], seed: int) -> Forecaster:
    """The reservoir is that of the paper's grasping study (Table I)."""
    model = ESGP(
        neurons=20,
        spectral_radius=0.98,
        connectivity=0.2,
        retention=0.98,
        seed=seed,
        readout=GaussianProcess(evidence_points=400),
    ).fit(motions)
    longest = max(len(motion) for motion in motions)

    def forecast(prefix: Array) -> PeerForecast:
        rest = model.generate(prefix, max(longest - len(prefix), 1))
        return PeerForecast(rest.mean, rest.variance[..., None] * np.eye(prefix.shape[1]))

    return forecast
