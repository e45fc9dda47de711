"""How demonstrations of one motion differ from each other, at equal progress."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import at_phases, squared_norm

STATIONS = np.linspace(0, 1, 33)

_LEAST_SPREAD = 0.03
_POOLED_SHARE = 0.2
# With few demonstrations an offset is taken to fade over this much progress, in this shape, and to
# grow by no more than this where they fan out. This belief is worth so many demonstrations.
_FADE_LENGTH, _FADE_SHAPE, _MOST_GROWTH, _BELIEF_WEIGHT = 0.7, 1.3, 1.2, 2.4
_MOST_CARRY, _CARRY_FLOOR = 1.5, 0.019
# Two routes are further apart than this, and than so many usual gaps; past the last, always.
_NARROWEST_FORK, _FORK_GAPS, _CERTAIN_FORK = 0.15, 3.0, 0.7


@dataclass(frozen=True, eq=False)
class Variation:
    """
    Attributes:
        variance: (stations,) their variance, beyond what their starts explain.
        spread: (stations,) the usual distance of one from their mean, which is never zero.
        carry: (stations, stations) the share of an offset at one station that is expected to
            remain so many stations later: the regression C(s, s + Δ) / C(s, s), shrunk.
        axis_shares: (d,) how a deviation of unit length is shared among the axes.
        routes: (demonstrations,) a label that those which go the same way share.
    """

    variance: Array
    spread: Array
    carry: Array
    axis_shares: Array
    routes: Array

    @classmethod
    def among(cls, aligned: Array) -> "Variation":
        """`aligned` (demonstrations, stations, d) holds each one's position at each station."""
        deviations = aligned - aligned.mean(axis=0)
        count = len(aligned)
        covariance = np.tensordot(deviations, deviations, ([0, 2], [0, 2])) / max(count - 1, 1)
        variance = np.diag(covariance)
        pooled = (1 - _POOLED_SHARE) * variance + _POOLED_SHARE * variance.mean()
        carry = _carry(covariance, count)
        from_one_start = deviations - carry[0, :, None] * deviations[:, :1]
        unexplained = squared_norm(from_one_start).sum(axis=0) / max(count - 2, 1)
        spread = np.sqrt(pooled + _LEAST_SPREAD**2)
        return cls(unexplained, spread, carry, _axis_shares(aligned), _routes(from_one_start))

    def variance_at(self, progress: Array) -> Array:
        return np.asarray(np.interp(progress, STATIONS, self.variance))

    def spread_at(self, progress: Array) -> Array:
        return np.asarray(np.interp(progress, STATIONS, self.spread))

    def carried(self, now: Array, later: Array) -> Array:
        """The share (m, n) left at progress `later` (m, n) of offsets at progress `now` (m,)."""
        rows = at_phases(self.carry[None], np.zeros(1, int), now[None])[0]
        return at_phases(rows[..., None], np.arange(len(now)), later - now[:, None])[..., 0]


def _carry(covariance: Array, count: int) -> Array:
    here = np.arange(len(STATIONS))[:, None]
    there = np.minimum(here + here.T, len(STATIONS) - 1)
    variance = np.diag(covariance) + _CARRY_FLOOR**2
    fade = np.exp(-(((STATIONS[there] - STATIONS[here]) / _FADE_LENGTH) ** _FADE_SHAPE))
    believed = np.minimum(np.sqrt(variance[there] / variance[here]), _MOST_GROWTH) * fade
    measured = (covariance[here, there] + _CARRY_FLOOR**2 * fade) / variance[here]
    trust = count / (count + _BELIEF_WEIGHT)
    return np.asarray(trust * np.clip(measured, 0, _MOST_CARRY) + (1 - trust) * believed)


def _axis_shares(aligned: Array) -> Array:
    """Half by how much demonstrations differ on each axis, half evenly among axes that move."""
    differing = aligned.var(axis=0).mean(axis=0)
    extent = aligned.var(axis=(0, 1))
    moving = extent / (extent + 1e-6)
    shares = differing / (differing.sum() + 1e-9) + moving / (moving.sum() + 1e-9) + 1e-24
    return np.asarray(np.sqrt(shares / shares.sum()))


def _routes(paths: Array) -> Array:
    """Single linkage on the widest gap between each two paths, cut where a gap stands out."""
    if len(paths) == 1:
        return np.zeros(1, int)
    first, second = np.triu_indices(len(paths), 1)
    tree = hierarchy.linkage(np.sqrt(squared_norm(paths[first] - paths[second]).max(axis=1)))
    usual_gap = np.quantile(tree[:, 2], 0.4)
    fork = np.clip(_FORK_GAPS * usual_gap, _NARROWEST_FORK, _CERTAIN_FORK)
    labels = hierarchy.fcluster(tree, fork, "distance")
    # Each route is named after its first member, which rounding cannot change.
    return np.asarray((labels[:, None] == labels).argmax(axis=1))
