"""How near a plan comes to the places where a recorded motion stopped, such as its grasp."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model import smoothing
from esgp_ros.model.curves import squared_norm
from esgp_ros.model.keypoints import stopping_places
from esgp_ros.model.protocol import Model


def plan_errors(model: Model, motion: Array, scale: Array) -> Array:
    """One distance for each of the model's `places`, under `scale` (d,), which is 0 off the arm.

    The plan is made from the first point of `motion` (n, d). It is measured against that motion's
    own nearest stop, so takes that were badly aligned show here.
    """
    if not len(model.places):
        return np.zeros(0)
    path = model.begin(motion[0], 0.0).plan(None, 0).points * scale
    stiffness = smoothing.noise_variance([motion]) / smoothing.acceleration_variance([motion])
    clean = smoothing.smoothed(motion, stiffness)
    stops = clean[stopping_places(clean, np.ones(len(clean) - 1), scale > 0, model.stop_speed)]
    own = stops[squared_norm((model.places[:, None] - stops) * scale).argmin(axis=1)] * scale
    offsets, moves = own[:, None] - path[:-1], np.diff(path, axis=0)
    shares = np.clip((offsets * moves).sum(axis=2) / (squared_norm(moves) + 1e-300), 0, 1)
    return np.asarray(np.sqrt(squared_norm(offsets - shares[..., None] * moves).min(axis=1)))
