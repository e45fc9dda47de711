"""The exemplars, carried on from where the hand is: the prior mean and the motion's own part."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import at_phases, limited, smoothstep
from esgp_ros.imitation.dynamics.watch import Watch

# A new motion's log duration varies by this beside the demonstrations', and more if it seems odd.
_DURATION_SPREAD, _ODDITY = 0.077, 0.41
# How much the pace wanders within a motion, and the share of one that says nothing about it.
_WANDER, _LEAD = 0.094, 0.05
_CONSENSUS = 0.3
_SLOWEST, _FASTEST = 0.15, 8.0
# The pace of the moment counts this much, and for this share of a motion.
_HASTE, _HASTE_LASTS = 1.12, 0.655
_VELOCITY_LASTS = 0.1
# An offset beyond so many spreads is not the motion's style, and is removed by the end.
_MOST_OFFSET = 3.0
_FEWEST_STEPS = 4
_BLUR = 0.1
_BLUR2 = 0.3
_BRIDGE, _MOST_CATCH_UP = 0.8, 2.0
_EAGER, _EV, _EW, _STILL, _NOISY = 0.3, 0.02, 1.5, 0.005, 1.0
_NODES = np.array([-1.22, 0.0, 1.22])
_END_QUANTILE = 0.9


@dataclass(frozen=True, eq=False)
class Outlook:
    """For each exemplar: its weight, its phase, the hand's offset from it, and the pace to come.

    A pace is in the exemplar's own steps for each real one. `haste` is what the pace of the moment
    adds for a while, `lateness` the log of how much longer the motion has taken so far, and
    `doubt` the standard deviation of the log pace.
    """

    watch: Watch
    weights: Array
    phases: Array
    progress: Array
    offsets: Array
    paces: Array
    haste: Array
    lateness: Array
    doubt: Array

    @classmethod
    def of(cls, watch: Watch) -> "Outlook":
        match = watch.match
        exemplars, phases = match.course.exemplars, match.phases
        rows = np.arange(len(exemplars))
        progress = at_phases(exemplars.progress[..., None], rows, phases[:, None])[:, 0, 0]
        offsets = watch.hand.position - at_phases(match.course.paths, rows, phases[:, None])[:, 0]
        offsets = limited(offsets, _MOST_OFFSET * exemplars.variation.spread_at(progress))

        done = np.maximum(phases - match.first_phases, 1e-6)
        lead = _LEAD * exemplars.duration
        lateness = np.log((match.elapsed + lead) / (done * exemplars.lengths + lead))
        unknown = exemplars.duration_variance + _DURATION_SPREAD**2 + _ODDITY * lateness**2
        gain = unknown / (unknown + _WANDER**2 * (1 - done) / done)
        longer = np.log(exemplars.durations / exemplars.duration)
        eager = np.log((np.linalg.norm(watch.hand.velocity) + _STILL * exemplars.speed + _NOISY * np.sqrt(watch.hand.covariance[1, 1])) / (np.linalg.norm(np.einsum("kg,kgd->kd", match.belief.sum(axis=1), match.course.velocities), axis=1) + _STILL * exemplars.speed+ _NOISY * np.sqrt(watch.hand.covariance[1, 1])))
        v = exemplars.duration_variance
        eager = _EAGER * v / (v + _EV) * eager / (1 + (eager / _EW) ** 4)
        stretch = np.exp(gain * lateness - (1 - gain) * (_CONSENSUS * longer + eager))
        # Time that was lost by chance is made up, as far as motions keep to their duration.
        lost = (match.elapsed - done * exemplars.lengths * stretch) / stretch
        left = (1 - phases) * exemplars.lengths + lead
        catch_up = np.clip(1 - _BRIDGE * lost / left, 1 / _MOST_CATCH_UP, _MOST_CATCH_UP)
        paces = np.clip(1 / (stretch * catch_up), _SLOWEST, _FASTEST)
        haste = _HASTE * (match.paces - paces)
        doubt = np.sqrt((1 - gain) * unknown + _WANDER**2)
        return cls(watch, match.weights, phases, progress, offsets, paces, haste, lateness, doubt)

    @property
    def route_weights(self) -> Array:
        routes = self.watch.match.course.exemplars.variation.routes
        weights = (self.weights + 1e-300) * (routes == self.watch.route)
        return np.asarray(weights / weights.sum())

    @property
    def remaining(self) -> Array:
        """(k,) the steps that each exemplar still needs."""
        return np.asarray((1 - self.phases) * self.watch.match.course.exemplars.lengths / self.paces)

    @property
    def length(self) -> int:
        """The steps by which the motion will most likely be over."""
        weights, remaining = self.route_weights, self.remaining
        logs = np.log(remaining + 1)
        variance = weights @ ((logs - weights @ logs) ** 2 + (_BLUR**2))
        return max(_FEWEST_STEPS, round(float(np.exp(weights @ logs + 1.3 * np.sqrt(variance)))))

    def clocks(self, rows: Array, steps: Array) -> Array:
        """(m, n) how far each exemplar of `rows` (m,) gets in `steps` (n,), in its own steps."""
        lasts = _HASTE_LASTS * self.watch.match.course.exemplars.duration
        clocks = np.outer(self.paces[rows], steps)
        clocks += np.outer(self.haste[rows], steps * np.exp(-steps / lasts))
        return np.asarray(np.maximum.accumulate(np.maximum(clocks, 0), axis=1))

    def paths(self, rows: Array, clocks: Array) -> tuple[Array, Array]:
        """The positions (m, n, d) and the progress (m, n) of exemplars `rows` at `clocks`."""
        course = self.watch.match.course
        exemplars = course.exemplars
        phases = self.phases[rows, None] + clocks / exemplars.lengths[rows, None]
        progress = at_phases(exemplars.progress[..., None], rows, phases)[..., 0]
        carried = exemplars.variation.carried(self.progress[rows], progress)
        paths = at_phases(course.paths, rows, phases)
        return paths + carried[..., None] * self.offsets[rows, None], progress

    def mean(self, weights: Array) -> Array:
        """(length + 1, d) from the hand's position on."""
        rows = np.repeat(np.flatnonzero(weights > 1e-4), len(_NODES))
        clocks = self.clocks(rows, np.arange(self.length + 1.0))
        clocks *= np.exp(_BLUR2 * self.doubt[rows] * np.resize(_NODES, len(rows)))[:, None]
        # Those that lag are hurried, so that all of them arrive.
        due = (1 - self.phases[rows]) * self.watch.match.course.exemplars.lengths[rows]
        lag = np.maximum(due - clocks[:, -1], 0)
        clocks += np.outer(lag, np.linspace(0, 1, clocks.shape[1]) ** 4)
        shares = weights[rows] / weights[rows].sum()
        return np.asarray(np.tensordot(shares, self.paths(rows, clocks)[0], 1))

    def joined(self, path: Array) -> Array:
        """`path` (..., n + 1, d), bent to leave the hand at its velocity. Its end stays."""
        hand, steps = self.watch.hand, np.arange(path.shape[-2], dtype=float)
        fade = 1 - smoothstep(steps / steps[-1])[:, None]
        path = path + fade * (hand.position - path[..., :1, :])
        lasts = max(_VELOCITY_LASTS * self.watch.match.course.exemplars.duration, 1.0)
        bump = steps * np.exp((1 - steps) / lasts) * (1 - (steps / steps[-1]) ** 2) ** 2
        kink = hand.velocity - (path[..., 1:2, :] - path[..., :1, :])
        return np.asarray(path + bump[:, None] / bump[1] * kink)
