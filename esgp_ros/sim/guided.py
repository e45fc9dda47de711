"""Simulated takes of a person who guides an arm by hand."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.model.curves import minimum_jerk

RATE = 20.0
# Each leg and each dwell varies by this share from take to take.
_TEMPO = 0.2


def guided_take(
    places: ArrayLike, legs: Sequence[float], dwells: Sequence[float], rng: np.random.Generator
) -> Array:
    """(n, d) at `RATE`, through `places` (k + 1, d) with least jerk.

    `legs` (k,) are the usual seconds to each next place, and `dwells` (k,) those spent at it.
    """
    places = np.asarray(places, float)
    parts = [places[:1]]
    for start, end, leg, dwell in zip(places[:-1], places[1:], legs, dwells, strict=True):
        moving, resting = np.round(
            RATE * np.array([leg, dwell]) * rng.uniform(1 - _TEMPO, 1 + _TEMPO, 2)
        )
        share = np.minimum(np.arange(1, moving + resting + 1) / moving, 1.0)[:, None]
        parts.append(start + minimum_jerk(share, end - start))
    return np.vstack(parts)
