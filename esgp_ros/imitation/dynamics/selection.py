"""Choosing among demonstrations: a few that stand for all, and those that fit no other."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial import distance

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.exemplars import Exemplars

MOST_EXEMPLARS = 20
# A misfit's nearest neighbour is so many times further than is usual, and at least this far.
_MISFIT_GAPS, _LEAST_MISFIT = 3.5, 0.3


def representatives(taught: Exemplars) -> list[int]:
    """Evenly spaced along a clustering's leaves, so that each kind keeps its share."""
    if len(taught) <= MOST_EXEMPLARS:
        return list(range(len(taught)))
    features = np.column_stack([_shapes(taught), np.log(taught.durations)]).round(6)
    leaves = hierarchy.leaves_list(hierarchy.linkage(features, "ward"))
    places = (2 * np.arange(MOST_EXEMPLARS) + 1) * len(taught) // (2 * MOST_EXEMPLARS)
    return sorted(leaves[places].tolist())


def misfits(taught: Exemplars) -> list[int]:
    if len(taught) < 3:
        return []
    gaps = distance.squareform(distance.pdist(_shapes(taught)))
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.min(axis=1)
    limit = max(_MISFIT_GAPS * float(np.median(nearest)), _LEAST_MISFIT)
    return [int(index) for index in np.flatnonzero(nearest > limit)]


def _shapes(taught: Exemplars) -> Array:
    """Rows whose distance is the root mean square distance at equal progress."""
    return np.asarray(taught.aligned.reshape(len(taught), -1) / taught.aligned.shape[1] ** 0.5)
